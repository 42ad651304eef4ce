# omlite::compiler (libomlite_compiler.a).

find_package(Protobuf 3.21 REQUIRED) # before ONNX, whose package refers to it
find_package(ONNX 1.12 REQUIRED)
# Its newer packages put their targets in a namespace.
set(OMLITE_ONNX_PROTO $<TARGET_NAME_IF_EXISTS:ONNX::onnx_proto> $<TARGET_NAME_IF_EXISTS:onnx_proto>)
set(OMLITE_ONNX $<TARGET_NAME_IF_EXISTS:ONNX::onnx> $<TARGET_NAME_IF_EXISTS:onnx>)
find_package(fmt 9 REQUIRED)
find_package(tomlplusplus 3.3 REQUIRED)
find_package(nlohmann_json 3.11 REQUIRED)
if(NOT OMLITE_SANITIZE) # For the tools and libascendcl. Its package would take a version to mean that major one alone.
  find_package(mimalloc REQUIRED)
  if(mimalloc_VERSION VERSION_LESS 2)
    message(FATAL_ERROR "omlite needs mimalloc 2.0 or later, and found ${mimalloc_VERSION}")
  endif()
endif()

# Apart, since libascendcl takes it without the compiler.
add_library(omlite_json OBJECT base/json.cc)
omlite_configure(omlite_json -O0)
target_link_libraries(omlite_json PRIVATE nlohmann_json::nlohmann_json)

omlite_glob(compiler_sources ops/*.cc graph/*.cc importers/*.cc compiler/*.cc)
list(APPEND compiler_sources ${OMLITE_OFFLINE_SOURCES})
list(REMOVE_ITEM compiler_sources ${PROJECT_SOURCE_DIR}/base/json.cc)
add_library(omlite_compiler STATIC ${compiler_sources} $<TARGET_OBJECTS:omlite_json>)
omlite_configure(omlite_compiler -O1)
# These loop over every weight of a language model.
set_source_files_properties(graph/precision/levels.cc ops/builder/packed_weights.cc PROPERTIES
  COMPILE_OPTIONS "$<${OMLITE_OPTIMIZED}:-O3;-fno-trapping-math;$<$<CXX_COMPILER_ID:GNU>:-ftree-pta;-ftree-dominator-opts>>")
target_include_directories(omlite_compiler SYSTEM PRIVATE ${OMLITE_FORMAT_INCLUDE_DIRS})
target_link_libraries(omlite_compiler PUBLIC omlite_runtime PRIVATE fmt::fmt ${OMLITE_ONNX_PROTO} tomlplusplus::tomlplusplus
  ${CMAKE_DL_LIBS})
set_target_properties(omlite_compiler PROPERTIES EXPORT_NAME compiler)

# The built-in profiles, as initializers that backend/profiles/profile_file.cc includes.
omlite_glob(profile_files backend/profiles/*.toml)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${profile_files})
set(profile_initializers "")
foreach(profile_file ${profile_files})
  cmake_path(GET profile_file STEM profile_name)
  file(READ ${profile_file} profile_text)
  string(APPEND profile_initializers "{\"${profile_name}\", R\"toml(${profile_text})toml\"},\n")
endforeach()
file(CONFIGURE OUTPUT ${OMLITE_INCLUDE_DIR}/omlite_built_in_profiles.inc CONTENT "@profile_initializers@" @ONLY)

add_library(omlite::compiler ALIAS omlite_compiler)
