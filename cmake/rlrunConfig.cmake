include(CMakeFindDependencyMacro)
include(${CMAKE_CURRENT_LIST_DIR}/rlrunTargets.cmake)
get_target_property(rlrun_headers rlrun::rlrun INTERFACE_INCLUDE_DIRECTORIES)
list(GET rlrun_headers 0 rlrun_headers)

# The codec for aggregates uses Boost.PFR, which is headers only. The tarball has them.
if(NOT EXISTS "${rlrun_headers}/boost/pfr.hpp")
  find_dependency(Boost 1.81 CONFIG)
  set_property(TARGET rlrun::rlrun APPEND PROPERTY INTERFACE_LINK_LIBRARIES Boost::headers)
endif()

if(NOT TARGET rlrun::rl OR TARGET rlrun::torch)
  return()
endif()

include(${CMAKE_CURRENT_LIST_DIR}/rlrunTorchFolder.cmake OPTIONAL)
if(NOT EXISTS "${rlrun_torch}/lib/libtorch_cpu.so")
  execute_process(COMMAND ${rlrun_headers}/../bin/rlrun-find-torch
    OUTPUT_VARIABLE rlrun_torch ERROR_VARIABLE rlrun_advice OUTPUT_STRIP_TRAILING_WHITESPACE)
endif()
if(rlrun_torch)
  add_library(rlrun::torch INTERFACE IMPORTED)
  set(rlrun_torch_libraries "${rlrun_torch}/lib/libtorch_cpu.so" "${rlrun_torch}/lib/libc10.so")
  set_target_properties(rlrun::torch PROPERTIES
    INTERFACE_INCLUDE_DIRECTORIES "${rlrun_torch}/include;${rlrun_torch}/include/torch/csrc/api/include"
    INTERFACE_LINK_LIBRARIES "${rlrun_torch_libraries}")
  # The program itself must load them, since a package's librlrun_rl does not know where they are.
  set_property(TARGET rlrun::rl APPEND PROPERTY INTERFACE_LINK_LIBRARIES
    -Wl,--push-state,--no-as-needed ${rlrun_torch_libraries} -Wl,--pop-state)
else()
  message(STATUS "rlrun::rl cannot be used: ${rlrun_advice}")
  # Only a program that links it then fails.
  set_property(TARGET rlrun::rl APPEND PROPERTY INTERFACE_LINK_LIBRARIES rlrun::torch)
endif()
