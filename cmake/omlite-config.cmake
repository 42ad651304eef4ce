# find_package(omlite) gives omlite::runtime and omlite::runtime_shared. If their components are installed, it also
# gives the programs omlite::atc-lite and omlite::omlite, and omlite::ascendcl, omlite::hccl and omlite::acl_op_compiler.
# find_package(omlite COMPONENTS compiler) adds omlite::compiler, which needs Protobuf, ONNX, fmt and toml++.

include(CMakeFindDependencyMacro)
find_dependency(Threads)
include(${CMAKE_CURRENT_LIST_DIR}/omlite-runtime-targets.cmake)
set(omlite_runtime_FOUND TRUE)

include(${CMAKE_CURRENT_LIST_DIR}/omlite-tools-targets.cmake OPTIONAL RESULT_VARIABLE omlite_tools_FOUND)
include(${CMAKE_CURRENT_LIST_DIR}/omlite-ascend-targets.cmake OPTIONAL RESULT_VARIABLE omlite_ascend_FOUND)

if("compiler" IN_LIST omlite_FIND_COMPONENTS AND EXISTS ${CMAKE_CURRENT_LIST_DIR}/omlite-compiler-targets.cmake)
  set(omlite_compiler_FOUND TRUE)
  foreach(omlite_dependency Protobuf ONNX fmt tomlplusplus) # ONNX's package refers to Protobuf's
    find_package(${omlite_dependency} QUIET)
    if(NOT ${omlite_dependency}_FOUND)
      set(omlite_compiler_FOUND FALSE)
      set(omlite_compiler_LACKS ", since it needs ${omlite_dependency}")
      break()
    endif()
  endforeach()
  if(omlite_compiler_FOUND)
    include(${CMAKE_CURRENT_LIST_DIR}/omlite-compiler-targets.cmake)
  endif()
endif()

foreach(omlite_component IN LISTS omlite_FIND_COMPONENTS)
  if(omlite_FIND_REQUIRED_${omlite_component} AND NOT omlite_${omlite_component}_FOUND)
    set(omlite_FOUND FALSE)
    set(omlite_NOT_FOUND_MESSAGE "the component ${omlite_component} is not available${omlite_${omlite_component}_LACKS}")
  endif()
endforeach()
