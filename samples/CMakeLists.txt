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

find_package(PkgConfig REQUIRED)
pkg_check_modules(SAMPLE_IMAGES REQUIRED IMPORTED_TARGET GraphicsMagick)
pkg_check_modules(SAMPLE_SOUND REQUIRED IMPORTED_TARGET sndfile samplerate)
add_library(sample_common STATIC common/program.cc)
target_link_libraries(sample_common PUBLIC omlite::runtime)
add_library(sample_images STATIC common/image.cc common/image_file.cc)
target_link_libraries(sample_images PUBLIC sample_common PRIVATE PkgConfig::SAMPLE_IMAGES)

foreach(sample classify detect)
  add_executable(${sample} ${sample}.cc)
  target_link_libraries(${sample} PRIVATE sample_images)
endforeach()

add_executable(generate generate.cc)
target_link_libraries(generate PRIVATE sample_common)

add_executable(stream stream.cc common/wav.cc)
target_link_libraries(stream PRIVATE sample_common PkgConfig::SAMPLE_SOUND)

if(TARGET omlite::ascendcl)
  add_library(sample_ascend STATIC ascend/support.cc)
  target_include_directories(sample_ascend PUBLIC .)
  target_link_libraries(sample_ascend PUBLIC sample_images omlite::ascendcl)
  foreach(sample acl_classify acl_pipeline dvpp_classify)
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
