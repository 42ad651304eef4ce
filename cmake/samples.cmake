# The samples and the benchmark's programs. None is installed.

add_subdirectory(samples)
get_directory_property(sample_targets DIRECTORY samples BUILDSYSTEM_TARGETS)

add_executable(omlite-peak bench/peak.cc)
target_link_libraries(omlite-peak PRIVATE omlite_compiler)
add_executable(omlite-mixed bench/mixed.cc)
target_link_libraries(omlite-mixed PRIVATE omlite_tools)

foreach(target ${sample_targets} omlite-peak omlite-mixed)
  omlite_configure(${target} -O1)
endforeach()

enable_language(C)
add_executable(minimal_c samples/minimal_c.c)
target_link_libraries(minimal_c PRIVATE omlite_runtime)
target_compile_options(minimal_c PRIVATE -std=c99 -Wall -Wextra -pedantic $<$<BOOL:${OMLITE_WERROR}>:-Werror>)
