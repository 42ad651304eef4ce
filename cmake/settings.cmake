# What all of omlite's targets share: flags, output folders and the `omlite/` include prefix.

if(PROJECT_IS_TOP_LEVEL)
  if(NOT CMAKE_BUILD_TYPE)
    set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
  endif()
  set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
  find_program(OMLITE_CCACHE ccache)
  if(OMLITE_CCACHE AND NOT CMAKE_CXX_COMPILER_LAUNCHER)
    set(CMAKE_CXX_COMPILER_LAUNCHER env CCACHE_BASEDIR=${PROJECT_SOURCE_DIR} ${OMLITE_CCACHE})
  endif()
endif()

# Like an installed library, omlite is optimized inside another project's build even if that project is not.
set(OMLITE_OPTIMIZED $<CONFIG:Release>)
if(NOT PROJECT_IS_TOP_LEVEL)
  set(OMLITE_OPTIMIZED $<NOT:$<CONFIG:MinSizeRel,RelWithDebInfo>>)
  add_compile_definitions(NDEBUG)
  # That project's flags must not change the arithmetic, and its warnings are for its own code.
  add_compile_options(-fno-fast-math $<$<NOT:$<BOOL:${OMLITE_WERROR}>>:-w>)
endif()

set(OMLITE_SANITIZER_FLAGS -fno-sanitize-recover=all -fno-omit-frame-pointer -g1)
if(OMLITE_SANITIZE)
  add_compile_definitions(OMLITE_SANITIZE)
  add_compile_options(-fsanitize=${OMLITE_SANITIZE} ${OMLITE_SANITIZER_FLAGS})
  add_link_options(-fsanitize=${OMLITE_SANITIZE})
endif()

set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
set(CMAKE_ARCHIVE_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)

# Headers are included as "omlite/<folder>/...", in the tree as after installation.
set(OMLITE_INCLUDE_DIR ${PROJECT_BINARY_DIR}/include)
file(MAKE_DIRECTORY ${OMLITE_INCLUDE_DIR}/omlite)
foreach(folder base backend models engine ops graph importers compiler ascend tools python tests)
  file(CREATE_LINK ${PROJECT_SOURCE_DIR}/${folder} ${OMLITE_INCLUDE_DIR}/omlite/${folder} SYMBOLIC)
endforeach()
file(CREATE_LINK ${PROJECT_SOURCE_DIR}/engine/runtime.h ${OMLITE_INCLUDE_DIR}/omlite/runtime.h SYMBOLIC)
file(CREATE_LINK ${PROJECT_SOURCE_DIR}/engine/omlite.h ${OMLITE_INCLUDE_DIR}/omlite/omlite.h SYMBOLIC)
file(CREATE_LINK ${PROJECT_SOURCE_DIR}/compiler/compiler.h ${OMLITE_INCLUDE_DIR}/omlite/compiler.h SYMBOLIC)

# `level` is the optimization of a Release build: code that is not hot compiles faster at a lower one.
function(omlite_configure target level)
  if(OMLITE_SANITIZE) # Optimizing a sanitizer's checks takes longer than running them.
    string(REPLACE -O1 -O0 level ${level})
    string(REPLACE -O2 -O1 level ${level})
  endif()
  if(NOT PROJECT_IS_TOP_LEVEL)
    set_target_properties(${target} PROPERTIES SYSTEM ON)
  endif()
  target_compile_features(${target} PUBLIC cxx_std_20)
  target_include_directories(${target} PUBLIC $<BUILD_INTERFACE:${OMLITE_INCLUDE_DIR}>)
  # No contraction: a model must convert to the same bytes on every CPU.
  target_compile_options(${target} PRIVATE -Wall -Wextra -Wshadow -Wno-missing-field-initializers
    -ffp-contract=off -fno-semantic-interposition $<${OMLITE_OPTIMIZED}:${level}> $<$<BOOL:${OMLITE_WERROR}>:-Werror>)
  if(level STREQUAL -O1 AND NOT OMLITE_SANITIZE AND CMAKE_CXX_COMPILER_ID STREQUAL GNU AND target MATCHES "^omlite_")
    # These passes take a tenth of the compile time, and gain little outside loops.
    target_compile_options(${target} PRIVATE -fno-inline-functions-called-once -fno-ipa-modref -fno-tree-dominator-opts
      -fno-tree-pta)
    # GCC 14 then takes the assignment of a short list to a vector for an overrun.
    target_compile_options(${target} PRIVATE -Wno-array-bounds -Wno-stringop-overflow -Wno-stringop-overread)
  endif()
  # Clang reports what libstdc++ 12's own stable_sort calls.
  target_compile_options(${target} PRIVATE $<$<CXX_COMPILER_ID:Clang>:-Wno-deprecated-declarations>)
  if(OMLITE_UNITY)
    omlite_unite(${target})
  endif()
endfunction()

# Most of a file's compile time goes into headers and their templates, so files are compiled together, and their local
# names must differ. A unit is a layer, but in the runtime and the tests a folder. doctest's own code stays apart, as
# does any file with its own flags.
function(omlite_unite target)
  get_target_property(sources ${target} SOURCES)
  list(FILTER sources INCLUDE REGEX "\\.cc$")
  get_target_property(base ${target} SOURCE_DIR)
  set_target_properties(${target} PROPERTIES UNITY_BUILD ON UNITY_BUILD_MODE GROUP)
  # GCC takes the joined files for headers, and in a large unit it doubts the contents of empty optionals.
  target_compile_options(${target} PRIVATE $<$<CXX_COMPILER_ID:GNU>:-Wno-subobject-linkage -Wno-maybe-uninitialized>)
  foreach(source IN LISTS sources)
    cmake_path(ABSOLUTE_PATH source BASE_DIRECTORY ${base})
    file(STRINGS ${source} stands_alone REGEX "foreach_target\\.h|DOCTEST_CONFIG_IMPLEMENT|^int main\\(")
    if(NOT stands_alone)
      cmake_path(GET source PARENT_PATH folder)
      cmake_path(RELATIVE_PATH folder BASE_DIRECTORY ${PROJECT_SOURCE_DIR})
      if(target MATCHES "^omlite_(compiler|tools)$")
        string(REGEX REPLACE "/.*" "" folder ${folder})
        string(REGEX REPLACE "^(base|backend|models)$" compiler folder ${folder})
      endif()
      string(MAKE_C_IDENTIFIER ${folder} group)
      set_source_files_properties(${source} TARGET_DIRECTORY ${target} PROPERTIES UNITY_GROUP ${group})
    endif()
  endforeach()
endfunction()

# Sets OMLITE_<name>_INCLUDE_DIR for a library that is used as headers alone. Those suit any CPU, so a cross build may
# take the host's, but sees only `entry` of the folder that they are in. `version` is the least that serves, and
# `is_new_enough` says so in the library's macros.
function(omlite_find_headers name header entry version is_new_enough)
  set(variable OMLITE_${name}_INCLUDE_DIR)
  find_path(${variable} ${header} CMAKE_FIND_ROOT_PATH_BOTH REQUIRED)
  if(CMAKE_CROSSCOMPILING)
    file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/borrowed)
    file(CREATE_LINK ${${variable}}/${entry} ${PROJECT_BINARY_DIR}/borrowed/${entry} SYMBOLIC)
    set(${variable} ${PROJECT_BINARY_DIR}/borrowed)
    set(${variable} ${${variable}} PARENT_SCOPE)
  endif()
  set(CMAKE_TRY_COMPILE_TARGET_TYPE STATIC_LIBRARY)
  try_compile(serves SOURCE_FROM_CONTENT version.cc "#include <${header}>\nstatic_assert(${is_new_enough});\n"
    CMAKE_FLAGS -DINCLUDE_DIRECTORIES=${${variable}} COMPILE_DEFINITIONS -w -DHWY_COMPILE_ONLY_SCALAR CXX_STANDARD 20
    OUTPUT_VARIABLE log NO_CACHE)
  if(NOT serves)
    message(FATAL_ERROR "omlite needs ${header} of version ${version} or later, which that in ${${variable}} is not. "
      "Install one, or set ${variable} to its folder.\n${log}")
  endif()
endfunction()

function(omlite_glob variable)
  list(TRANSFORM ARGN PREPEND ${PROJECT_SOURCE_DIR}/)
  file(GLOB_RECURSE files CONFIGURE_DEPENDS ${ARGN})
  set(${variable} ${files} PARENT_SCOPE)
endfunction()

# Files in the runtime's folders that only conversion needs. They may throw and use fmt.
omlite_glob(OMLITE_OFFLINE_SOURCES
  base/dim.cc
  base/dim_text.cc
  base/error.cc
  base/json.cc
  base/layout.cc
  base/polynomial.cc
  base/tensor.cc
  base/value_type.cc
  backend/aicore/cycle_model.cc
  backend/aicore/instruction_cost.cc
  backend/aicore/memory_model.cc
  backend/isa/assembler.cc
  backend/isa/encoder.cc
  backend/profiles/profile_file.cc
  models/atomic_file.cc
  models/unpack.cc
  models/writer.cc)
