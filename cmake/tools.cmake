# atc-lite and omlite: thin mains over a library that the tests link too.

find_package(CLI11 2.1 REQUIRED)
find_path(OMLITE_MAGICK_INCLUDE_DIR magick/api.h PATH_SUFFIXES GraphicsMagick REQUIRED)
find_library(OMLITE_MAGICK_LIBRARY GraphicsMagick REQUIRED)
# The tools do not link it, but load it by its name and major version.
file(REAL_PATH ${OMLITE_MAGICK_LIBRARY} magick_file)
string(REGEX MATCH "libGraphicsMagick[^/]*\\.so\\.[0-9]+" magick_name ${magick_file})

omlite_glob(tool_sources tools/*.cc)
list(FILTER tool_sources EXCLUDE REGEX "/tools/[^/]*$")
add_library(omlite_tools STATIC ${tool_sources})
omlite_configure(omlite_tools -O1)
target_link_libraries(omlite_tools PUBLIC omlite_compiler fmt::fmt PRIVATE omlite_single_operator CLI11::CLI11)
target_link_libraries(omlite_tools PRIVATE ${CMAKE_DL_LIBS})
target_include_directories(omlite_tools SYSTEM PRIVATE ${OMLITE_MAGICK_INCLUDE_DIR})
set_source_files_properties(tools/files/image_file.cc PROPERTIES COMPILE_DEFINITIONS OMLITE_MAGICK_LIBRARY="${magick_name}")
target_compile_definitions(omlite_tools PRIVATE OMLITE_VERSION="${PROJECT_VERSION}")
set_source_files_properties(tools/cli/command.cc PROPERTIES COMPILE_OPTIONS -O0)

add_executable(atc-lite tools/atc_lite_main.cc)
add_executable(omlite tools/omlite_main.cc)

# A sanitizer brings its own allocator.
if(NOT OMLITE_SANITIZE)
  add_library(omlite_allocator OBJECT tools/allocator.cc)
  omlite_configure(omlite_allocator -O2)
  target_link_libraries(omlite_allocator PUBLIC mimalloc)
  set(allocator omlite_allocator)
endif()

foreach(program atc-lite omlite)
  add_executable(omlite::${program} ALIAS ${program})
  omlite_configure(${program} -O0)
  target_link_libraries(${program} PRIVATE ${allocator} omlite_tools)
endforeach()
