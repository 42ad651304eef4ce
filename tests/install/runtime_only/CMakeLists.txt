# A user's project that only runs models.

cmake_minimum_required(VERSION 3.25)
project(application LANGUAGES CXX)

find_package(omlite 1.0 REQUIRED) # as written against the first release, and never to be changed
add_library(main OBJECT minimal.cc)
target_link_libraries(main PRIVATE omlite::runtime)
foreach(library runtime runtime_shared)
  add_executable(with_${library} $<TARGET_OBJECTS:main>)
  target_link_libraries(with_${library} PRIVATE omlite::${library})
endforeach()
