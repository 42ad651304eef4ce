# omlite::runtime (libomlite.a) and omlite::runtime_shared (libomlite.so).

find_package(Threads REQUIRED)
find_path(OMLITE_HIGHWAY_INCLUDE_DIR hwy/highway.h REQUIRED)

omlite_glob(runtime_sources base/*.cc backend/*.cc models/*.cc engine/*.cc)
list(REMOVE_ITEM runtime_sources ${OMLITE_OFFLINE_SOURCES})

add_library(omlite_objects OBJECT ${runtime_sources})
omlite_configure(omlite_objects -O2)
target_include_directories(omlite_objects SYSTEM PRIVATE ${OMLITE_HIGHWAY_INCLUDE_DIR})
target_compile_options(omlite_objects PRIVATE -fno-exceptions -fno-rtti -fno-math-errno -ffunction-sections -fdata-sections)
set_target_properties(omlite_objects PROPERTIES CXX_VISIBILITY_PRESET hidden VISIBILITY_INLINES_HIDDEN ON)

add_library(omlite_runtime STATIC $<TARGET_OBJECTS:omlite_objects>)
add_library(omlite_runtime_shared SHARED $<TARGET_OBJECTS:omlite_objects>)
target_link_options(omlite_runtime_shared PRIVATE -Wl,--gc-sections)
set_target_properties(omlite_runtime_shared PROPERTIES VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR})
foreach(name runtime runtime_shared)
  omlite_configure(omlite_${name} -O2)
  target_link_libraries(omlite_${name} PRIVATE Threads::Threads)
  set_target_properties(omlite_${name} PROPERTIES OUTPUT_NAME omlite EXPORT_NAME ${name})
  add_library(omlite::${name} ALIAS omlite_${name})
endforeach()
