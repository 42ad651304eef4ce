# One test program for each folder here; support/ holds what they share.

find_package(doctest 2.4 REQUIRED)

omlite_glob(support_sources tests/support/*.cc)
add_library(omlite_test_support STATIC ${support_sources})
omlite_configure(omlite_test_support -O1)
target_link_libraries(omlite_test_support PUBLIC omlite_compiler doctest::doctest fmt::fmt)
target_compile_definitions(omlite_test_support PUBLIC DOCTEST_CONFIG_SUPER_FAST_ASSERTS)
set_source_files_properties(support/paths.cc PROPERTIES COMPILE_DEFINITIONS
  "OMLITE_SOURCE_DIR=\"${PROJECT_SOURCE_DIR}\";OMLITE_BUILD_DIR=\"${PROJECT_BINARY_DIR}\"")

foreach(folder base backend models engine ops graph importers compiler tools ascend)
  omlite_glob(sources tests/${folder}/*_test.cc)
  if(sources)
    add_executable(${folder}_test ${sources})
    omlite_configure(${folder}_test -O0)
    target_link_libraries(${folder}_test PRIVATE omlite_test_support)
    set_target_properties(${folder}_test PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
    if(NOT folder STREQUAL ascend)
      add_test(NAME ${folder} COMMAND ${folder}_test)
    endif()
  endif()
endforeach()

target_link_libraries(tools_test PRIVATE omlite_tools ${OMLITE_MAGICK_LIBRARY})
target_include_directories(tools_test SYSTEM PRIVATE ${OMLITE_MAGICK_INCLUDE_DIR})
add_dependencies(tools_test atc-lite omlite omlite_runtime_shared ${sample_targets})

if(NOT OMLITE_SANITIZE)
  foreach(script ascend fetch install package)
    add_test(NAME ${script}_script
      COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/install/${script}_test.sh ${PROJECT_SOURCE_DIR} ${PROJECT_BINARY_DIR})
    set_tests_properties(${script}_script PROPERTIES ENVIRONMENT "CXX=${CMAKE_CXX_COMPILER};CMAKE_GENERATOR=${CMAKE_GENERATOR}")
  endforeach()
  set_tests_properties(fetch_script PROPERTIES FIXTURES_REQUIRED cases COST 1000)
  # They all write the build folder's install_manifest.txt.
  set_tests_properties(ascend_script install_script package_script PROPERTIES RESOURCE_LOCK install)
endif()

# These tests write their models in ONNX's text form, whose parser is in libonnx.
add_library(omlite_test_onnx STATIC importers/onnx_cases.cc importers/onnx_text.cc)
omlite_configure(omlite_test_onnx -O0)
target_link_libraries(omlite_test_onnx PUBLIC omlite_test_support PRIVATE ${OMLITE_ONNX})
target_link_libraries(importers_test PRIVATE omlite_test_onnx protobuf::libprotobuf)
target_link_libraries(compiler_test PRIVATE omlite_test_onnx)
target_link_libraries(tools_test PRIVATE omlite_test_onnx)

target_sources(ascend_test PRIVATE ascend/fixture.cc)
target_link_libraries(ascend_test PRIVATE omlite_test_onnx acl_op_compiler hccl)
add_test(NAME ascend COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/ascend/every_function_test.sh $<TARGET_FILE:ascend_test>
  $<TARGET_FILE:ascendcl> $<TARGET_FILE:acl_op_compiler> $<TARGET_FILE:hccl>)
add_dependencies(ascend_test atc-lite acl_classify acl_pipeline dvpp_classify hccl_mlp)
if(MPI_CXX_FOUND)
  target_compile_definitions(ascend_test PRIVATE OMLITE_WITH_MPI)
endif()
