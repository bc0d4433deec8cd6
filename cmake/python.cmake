# The Python package. Its module uses the stable ABI, so one build serves every Python from 3.10 on.

if(NOT SKBUILD AND NOT Python_EXECUTABLE)
  # Prefer the environment of `scripts/setup python`.
  execute_process(COMMAND bash -c "source scripts/common.sh && echo -n \"$cache\""
    WORKING_DIRECTORY ${PROJECT_SOURCE_DIR} OUTPUT_VARIABLE cache)
  if(EXISTS ${cache}/python/bin/python)
    set(Python_EXECUTABLE ${cache}/python/bin/python)
  endif()
endif()
find_package(Python 3.10 QUIET COMPONENTS Interpreter Development.Module)
if(Python_FOUND)
  execute_process(COMMAND ${Python_EXECUTABLE} -m nanobind --cmake_dir
    OUTPUT_VARIABLE nanobind_ROOT OUTPUT_STRIP_TRAILING_WHITESPACE ERROR_QUIET)
  find_package(nanobind 3.1 CONFIG QUIET)
endif()
if(NOT nanobind_FOUND)
  if(SKBUILD)
    message(FATAL_ERROR "The Python package needs nanobind 3.1, and Python's headers.")
  endif()
  message(STATUS "The Python package is left out; `scripts/setup python` installs what it needs.")
  return()
endif()

file(GLOB sources CONFIGURE_DEPENDS python/native/*.cpp)
nanobind_add_module(rlrun_python BACKEND_MODULE nanobind_backend NB_DOMAIN rlrun NB_SUPPRESS_WARNINGS
  NOMINSIZE ${sources})
set(view ${PROJECT_BINARY_DIR}/views/rlrun_python)
file(MAKE_DIRECTORY ${view}/python)
file(CREATE_LINK ${PROJECT_SOURCE_DIR}/python/native ${view}/python/native SYMBOLIC)
# It calls the parts of librlrun in that library, and so must not link their archives.
target_include_directories(rlrun_python PRIVATE ${view}
  $<TARGET_PROPERTY:rlrun_actors_driver,INTERFACE_INCLUDE_DIRECTORIES>)
target_link_libraries(rlrun_python PRIVATE rlrun::rlrun fmt::fmt PkgConfig::capnp)
add_dependencies(rlrun_python rlrun)

# The package is beside librlrun, where the Python actors of a C++ driver find it. In a wheel, the
# installation is inside the package instead.
set(package ${CMAKE_INSTALL_LIBDIR}/rlrun/python/rlrun)
set_target_properties(rlrun_python PROPERTIES
  OUTPUT_NAME _native LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/${package}
  UNITY_BUILD ${RLRUN_UNITY} UNITY_BUILD_BATCH_SIZE 0 INSTALL_RPATH $ORIGIN/../../..)
file(GLOB entries CONFIGURE_DEPENDS RELATIVE ${PROJECT_SOURCE_DIR}/python/rlrun python/rlrun/*)
list(REMOVE_ITEM entries __pycache__)
file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/${package})
foreach(entry IN LISTS entries)
  file(CREATE_LINK ${PROJECT_SOURCE_DIR}/python/rlrun/${entry}
    ${PROJECT_BINARY_DIR}/${package}/${entry} SYMBOLIC)
endforeach()

if(SKBUILD)
  set_target_properties(rlrun_python PROPERTIES INSTALL_RPATH $ORIGIN/prefix/${CMAKE_INSTALL_LIBDIR})
  install(TARGETS rlrun_python DESTINATION ${SKBUILD_PLATLIB_DIR}/rlrun)
else()
  install(TARGETS rlrun_python DESTINATION ${package})
  install(DIRECTORY python/rlrun/ DESTINATION ${package} PATTERN __pycache__ EXCLUDE)
endif()
