# The Python package. It is put together in <build>/python for the tests, and is the component `python` of a wheel.

find_package(Python 3.11 REQUIRED COMPONENTS Interpreter Development.Module NumPy)
execute_process(COMMAND ${Python_EXECUTABLE} -m nanobind --cmake_dir OUTPUT_VARIABLE nanobind_ROOT
  OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
find_package(nanobind CONFIG REQUIRED)

set(staged_package ${PROJECT_BINARY_DIR}/python/omlite)
omlite_glob(native_sources python/native/*.cc)
nanobind_add_module(_native NB_DOMAIN omlite NB_SUPPRESS_WARNINGS NOMINSIZE ${native_sources})
omlite_configure(_native -O1)
target_link_libraries(_native PRIVATE omlite_tools Python::NumPy)
target_compile_definitions(_native PRIVATE OMLITE_VERSION="${PROJECT_VERSION}")
# It exports only its entry point, so that it cannot meet the Protobuf or ONNX of another package.
target_link_options(_native PRIVATE -Wl,--version-script=${PROJECT_SOURCE_DIR}/cmake/python_exports.map -Wl,--as-needed)
set_target_properties(_native PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${staged_package})
add_dependencies(_native atc-lite omlite)

file(MAKE_DIRECTORY ${staged_package})
file(GLOB package_entries CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/python/omlite/*)
foreach(entry IN LISTS package_entries CMAKE_RUNTIME_OUTPUT_DIRECTORY)
  cmake_path(GET entry FILENAME name)
  file(CREATE_LINK ${entry} ${staged_package}/${name} SYMBOLIC)
endforeach()

install(TARGETS _native LIBRARY DESTINATION omlite COMPONENT python EXCLUDE_FROM_ALL)
install(TARGETS atc-lite omlite RUNTIME DESTINATION omlite/bin COMPONENT python EXCLUDE_FROM_ALL)

if(OMLITE_BUILD_TESTS)
  add_test(NAME python COMMAND ${Python_EXECUTABLE} -B -m pytest -q -p no:cacheprovider ${PROJECT_SOURCE_DIR}/python/tests)
  set_tests_properties(python PROPERTIES ENVIRONMENT PYTHONPATH=${PROJECT_BINARY_DIR}/python)
  add_test(NAME pyacl COMMAND ${Python_EXECUTABLE} -B -m pytest -q -p no:cacheprovider ${PROJECT_SOURCE_DIR}/tests/ascend/python)
  set_tests_properties(pyacl PROPERTIES
    ENVIRONMENT "PYTHONPATH=${PROJECT_SOURCE_DIR}/ascend/python;LD_LIBRARY_PATH=${CMAKE_LIBRARY_OUTPUT_DIRECTORY}"
    ENVIRONMENT_MODIFICATION PATH=path_list_prepend:${CMAKE_RUNTIME_OUTPUT_DIRECTORY})
endif()
