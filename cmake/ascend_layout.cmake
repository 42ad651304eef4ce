# Run while installing: makes the prefix look like a CANN toolkit, with relative links, so that applications'
# build files find what they expect. It is given the libraries' names and the prefix's own folders.

cmake_path(ABSOLUTE_PATH CMAKE_INSTALL_PREFIX OUTPUT_VARIABLE prefix)
# The system's own prefix has no room for these names, and its lib64 is taken.
set(toolkit ${prefix})
if(prefix MATCHES "^/usr/?$")
  set(toolkit /usr/lib/omlite)
endif()
set(root $ENV{DESTDIR}${toolkit})
file(INSTALL ${CMAKE_CURRENT_LIST_DIR}/set_env.sh DESTINATION ${toolkit})
file(INSTALL ${CMAKE_CURRENT_LIST_DIR}/../ascend/python/acl DESTINATION ${toolkit}/python/site-packages
  PATTERN __pycache__ EXCLUDE)

function(omlite_link name target)
  cmake_path(ABSOLUTE_PATH target BASE_DIRECTORY ${prefix})
  cmake_path(GET name PARENT_PATH folder)
  file(RELATIVE_PATH relative ${toolkit}/${folder} ${target})
  file(MAKE_DIRECTORY ${root}/${folder})
  if(IS_SYMLINK ${root}/${name} OR NOT EXISTS ${root}/${name})
    file(CREATE_LINK ${relative} ${root}/${name} SYMBOLIC)
    list(APPEND CMAKE_INSTALL_MANIFEST_FILES ${toolkit}/${name})
    set(CMAKE_INSTALL_MANIFEST_FILES ${CMAKE_INSTALL_MANIFEST_FILES} PARENT_SCOPE)
  endif()
endfunction()

foreach(folder runtime/lib64 runtime/lib64/stub)
  foreach(library ${omlite_libraries})
    omlite_link(${folder}/lib${library}.so ${omlite_libdir}/lib${library}.so)
  endforeach()
  # A toolkit has these parts of libascendcl as libraries of their own.
  foreach(library acl_rt acl_mdl msprofiler)
    omlite_link(${folder}/lib${library}.so ${omlite_libdir}/libascendcl.so)
  endforeach()
endforeach()
omlite_link(runtime/include ${omlite_includedir})
omlite_link(include ${omlite_includedir})
# Both processors, since a build file may name that of its board.
foreach(name acllib fwkacllib aarch64-linux x86_64-linux)
  omlite_link(${name} ${toolkit}/runtime)
endforeach()
omlite_link(pyACL/python ${toolkit}/python)
omlite_link(lib64 ${toolkit}/runtime/lib64)
omlite_link(atc/bin/atc ${omlite_bindir}/atc-lite)
