# Tests that need only the runtime, and so run on any CPU. Their models come from a build with the compiler.

set(OMLITE_CASES_DIR ${PROJECT_BINARY_DIR}/cases CACHE PATH "Where a build with the compiler wrote its cases")
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)

add_executable(replay replay.cc)
omlite_configure(replay -O0)
target_link_libraries(replay PRIVATE omlite_runtime)

set(OMLITE_REPLAYED ${OMLITE_CASES_DIR} ${PROJECT_SOURCE_DIR}/tests/compatibility)
set(OMLITE_CONFORMING ${OMLITE_CASES_DIR}/demo/host/model.om ${OMLITE_CASES_DIR}/demo/a2a3/model.om)
set(OMLITE_REPLAYED ${OMLITE_REPLAYED} PARENT_SCOPE)
set(OMLITE_CONFORMING ${OMLITE_CONFORMING} PARENT_SCOPE)

# Replays all cases on the CPU `cpu`, which must offer exactly `targets`.
function(omlite_replay_test cpu targets)
  add_test(NAME replay_${cpu} COMMAND ${ARGN} $<TARGET_FILE:replay> --targets=${targets} ${OMLITE_REPLAYED})
  set_tests_properties(replay_${cpu} PROPERTIES ENVIRONMENT QEMU_CPU=${cpu} FIXTURES_REQUIRED cases)
endfunction()

if(OMLITE_BUILD_COMPILER)
  add_executable(write_cases write_cases.cc case_files.cc format_cases.cc)
  omlite_configure(write_cases -O0)
  target_link_libraries(write_cases PRIVATE omlite_test_onnx)
  add_test(NAME write_cases COMMAND write_cases)
  set_tests_properties(write_cases PROPERTIES FIXTURES_SETUP cases)
  add_executable(conform conform.cc)
  omlite_configure(conform -O0)
  target_link_libraries(conform PRIVATE omlite_tools)
else()
  omlite_glob(sources tools/conformance/*.cc base/error.cc base/tensor.cc backend/isa/assembler.cc backend/isa/encoder.cc)
  omlite_find_headers(FMT fmt/core.h fmt 9 "FMT_VERSION >= 90000")
  add_executable(conform conform.cc ${sources})
  omlite_configure(conform -O1)
  target_compile_definitions(conform PRIVATE FMT_HEADER_ONLY)
  target_include_directories(conform SYSTEM PRIVATE ${OMLITE_FMT_INCLUDE_DIR})
  target_link_libraries(conform PRIVATE omlite_runtime)
endif()

if(CMAKE_CROSSCOMPILING AND CMAKE_SYSTEM_PROCESSOR STREQUAL aarch64)
  # The oldest instruction set, and the newest.
  foreach(cpu cortex-a53 max)
    omlite_replay_test(${cpu} neon,scalar ${CMAKE_CROSSCOMPILING_EMULATOR})
    add_test(NAME conform_${cpu} COMMAND conform ${OMLITE_CONFORMING})
    set_tests_properties(conform_${cpu} PROPERTIES ENVIRONMENT QEMU_CPU=${cpu})
  endforeach()
else()
  add_test(NAME replay COMMAND replay ${OMLITE_REPLAYED})
  set_tests_properties(replay PROPERTIES FIXTURES_REQUIRED cases)
endif()

find_program(OMLITE_QEMU_X86 qemu-x86_64)
if(OMLITE_QEMU_X86 AND OMLITE_BUILD_COMPILER AND CMAKE_SYSTEM_PROCESSOR STREQUAL x86_64 AND NOT OMLITE_SANITIZE)
  # SSE2 alone, and AVX without AVX2.
  foreach(cpu qemu64 SandyBridge)
    omlite_replay_test(${cpu} scalar ${OMLITE_QEMU_X86})
  endforeach()
  add_test(NAME convert_qemu64 COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/old_cpu_test.sh ${PROJECT_SOURCE_DIR} ${PROJECT_BINARY_DIR})
endif()
