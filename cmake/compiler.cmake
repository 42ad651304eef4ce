# omlite::compiler (libomlite_compiler.a).

find_package(Protobuf REQUIRED) # before ONNX, whose package refers to it
find_package(ONNX REQUIRED)
find_package(fmt REQUIRED)
find_package(tomlplusplus REQUIRED)

omlite_glob(compiler_sources ops/*.cc graph/*.cc importers/*.cc compiler/*.cc)
add_library(omlite_compiler STATIC ${compiler_sources} ${OMLITE_OFFLINE_SOURCES})
omlite_configure(omlite_compiler -O1)
target_link_libraries(omlite_compiler PUBLIC omlite_runtime PRIVATE fmt::fmt onnx_proto tomlplusplus::tomlplusplus)
set_target_properties(omlite_compiler PROPERTIES EXPORT_NAME compiler)
add_library(omlite::compiler ALIAS omlite_compiler)
