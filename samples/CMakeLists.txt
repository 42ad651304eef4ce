# Part of omlite's build, and also a project of its own against an installed omlite:
#   cmake -S samples -B build-samples -DCMAKE_PREFIX_PATH=PREFIX && cmake --build build-samples

cmake_minimum_required(VERSION 3.25)
project(omlite_samples LANGUAGES CXX)

if(PROJECT_IS_TOP_LEVEL)
  find_package(omlite REQUIRED OPTIONAL_COMPONENTS compiler)
endif()

add_executable(minimal minimal.cc)
target_link_libraries(minimal PRIVATE omlite::runtime)

if(TARGET omlite::compiler)
  add_executable(build_graph build_graph.cc)
  target_link_libraries(build_graph PRIVATE omlite::compiler)

  add_library(op_plugin MODULE op_plugin.cc)
  target_link_libraries(op_plugin PRIVATE omlite::compiler)
  target_link_options(op_plugin PRIVATE -Wl,--as-needed)
endif()

find_path(STB_INCLUDE_DIR stb_image.h PATH_SUFFIXES stb REQUIRED)
find_library(STB_LIBRARY stb REQUIRED)
add_library(sample_common STATIC common/image.cc common/program.cc common/wav.cc)
target_include_directories(sample_common SYSTEM PUBLIC ${STB_INCLUDE_DIR})
target_link_libraries(sample_common PUBLIC omlite::runtime ${STB_LIBRARY})

foreach(sample classify detect stream)
  add_executable(${sample} ${sample}.cc)
  target_link_libraries(${sample} PRIVATE sample_common)
endforeach()

if(TARGET omlite::ascendcl)
  add_library(sample_ascend STATIC ascend/support.cc)
  target_include_directories(sample_ascend PUBLIC .)
  target_link_libraries(sample_ascend PUBLIC sample_common omlite::ascendcl)
  foreach(sample acl_classify acl_pipeline)
    add_executable(${sample} ascend/${sample}.cc)
    target_link_libraries(${sample} PRIVATE sample_ascend)
  endforeach()
endif()

if(TARGET omlite::hccl AND TARGET omlite::compiler)
  add_executable(hccl_mlp ascend/hccl_mlp.cc)
  target_link_libraries(hccl_mlp PRIVATE sample_ascend omlite::hccl omlite::compiler)
  if(PROJECT_IS_TOP_LEVEL)
    set(MPI_CXX_SKIP_MPICXX ON)
    find_package(MPI QUIET COMPONENTS CXX)
  endif()
  if(MPI_CXX_FOUND)
    target_link_libraries(hccl_mlp PRIVATE MPI::MPI_CXX)
    target_compile_definitions(hccl_mlp PRIVATE SAMPLE_WITH_MPI)
  endif()
endif()
