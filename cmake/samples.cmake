# The samples and the benchmark's program. Neither is installed.

add_subdirectory(samples)
get_directory_property(sample_targets DIRECTORY samples BUILDSYSTEM_TARGETS)

add_executable(omlite-peak bench/peak.cc)
target_link_libraries(omlite-peak PRIVATE omlite_compiler)

foreach(target ${sample_targets} omlite-peak)
  omlite_configure(${target} -O1)
endforeach()
