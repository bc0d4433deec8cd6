include(CMakeFindDependencyMacro)
include(${CMAKE_CURRENT_LIST_DIR}/rlrunTargets.cmake)
get_target_property(rlrun_headers rlrun::rlrun INTERFACE_INCLUDE_DIRECTORIES)
list(GET rlrun_headers 0 rlrun_headers)

# The codec for aggregates uses Boost.PFR, which is headers only. The tarball has them.
if(NOT EXISTS "${rlrun_headers}/boost/pfr.hpp")
  find_dependency(Boost 1.81 CONFIG)
  set_property(TARGET rlrun::rlrun APPEND PROPERTY INTERFACE_LINK_LIBRARIES Boost::headers)
endif()

if(NOT TARGET rlrun::rl OR TARGET rlrun::libtorch)
  return()
endif()

include(${CMAKE_CURRENT_LIST_DIR}/rlrunTorchFolder.cmake OPTIONAL)
if(NOT EXISTS "${rlrun_torch}/lib/libtorch_cpu.so")
  execute_process(COMMAND ${rlrun_headers}/../bin/rlrun-find-torch
    OUTPUT_VARIABLE rlrun_torch ERROR_VARIABLE rlrun_advice OUTPUT_STRIP_TRAILING_WHITESPACE)
endif()
if(rlrun_torch)
  add_library(rlrun::libtorch INTERFACE IMPORTED)
  # The program itself must load them, since a package's librlrun_torch does not know where they are.
  set(rlrun_torch_libraries -Wl,--push-state,--no-as-needed
    "${rlrun_torch}/lib/libtorch_cpu.so" "${rlrun_torch}/lib/libc10.so" -Wl,--pop-state)
  set_target_properties(rlrun::libtorch PROPERTIES
    INTERFACE_INCLUDE_DIRECTORIES "${rlrun_torch}/include;${rlrun_torch}/include/torch/csrc/api/include"
    INTERFACE_LINK_LIBRARIES "${rlrun_torch_libraries}")
  # A program without tensors links no LibTorch. It gets the folder into its RUNPATH, where
  # librlrun_rl looks when a role needs LibTorch.
  set_property(TARGET rlrun::rl APPEND PROPERTY INTERFACE_LINK_DIRECTORIES "${rlrun_torch}/lib")
else()
  message(STATUS "rlrun::torch cannot be linked, and rlrun::rl cannot train: ${rlrun_advice}")
endif()
# Without LibTorch, only a program that links rlrun::torch fails.
set_property(TARGET rlrun::torch APPEND PROPERTY INTERFACE_LINK_LIBRARIES rlrun::libtorch)
