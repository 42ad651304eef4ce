# Run while installing: makes the prefix look like a CANN toolkit, with relative links, so that applications'
# build files find what they expect. It is given the libraries' names and the prefix's own folders.

cmake_path(ABSOLUTE_PATH CMAKE_INSTALL_PREFIX OUTPUT_VARIABLE prefix)
set(root $ENV{DESTDIR}${prefix})

function(omlite_link name target)
  cmake_path(ABSOLUTE_PATH target BASE_DIRECTORY ${prefix})
  cmake_path(GET name PARENT_PATH folder)
  file(RELATIVE_PATH relative ${prefix}/${folder} ${target})
  file(MAKE_DIRECTORY ${root}/${folder})
  if(IS_SYMLINK ${root}/${name} OR NOT EXISTS ${root}/${name})
    file(CREATE_LINK ${relative} ${root}/${name} SYMBOLIC)
    list(APPEND CMAKE_INSTALL_MANIFEST_FILES ${prefix}/${name})
    set(CMAKE_INSTALL_MANIFEST_FILES ${CMAKE_INSTALL_MANIFEST_FILES} PARENT_SCOPE)
  endif()
endfunction()

foreach(library ${omlite_libraries})
  foreach(folder runtime/lib64 runtime/lib64/stub)
    omlite_link(${folder}/lib${library}.so ${omlite_libdir}/lib${library}.so)
  endforeach()
endforeach()
omlite_link(runtime/include ${omlite_includedir})
omlite_link(acllib runtime)
omlite_link(fwkacllib runtime)
omlite_link(lib64 runtime/lib64)
omlite_link(atc/bin/atc ${omlite_bindir}/atc-lite)
