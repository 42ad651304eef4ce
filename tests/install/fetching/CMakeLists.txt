# A user's project that fetches omlite from URL. It sets no build type, and has flags and names of its own.

cmake_minimum_required(VERSION 3.25)
project(application LANGUAGES CXX)

set(CMAKE_CXX_STANDARD 17)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
add_compile_options(-ffast-math -Werror=float-equal)
foreach(name hccl ascendcl minimal classify replay)
  add_custom_target(${name})
endforeach()

include(FetchContent)
FetchContent_Declare(omlite GIT_REPOSITORY ${URL} GIT_TAG main)
FetchContent_MakeAvailable(omlite)

add_executable(application ${omlite_SOURCE_DIR}/samples/minimal.cc)
target_link_libraries(application PRIVATE omlite::runtime)

add_executable(replayer ${omlite_SOURCE_DIR}/tests/portable/replay.cc)
target_compile_options(replayer PRIVATE -fno-fast-math -Wno-float-equal)
target_link_libraries(replayer PRIVATE omlite::runtime_shared)

if(TARGET omlite::atc-lite)
  add_custom_target(model ALL COMMAND omlite::atc-lite ${omlite_SOURCE_DIR}/samples/demo/fashion.onnx)
endif()
