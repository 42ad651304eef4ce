# The runtime's tests under sanitizers, at a fraction of the cost of a whole build with OMLITE_SANITIZE: only the runtime
# and the test's own code are compiled again. Build asan_tests or tsan_tests, and run `ctest -C Sanitized -L san`.

set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
set(CMAKE_EXPORT_COMPILE_COMMANDS OFF)

# Adds the sources of `original` to `copy`, with their flags.
function(omlite_add_sources_of copy original)
  get_target_property(base ${original} SOURCE_DIR)
  get_target_property(sources ${original} SOURCES)
  foreach(source IN LISTS sources)
    cmake_path(ABSOLUTE_PATH source BASE_DIRECTORY ${base})
    target_sources(${copy} PRIVATE ${source})
    get_source_file_property(options ${source} TARGET_DIRECTORY ${original} COMPILE_OPTIONS)
    if(options)
      set_source_files_properties(${source} PROPERTIES COMPILE_OPTIONS "${options}")
    endif()
  endforeach()
  target_include_directories(${copy} SYSTEM PRIVATE ${OMLITE_HIGHWAY_INCLUDE_DIR} ${OMLITE_FORMAT_INCLUDE_DIRS})
endfunction()

# The objects of `original` with the sanitizers of `kind`. AVX-512 is left to whole builds.
function(omlite_sanitized_objects kind original level)
  set(copy ${original}_${kind})
  add_library(${copy} OBJECT)
  omlite_add_sources_of(${copy} ${original})
  omlite_configure(${copy} ${level})
  target_compile_definitions(${copy} PRIVATE OMLITE_SANITIZE HWY_BROKEN_TARGETS=HWY_AVX3)
  target_compile_options(${copy} PRIVATE -fsanitize=${${kind}} ${OMLITE_SANITIZER_FLAGS})
endfunction()

# The program `original` again. Its instrumented objects come first, so the linker takes nothing from libomlite.a.
function(omlite_sanitized_test kind original)
  cmake_parse_arguments(PARSE_ARGV 2 arg "" "" "WITH;LIBRARIES;ARGUMENTS")
  set(program ${original}_in_${kind})
  add_executable(${program})
  foreach(part ${original} ${arg_WITH})
    omlite_sanitized_objects(${kind} ${part} -O0)
    target_link_libraries(${part}_${kind} PRIVATE ${arg_LIBRARIES})
    target_link_libraries(${program} PRIVATE ${part}_${kind})
  endforeach()
  target_link_libraries(${program} PRIVATE omlite_objects_${kind})
  target_link_options(${program} PRIVATE -fsanitize=${${kind}})
  add_dependencies(${kind}_tests ${program})
  # A sanitizer's shadow memory does not fit the address randomization of some kernels.
  add_test(NAME ${program} CONFIGURATIONS Sanitized COMMAND ${without_randomization} $<TARGET_FILE:${program}> ${arg_ARGUMENTS})
  set_tests_properties(${program} PROPERTIES LABELS ${kind} ENVIRONMENT TSAN_OPTIONS=halt_on_error=1)
endfunction()

execute_process(COMMAND setarch -R true RESULT_VARIABLE refused OUTPUT_QUIET ERROR_QUIET)
if(NOT refused)
  set(without_randomization setarch -R)
endif()

set(asan address,undefined)
set(tsan thread)
foreach(kind asan tsan)
  add_custom_target(${kind}_tests)
  add_dependencies(${kind}_tests write_cases)
  omlite_sanitized_objects(${kind} omlite_objects -O1)
  target_compile_options(omlite_objects_${kind} PRIVATE ${OMLITE_RUNTIME_FLAGS})
endforeach()

foreach(folder base backend models engine)
  omlite_sanitized_test(asan ${folder}_test LIBRARIES omlite_test_support)
endforeach()
omlite_sanitized_test(asan replay LIBRARIES omlite_runtime ARGUMENTS ${OMLITE_REPLAYED})
omlite_sanitized_test(asan conform LIBRARIES omlite_tools ARGUMENTS ${OMLITE_CONFORMING})
omlite_sanitized_test(asan fuzz_test LIBRARIES omlite_fuzz_targets omlite_tools omlite_test_onnx ${OMLITE_ONNX}
  ARGUMENTS --source-file=*replay_test.cc)
set_tests_properties(replay_in_asan conform_in_asan PROPERTIES FIXTURES_REQUIRED cases)

omlite_sanitized_test(tsan engine_test LIBRARIES omlite_test_support)
omlite_sanitized_test(tsan replay LIBRARIES omlite_runtime ARGUMENTS ${OMLITE_CASES_DIR}/demo)
set_tests_properties(replay_in_tsan PROPERTIES FIXTURES_REQUIRED cases)
if(TARGET ascend_test)
  # Without MPI and mimalloc, whose own synchronization TSan would not see.
  omlite_sanitized_test(tsan ascend_test WITH ascendcl acl_dvpp acl_op_compiler hccl LIBRARIES omlite_test_onnx omlite_single_operator
    PkgConfig::OMLITE_CODECS)
  add_dependencies(ascend_test_in_tsan ascend_test) # for the programs that it starts
endif()
