# omlite::runtime (libomlite.a) and omlite::runtime_shared (libomlite.so).

find_package(Threads REQUIRED)
omlite_find_headers(HIGHWAY hwy/highway.h hwy 1.0.3 "HWY_MAJOR * 10000 + HWY_MINOR * 100 + HWY_PATCH >= 10003")
# Before 0.8, XXH3 gave other checksums.
omlite_find_headers(XXHASH xxhash.h xxhash.h 0.8 "XXH_VERSION_NUMBER >= 800")
omlite_find_headers(FLATBUFFERS flatbuffers/base.h flatbuffers 2.0 "FLATBUFFERS_VERSION_MAJOR >= 2")
find_program(OMLITE_FLATC flatc REQUIRED)

# Made while configuring, so that it is there for clang-tidy and editors before any build.
set(OMLITE_GENERATED_DIR ${PROJECT_BINARY_DIR}/generated)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/models/schema.fbs)
execute_process(COMMAND ${OMLITE_FLATC} --cpp --scoped-enums -o ${OMLITE_GENERATED_DIR}
  ${PROJECT_SOURCE_DIR}/models/schema.fbs COMMAND_ERROR_IS_FATAL ANY)
file(COPY_FILE ${OMLITE_GENERATED_DIR}/schema_generated.h ${OMLITE_GENERATED_DIR}/omlite_schema_generated.h
  ONLY_IF_DIFFERENT)
set(OMLITE_FORMAT_INCLUDE_DIRS ${OMLITE_GENERATED_DIR} ${OMLITE_FLATBUFFERS_INCLUDE_DIR} ${OMLITE_XXHASH_INCLUDE_DIR})

omlite_glob(runtime_sources base/*.cc backend/*.cc models/*.cc engine/*.cc)
list(REMOVE_ITEM runtime_sources ${OMLITE_OFFLINE_SOURCES})

# Makes `files` of backend/simd one unit, which Highway compiles once for each target, and gives them GCC's `flags`.
function(omlite_simd_unit name files flags)
  list(TRANSFORM files REPLACE ".+" "${PROJECT_SOURCE_DIR}/backend/simd/\\0.cc")
  if(OMLITE_UNITY)
    list(REMOVE_ITEM runtime_sources ${files})
    list(TRANSFORM files REPLACE ".*/(backend/simd/.*)" "#include \"omlite/\\1\"")
    list(JOIN files "\n" includes)
    set(files ${OMLITE_INCLUDE_DIR}/omlite_simd_${name}.cc)
    configure_file(cmake/simd_unit.cc.in ${files} @ONLY)
    set(runtime_sources ${runtime_sources} ${files} PARENT_SCOPE)
  endif()
  set_source_files_properties(${files} PROPERTIES COMPILE_OPTIONS "$<$<CXX_COMPILER_ID:GNU>:${flags}>")
endfunction()

# Only so does GCC interleave the steps of independent vectors.
omlite_simd_unit(functions "elementwise;functions;reduce" "-fschedule-insns;-fsched-pressure")
# On Arm it does so by default, and then spills a product's sums.
omlite_simd_unit(products "byte_product;matmul;rounded_product" -fno-schedule-insns)
omlite_simd_unit(thin_products "block_product;peak;thin_product;unpacked_product;window;winograd;winograd_product" "")
omlite_simd_unit(others "affine;convert;move;powers;screen;unfold;whole" "")

add_library(omlite_objects OBJECT ${runtime_sources})
omlite_configure(omlite_objects -O2)
target_include_directories(omlite_objects SYSTEM PRIVATE ${OMLITE_HIGHWAY_INCLUDE_DIR} ${OMLITE_FORMAT_INCLUDE_DIRS})
set(OMLITE_RUNTIME_FLAGS -fno-exceptions -fno-rtti -fno-math-errno -ffunction-sections -fdata-sections)
target_compile_options(omlite_objects PRIVATE ${OMLITE_RUNTIME_FLAGS})
set_target_properties(omlite_objects PROPERTIES CXX_VISIBILITY_PRESET hidden VISIBILITY_INLINES_HIDDEN ON)
if(CMAKE_SYSTEM_PROCESSOR MATCHES "^(x86_64|AMD64|amd64)$")
  set_source_files_properties(models/checksum_avx2.cc PROPERTIES COMPILE_OPTIONS -mavx2)
endif()

if(CMAKE_CXX_COMPILER_ID STREQUAL GNU)
  target_compile_options(omlite_objects PRIVATE -falign-jumps=1) # Loops stay aligned. The rest is only padding.
endif()

add_library(omlite_runtime STATIC $<TARGET_OBJECTS:omlite_objects>)
add_library(omlite_runtime_shared SHARED $<TARGET_OBJECTS:omlite_objects>)
target_link_options(omlite_runtime_shared PRIVATE -Wl,--gc-sections -Wl,--as-needed
  -Wl,--version-script=${PROJECT_SOURCE_DIR}/cmake/exports.map)
set(OMLITE_SOVERSION 2) # Rises when programs must be compiled again.
set_target_properties(omlite_runtime_shared PROPERTIES VERSION ${PROJECT_VERSION} SOVERSION ${OMLITE_SOVERSION}
  LINK_DEPENDS ${PROJECT_SOURCE_DIR}/cmake/exports.map)
foreach(name runtime runtime_shared)
  omlite_configure(omlite_${name} -O2)
  target_link_libraries(omlite_${name} PRIVATE Threads::Threads)
  set_target_properties(omlite_${name} PROPERTIES OUTPUT_NAME omlite EXPORT_NAME ${name})
  add_library(omlite::${name} ALIAS omlite_${name})
endforeach()
