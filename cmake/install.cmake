# `cmake --install` gives all components: runtime, tools, compiler and ascend. docs/building.md lists their contents.

include(CMakePackageConfigHelpers)
include(GNUInstallDirs)

set(package_dir ${CMAKE_INSTALL_LIBDIR}/cmake/omlite)
set(header_dir ${CMAKE_INSTALL_INCLUDEDIR}/omlite)

function(omlite_install_targets component)
  install(TARGETS ${ARGN} EXPORT omlite-${component}-targets ARCHIVE COMPONENT ${component} LIBRARY COMPONENT ${component}
    RUNTIME COMPONENT ${component} INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
  install(EXPORT omlite-${component}-targets NAMESPACE omlite:: DESTINATION ${package_dir} COMPONENT ${component})
endfunction()

# Installs `umbrella` at the top of the headers, the others in their folders, and all that they include.
function(omlite_install_headers component umbrella)
  set(pending ${umbrella} ${ARGN})
  while(pending)
    list(POP_FRONT pending header)
    if(header IN_LIST installed_headers)
      continue()
    endif()
    list(APPEND installed_headers ${header})
    cmake_path(GET header PARENT_PATH folder)
    if(header STREQUAL umbrella)
      set(folder "")
    endif()
    install(FILES ${header} DESTINATION ${header_dir}/${folder} COMPONENT ${component})
    set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/${header})
    file(STRINGS ${PROJECT_SOURCE_DIR}/${header} includes REGEX "^#include \"omlite/")
    list(TRANSFORM includes REPLACE "^#include \"omlite/([^\"]*)\".*" "\\1")
    list(APPEND pending ${includes})
  endwhile()
  set(installed_headers ${installed_headers} PARENT_SCOPE)
endfunction()

# The file finds the prefix from its own place, so the tree may be moved.
function(omlite_install_pkg_config component name)
  file(RELATIVE_PATH to_includedir ${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig ${CMAKE_INSTALL_FULL_INCLUDEDIR})
  configure_file(cmake/${name}.pc.in ${name}.pc @ONLY)
  install(FILES ${PROJECT_BINARY_DIR}/${name}.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig COMPONENT ${component})
endfunction()

set(installed_headers "")
omlite_install_targets(runtime omlite_runtime omlite_runtime_shared)
omlite_install_headers(runtime engine/runtime.h base/narrow_float.h base/text.h)
omlite_install_headers(runtime engine/omlite.h)
omlite_install_pkg_config(runtime omlite)

if(OMLITE_BUILD_COMPILER)
  omlite_install_targets(tools atc-lite omlite)
  install(FILES README.md TYPE DOC COMPONENT tools)
  install(DIRECTORY docs TYPE DOC COMPONENT tools)

  omlite_install_targets(compiler omlite_compiler)
  omlite_install_headers(compiler compiler/compiler.h
    # The extension headers, which docs/building.md sets apart from the stable ones.
    graph/control_flow.h graph/evaluate.h graph/text.h graph/verify.h importers/tensor_proto.h
    ops/builder/ascend.h ops/builder/cube_stage.h ops/builder/right_operand.h
    ops/builder/vector_stage.h ops/builder/window_stage.h
    ops/cv/sample.h ops/cv/suppress.h ops/math/accumulate.h ops/math/determinant.h ops/math/elementwise.h
    ops/math/matmul.h ops/math/top_k.h ops/nn/conv.h ops/nn/layer_norm.h ops/nn/pool.h ops/nn/pool_indices.h
    ops/nn/softmax.h ops/tensor/bit_cast.h ops/tensor/concat.h ops/tensor/gather.h ops/tensor/scatter.h
    ops/tensor/random.h ops/tensor/selection.h ops/tensor/sizes.h ops/tensor/views.h)
  omlite_install_pkg_config(compiler omlite-compiler)
endif()

if(OMLITE_ASCEND_LIBRARIES)
  omlite_install_targets(ascend ${OMLITE_ASCEND_LIBRARIES})
  install(DIRECTORY ascend/acl/include/ ascend/hccl/include/ TYPE INCLUDE COMPONENT ascend)
  install(CODE "set(omlite_libraries ${OMLITE_ASCEND_LIBRARIES})
    set(omlite_bindir \"${CMAKE_INSTALL_BINDIR}\")
    set(omlite_includedir \"${CMAKE_INSTALL_INCLUDEDIR}\")
    set(omlite_libdir \"${CMAKE_INSTALL_LIBDIR}\")
    include(\"${PROJECT_SOURCE_DIR}/cmake/ascend_layout.cmake\")" COMPONENT ascend)
endif()

# A program written against one release builds against every later one.
write_basic_package_version_file(${PROJECT_BINARY_DIR}/omlite-config-version.cmake COMPATIBILITY AnyNewerVersion)
install(FILES cmake/omlite-config.cmake ${PROJECT_BINARY_DIR}/omlite-config-version.cmake
  DESTINATION ${package_dir} COMPONENT runtime)
