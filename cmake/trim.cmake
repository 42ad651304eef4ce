# OMLITE_TRIM_TO: a runtime with only the AI CPU kernels that some models need, and check mode only if asked for.

if(OMLITE_BUILD_COMPILER OR OMLITE_BUILD_TESTS)
  message(FATAL_ERROR "OMLITE_TRIM_TO trims the runtime alone; set OMLITE_BUILD_COMPILER and OMLITE_BUILD_TESTS to OFF")
endif()

set(kept "")
foreach(entry IN LISTS OMLITE_TRIM_TO)
  if(entry MATCHES "\\.om$")
    find_program(OMLITE_PROGRAM omlite DOC "The program omlite, which reads the models of OMLITE_TRIM_TO" REQUIRED)
    cmake_path(ABSOLUTE_PATH entry BASE_DIRECTORY ${CMAKE_SOURCE_DIR})
    set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${entry})
    execute_process(COMMAND ${OMLITE_PROGRAM} inspect --kernels ${entry} OUTPUT_VARIABLE entry COMMAND_ERROR_IS_FATAL ANY)
  endif()
  string(REGEX MATCHALL "[^, \t\r\n]+" names "${entry}")
  list(APPEND kept ${names})
endforeach()
list(REMOVE_DUPLICATES kept)

file(READ ${PROJECT_SOURCE_DIR}/backend/aicpu/kernel.cc table)
string(REGEX MATCHALL "OMLITE_KERNEL\\([A-Z][A-Za-z0-9]*" choices "${table}")
list(TRANSFORM choices REPLACE ".*\\(" "")
list(APPEND choices check_mode no_kernels)
foreach(name IN LISTS kept)
  if(NOT name IN_LIST choices)
    list(JOIN choices ", " choices)
    message(FATAL_ERROR "OMLITE_TRIM_TO: '${name}' is neither an .om file nor one of ${choices}")
  endif()
endforeach()

list(JOIN kept "," kept_text)
message(STATUS "omlite's runtime is trimmed to ${kept_text}")
set_property(SOURCE backend/aicpu/kernel.cc APPEND PROPERTY COMPILE_DEFINITIONS OMLITE_KEPT_KERNELS=",${kept_text},")
if(NOT check_mode IN_LIST kept)
  set_property(SOURCE engine/check_monitor.cc engine/session.cc APPEND PROPERTY
    COMPILE_DEFINITIONS OMLITE_WITHOUT_CHECK_MODE)
endif()
# The archive still holds the code, in sections that nothing refers to.
target_link_options(omlite_runtime INTERFACE LINKER:--gc-sections)
