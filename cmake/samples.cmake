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
