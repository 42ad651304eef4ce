# `cpack` makes a .deb and a tarball: "omlite" from a whole build, and "omlite-runtime" from the runtime alone.

if(OMLITE_BUILD_COMPILER)
  set(CPACK_PACKAGE_NAME omlite)
  set(CPACK_PACKAGE_DESCRIPTION "The converter atc-lite, the tool omlite, and the libraries with their headers.")
  set(CPACK_DEBIAN_PACKAGE_PROVIDES "omlite-runtime (= ${PROJECT_VERSION})")
  set(CPACK_DEBIAN_PACKAGE_CONFLICTS omlite-runtime)
  set(CPACK_DEBIAN_PACKAGE_REPLACES omlite-runtime)
  # dpkg-shlibdeps does not see a library that is loaded at run time.
  set(CPACK_DEBIAN_PACKAGE_DEPENDS "libgraphicsmagick-q16-3 | libgraphicsmagick-q16-3t64")
  # Only programs that link omlite::compiler need these.
  set(CPACK_DEBIAN_PACKAGE_RECOMMENDS "libfmt-dev, libonnx-dev, libprotobuf-dev, libtomlplusplus-dev")
else()
  set(CPACK_PACKAGE_NAME omlite-runtime)
  set(CPACK_PACKAGE_DESCRIPTION "The library that runs offline models, with its headers.")
endif()

set(CPACK_GENERATOR DEB TGZ)
set(CPACK_SOURCE_GENERATOR "")
set(CPACK_VERBATIM_VARIABLES ON)
set(CPACK_PACKAGE_VERSION ${PROJECT_VERSION})
set(CPACK_PACKAGE_CONTACT "omlite's maintainers <maintainers@omlite.invalid>")
set(CPACK_PACKAGE_DIRECTORY ${PROJECT_BINARY_DIR}/packages)
set(CPACK_PACKAGE_FILE_NAME ${CPACK_PACKAGE_NAME}-${PROJECT_VERSION}-linux-${CMAKE_SYSTEM_PROCESSOR})
set(CPACK_STRIP_FILES ON)
set(CPACK_INSTALL_DEFAULT_DIRECTORY_PERMISSIONS
  OWNER_READ OWNER_WRITE OWNER_EXECUTE GROUP_READ GROUP_EXECUTE WORLD_READ WORLD_EXECUTE)

set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION devel)
# Packages that link libomlite.so are content with either package.
file(CONFIGURE OUTPUT debian/shlibs CONTENT "libomlite ${OMLITE_SOVERSION} omlite-runtime (>= ${PROJECT_VERSION})\n")
file(CONFIGURE OUTPUT debian/triggers CONTENT "activate-noawait ldconfig\n")
set(CPACK_DEBIAN_PACKAGE_CONTROL_EXTRA ${PROJECT_BINARY_DIR}/debian/shlibs ${PROJECT_BINARY_DIR}/debian/triggers)
if(CMAKE_CROSSCOMPILING) # dpkg-shlibdeps knows only the host's libraries.
  string(REGEX MATCH "^[0-9]+" compiler_major ${CMAKE_CXX_COMPILER_VERSION})
  file(WRITE ${PROJECT_BINARY_DIR}/libc_version.cc "#include <features.h>\nglibc __GLIBC__ __GLIBC_MINOR__\n")
  execute_process(COMMAND ${CMAKE_CXX_COMPILER} -E -P ${PROJECT_BINARY_DIR}/libc_version.cc OUTPUT_VARIABLE libc ERROR_QUIET)
  set(CPACK_DEBIAN_PACKAGE_DEPENDS "libc6, libgcc-s1, libstdc++6")
  if(CMAKE_CXX_COMPILER_ID STREQUAL GNU AND libc MATCHES "glibc ([0-9]+) ([0-9]+)")
    set(CPACK_DEBIAN_PACKAGE_DEPENDS
      "libc6 (>= ${CMAKE_MATCH_1}.${CMAKE_MATCH_2}), libgcc-s1, libstdc++6 (>= ${compiler_major})")
  endif()
  if(CMAKE_SYSTEM_PROCESSOR STREQUAL aarch64)
    set(CPACK_DEBIAN_PACKAGE_ARCHITECTURE arm64)
  endif()
else()
  set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
endif()

# While it makes a .deb, the install rules must see the prefix /usr, and not the staging folder.
set(CPACK_PROJECT_CONFIG_FILE ${PROJECT_BINARY_DIR}/for_each_package.cmake)
file(CONFIGURE OUTPUT ${CPACK_PROJECT_CONFIG_FILE} CONTENT [[
if(CPACK_GENERATOR STREQUAL "DEB")
  set(CPACK_SET_DESTDIR ON)
  set(CPACK_INSTALL_PREFIX /usr)
endif()
]])

include(CPack)
