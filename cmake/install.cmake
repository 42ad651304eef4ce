# `cmake --install` gives all components; `--component runtime` gives only what runs models.

include(CMakePackageConfigHelpers)
include(GNUInstallDirs)

set(package_dir ${CMAKE_INSTALL_LIBDIR}/cmake/omlite)
set(header_dir ${CMAKE_INSTALL_INCLUDEDIR}/omlite)

# Installs the libraries of a component with their CMake targets, and its headers, which may be patterns.
function(omlite_install component)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" UMBRELLA "TARGETS;HEADERS")
  install(TARGETS ${arg_TARGETS} EXPORT omlite-${component}-targets
    ARCHIVE COMPONENT ${component} LIBRARY COMPONENT ${component} INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
  install(EXPORT omlite-${component}-targets NAMESPACE omlite:: DESTINATION ${package_dir} COMPONENT ${component})
  install(FILES ${arg_UMBRELLA} DESTINATION ${header_dir} COMPONENT ${component})
  file(GLOB_RECURSE headers RELATIVE ${PROJECT_SOURCE_DIR} CONFIGURE_DEPENDS ${arg_HEADERS})
  foreach(header ${headers})
    cmake_path(GET header PARENT_PATH folder)
    install(FILES ${header} DESTINATION ${header_dir}/${folder} COMPONENT ${component})
  endforeach()
endfunction()

omlite_install(runtime TARGETS omlite_runtime omlite_runtime_shared UMBRELLA engine/runtime.h
  HEADERS base/data_type.h base/export.h base/narrow_float.h base/result.h base/run_options.h base/status.h
          models/tensor_info.h engine/model.h engine/session.h engine/stream.h)

if(OMLITE_BUILD_COMPILER)
  omlite_install(compiler TARGETS omlite_compiler UMBRELLA compiler/compiler.h
    HEADERS base/*.h backend/*.h ops/*.h graph/*.h compiler/compile.h compiler/plugin.h
            importers/attribute.h importers/onnx.h importers/tensor_proto.h)
  install(TARGETS atc-lite omlite RUNTIME COMPONENT compiler)

  install(TARGETS ${OMLITE_ASCEND_LIBRARIES} EXPORT omlite-ascend-targets
    LIBRARY COMPONENT ascend INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
  install(EXPORT omlite-ascend-targets NAMESPACE omlite:: DESTINATION ${package_dir} COMPONENT ascend)
  install(DIRECTORY engine/acl/include/ engine/hccl/include/ TYPE INCLUDE COMPONENT ascend)
  install(FILES cmake/set_env.sh DESTINATION . COMPONENT ascend)
  install(CODE "set(omlite_libraries ${OMLITE_ASCEND_LIBRARIES})
    set(omlite_bindir \"${CMAKE_INSTALL_BINDIR}\")
    set(omlite_includedir \"${CMAKE_INSTALL_INCLUDEDIR}\")
    set(omlite_libdir \"${CMAKE_INSTALL_LIBDIR}\")
    include(\"${PROJECT_SOURCE_DIR}/cmake/ascend_layout.cmake\")" COMPONENT ascend)
endif()

write_basic_package_version_file(${PROJECT_BINARY_DIR}/omlite-config-version.cmake COMPATIBILITY SameMinorVersion)
install(FILES cmake/omlite-config.cmake ${PROJECT_BINARY_DIR}/omlite-config-version.cmake
  DESTINATION ${package_dir} COMPONENT runtime)
