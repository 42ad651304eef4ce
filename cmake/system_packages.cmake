# pip shows a failed build's last lines, and installs no system package. So this names all that are missing at once.

set(missing_packages "")
foreach(pair CLI/App.hpp=libcli11-dev flatbuffers/flatbuffers.h=libflatbuffers-dev fmt/core.h=libfmt-dev
    GraphicsMagick/magick/api.h=libgraphicsmagick1-dev hwy/highway.h=libhwy-dev
    onnx/onnx_pb.h=libonnx-dev google/protobuf/message.h=libprotobuf-dev toml++/toml.h=libtomlplusplus-dev
    xxhash.h=libxxhash-dev nlohmann/json.hpp=nlohmann-json3-dev)
  string(REPLACE "=" ";" pair ${pair})
  list(POP_FRONT pair header package)
  find_path(has_${package} ${header} NO_CACHE)
  if(NOT has_${package})
    list(APPEND missing_packages ${package})
  endif()
endforeach()
find_program(has_flatc flatc NO_CACHE)
if(NOT has_flatc)
  list(APPEND missing_packages flatbuffers-compiler)
endif()
find_package(Python QUIET COMPONENTS Interpreter Development.Module)
if(NOT Python_Development.Module_FOUND)
  list(APPEND missing_packages python3-dev)
endif()

if(missing_packages)
  list(JOIN missing_packages " " missing_packages)
  message(FATAL_ERROR "Building omlite needs more system packages. On Debian or Ubuntu, run:\n"
    " sudo apt-get install ${missing_packages}")
endif()
