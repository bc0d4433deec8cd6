# LibTorch, from the `torch` package that scripts/find-torch finds. Torch's own CMake package is not
# used, since that of a CUDA wheel demands the CUDA toolkit.

set(RLRUN_TORCH_DIR "" CACHE PATH "The folder with LibTorch's include/ and lib/; empty to search")
set(torch ${RLRUN_TORCH_DIR})
if(NOT torch)
  execute_process(COMMAND ${PROJECT_SOURCE_DIR}/scripts/find-torch
    OUTPUT_VARIABLE torch OUTPUT_STRIP_TRAILING_WHITESPACE)
endif()
if(NOT EXISTS "${torch}/lib/libtorch_cpu.so")
  message(FATAL_ERROR "No LibTorch from 2.7 on was found. Run scripts/setup, set RLRUN_TORCH_DIR, "
                      "or build the core alone with `cmake --preset core`.")
endif()

# Exported as rlrun::torch, for programs that pass tensors.
add_library(rlrun_libtorch INTERFACE)
add_library(rlrun::torch ALIAS rlrun_libtorch)
set_target_properties(rlrun_libtorch PROPERTIES EXPORT_NAME torch)
target_include_directories(rlrun_libtorch SYSTEM INTERFACE
  ${torch}/include ${torch}/include/torch/csrc/api/include)
target_link_libraries(rlrun_libtorch INTERFACE ${torch}/lib/libtorch_cpu.so ${torch}/lib/libc10.so)
install(TARGETS rlrun_libtorch EXPORT rlrun)
