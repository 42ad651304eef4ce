# Ascend's libraries: libascendcl, libacl_op_compiler, libhccl, and the empty libacl_cblas and libacl_dvpp.

option(OMLITE_WITH_MPI "Let libhccl span processes, if MPI is found" ON)

# What the libraries share with atc-lite.
set(acl_common_sources ${PROJECT_SOURCE_DIR}/ascend/acl/operator_call.cc)
add_library(omlite_acl_common STATIC ${acl_common_sources} $<TARGET_OBJECTS:omlite_json>)
omlite_configure(omlite_acl_common -O0)
target_link_libraries(omlite_acl_common PUBLIC omlite_runtime)

add_library(omlite_single_operator STATIC ascend/op_compiler/single_operator.cc)
omlite_configure(omlite_single_operator -O1) # The linker may give the converter this copy of a template.
target_link_libraries(omlite_single_operator PUBLIC omlite_acl_common omlite_compiler fmt::fmt)

if(NOT OMLITE_BUILD_ASCEND AND NOT OMLITE_BUILD_TESTS)
  target_include_directories(omlite_acl_common PUBLIC ascend/acl/include)
  return()
endif()

file(CREATE_LINK ${PROJECT_SOURCE_DIR}/ascend/acl/include/acl ${OMLITE_INCLUDE_DIR}/acl SYMBOLIC)
file(CREATE_LINK ${PROJECT_SOURCE_DIR}/ascend/hccl/include/hccl ${OMLITE_INCLUDE_DIR}/hccl SYMBOLIC)

# Each has its own copy of what it needs of omlite, and finds the others beside itself. As on a board, their
# names carry no version.
function(omlite_ascend_library name level)
  add_library(${name} SHARED ${ARGN})
  add_library(omlite::${name} ALIAS ${name})
  target_include_directories(${name} PUBLIC $<BUILD_INTERFACE:${OMLITE_INCLUDE_DIR}>)
  omlite_configure(${name} ${level})
  target_link_options(${name} PRIVATE -Wl,--gc-sections -Wl,--as-needed -Wl,--exclude-libs=ALL
    -Wl,--version-script=${PROJECT_SOURCE_DIR}/cmake/ascend_exports.map)
  set_target_properties(${name} PROPERTIES CXX_VISIBILITY_PRESET hidden VISIBILITY_INLINES_HIDDEN ON
    INSTALL_RPATH "$ORIGIN" INTERFACE_COMPILE_FEATURES "")
endfunction()

find_package(PkgConfig REQUIRED)
pkg_check_modules(OMLITE_CODECS REQUIRED IMPORTED_TARGET libexif>=0.6.22 libjpeg>=2.1 spng>=0.7)

omlite_glob(acl_sources ascend/acl/*.cc ascend/dvpp/*.cc)
list(REMOVE_ITEM acl_sources ${acl_common_sources})
omlite_ascend_library(ascendcl -O1 ${acl_sources})
target_link_libraries(ascendcl PRIVATE omlite_acl_common PkgConfig::OMLITE_CODECS Threads::Threads ${CMAKE_DL_LIBS})
if(NOT OMLITE_SANITIZE)
  set_source_files_properties(ascend/acl/memory.cc PROPERTIES COMPILE_DEFINITIONS
    OMLITE_MIMALLOC_LIBRARY="$<TARGET_SONAME_FILE_NAME:mimalloc>")
endif()

omlite_ascend_library(acl_op_compiler -O0 ascend/op_compiler/op_compiler.cc)
target_link_libraries(acl_op_compiler PUBLIC ascendcl PRIVATE omlite_single_operator)

omlite_glob(hccl_sources ascend/hccl/*.cc)
omlite_ascend_library(hccl -O1 ${hccl_sources})
target_link_libraries(hccl PUBLIC ascendcl PRIVATE omlite_acl_common)
if(OMLITE_WITH_MPI)
  set(MPI_CXX_SKIP_MPICXX ON)
  find_package(MPI QUIET COMPONENTS CXX)
endif()
if(MPI_CXX_FOUND) # FindMPI makes its target even when it finds nothing.
  target_link_libraries(hccl PRIVATE MPI::MPI_CXX)
  target_compile_definitions(hccl PRIVATE OMLITE_WITH_MPI)
endif()

file(CONFIGURE OUTPUT ${OMLITE_GENERATED_DIR}/empty.cc CONTENT "")
omlite_ascend_library(acl_cblas -O0 ${OMLITE_GENERATED_DIR}/empty.cc)
omlite_ascend_library(acl_dvpp -O0 ${OMLITE_GENERATED_DIR}/empty.cc)

set(OMLITE_ASCEND_LIBRARIES ascendcl acl_op_compiler hccl acl_cblas acl_dvpp)
