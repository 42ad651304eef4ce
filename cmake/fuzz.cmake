# With OMLITE_FUZZ, the libFuzzer programs. Otherwise the test that replays their findings, and the maker of their seeds.

omlite_glob(trial_sources tests/fuzz/exercise.cc tests/fuzz/*_target.cc)
add_library(omlite_fuzz_targets STATIC ${trial_sources})
omlite_configure(omlite_fuzz_targets -O0)
target_link_libraries(omlite_fuzz_targets PUBLIC omlite_compiler fmt::fmt PRIVATE ${OMLITE_ONNX})

if(OMLITE_FUZZ)
  # Tracing comparisons helps only mutations of bytes, and these do the most work for each input.
  target_compile_options(omlite_compiler PRIVATE -fno-sanitize-coverage=trace-cmp)
  get_target_property(tool_sources omlite_tools SOURCES)
  list(FILTER tool_sources INCLUDE REGEX "/tools/(cli|convert|files|inspect)/[^/]*$")
  set_target_properties(omlite_tools PROPERTIES SOURCES "${tool_sources}")
  # Apart, so that each fuzzer links and watches only the code that it can reach.
  set_target_properties(omlite_fuzz_targets PROPERTIES UNITY_BUILD OFF)
  omlite_glob(mutator_sources tests/fuzz/*mutator*.cc)
  add_library(omlite_mutators STATIC ${mutator_sources})
  omlite_configure(omlite_mutators -O0)
  set_target_properties(omlite_mutators PROPERTIES UNITY_BUILD OFF)
  target_compile_options(omlite_mutators PRIVATE -fno-sanitize=fuzzer-no-link)
  target_link_libraries(omlite_mutators PUBLIC omlite_fuzz_targets PRIVATE ${OMLITE_ONNX_PROTO})

  # `percent` of the mutations are libFuzzer's own, which know only bytes. Further arguments are libraries.
  function(omlite_fuzzer name trial mutator percent)
    add_executable(fuzz-${name} tests/fuzz/main.cc)
    omlite_configure(fuzz-${name} -O0)
    target_compile_definitions(fuzz-${name} PRIVATE
      OMLITE_FUZZ_TRY=${trial} OMLITE_FUZZ_MUTATE=${mutator} OMLITE_FUZZ_BYTES_PERCENT=${percent})
    target_link_options(fuzz-${name} PRIVATE -fsanitize=fuzzer)
    target_link_libraries(fuzz-${name} PRIVATE omlite_mutators omlite_fuzz_targets ${ARGN})
  endfunction()

  omlite_fuzzer(om TryOm MutateOm 15)
  omlite_fuzzer(assembler TryAssembler MutateText 70)
  omlite_fuzzer(onnx TryOnnx MutateOnnx 4)
  omlite_fuzzer(npy TryNpy MutateText 80 omlite_tools)
  omlite_fuzzer(flags TryFlags MutateText 50 omlite_tools)
else()
  add_executable(fuzz_test tests/fuzz/replay_test.cc tests/fuzz/limits_test.cc tests/fuzz/forged_sizes_test.cc
    tests/fuzz/mutators.cc tests/fuzz/size_mutator.cc)
  add_executable(fuzz_seeds EXCLUDE_FROM_ALL tests/fuzz/seeds.cc)
  foreach(program fuzz_test fuzz_seeds)
    omlite_configure(${program} -O0)
    target_link_libraries(${program} PRIVATE omlite_fuzz_targets omlite_tools omlite_test_onnx ${OMLITE_ONNX})
    set_target_properties(${program} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
  endforeach()
  add_test(NAME fuzz COMMAND fuzz_test)
endif()
