# librlrun_cuda.so, from the CUDA and NCCL packages that a CUDA build of torch brings along. It has no
# kernels, so it needs no nvcc.

set(beside_torch ${torch}/../nvidia)
set(cuda_hints ${beside_torch}/cu13 ${beside_torch}/cuda_runtime ${beside_torch}/nccl ENV CUDA_HOME
  /usr/local/cuda)
find_path(RLRUN_CUDA_INCLUDE cuda_runtime_api.h HINTS ${cuda_hints} PATH_SUFFIXES include)
find_path(RLRUN_NCCL_INCLUDE nccl.h HINTS ${cuda_hints} PATH_SUFFIXES include)
# The runtime's package lacks these few macros. Triton, which torch depends on, has them.
find_path(RLRUN_CUDA_CRT_INCLUDE crt/host_config.h
  HINTS ${RLRUN_CUDA_INCLUDE} ${torch}/../triton/backends/nvidia ${cuda_hints} PATH_SUFFIXES include)
find_library(RLRUN_CUDART NAMES libcudart.so.13 libcudart.so.12 NAMES_PER_DIR HINTS ${cuda_hints}
  PATH_SUFFIXES lib lib64)
find_library(RLRUN_NCCL libnccl.so.2 HINTS ${cuda_hints} PATH_SUFFIXES lib lib64)

if(NOT (EXISTS ${torch}/lib/libtorch_cuda.so AND RLRUN_CUDA_INCLUDE AND RLRUN_NCCL_INCLUDE
        AND RLRUN_CUDA_CRT_INCLUDE AND RLRUN_CUDART AND RLRUN_NCCL))
  if(RLRUN_REQUIRE_CUDA)
    message(FATAL_ERROR "RLRUN_REQUIRE_CUDA is set, but ${torch} comes without CUDA or NCCL.")
  endif()
  message(STATUS "No CUDA and NCCL beside ${torch}: roles cannot use GPUs")
  return()
endif()

string(REGEX MATCH "[0-9]+$" cuda_major ${RLRUN_CUDART})
set_property(SOURCE runtime/node/diagnostics/host_checks.cpp APPEND PROPERTY
  COMPILE_DEFINITIONS RLRUN_TORCH_CUDA=${cuda_major})

add_library(rlrun_cuda MODULE rl/gpu/cuda/cuda_gpu.cpp rl/gpu/cuda/nccl_communicator.cpp)
target_include_directories(rlrun_cuda PRIVATE ${PROJECT_BINARY_DIR}/views/rlrun_rl_gpu base/include)
target_include_directories(rlrun_cuda SYSTEM PRIVATE
  ${RLRUN_CUDA_INCLUDE} ${RLRUN_NCCL_INCLUDE} ${RLRUN_CUDA_CRT_INCLUDE})
# nccl.h includes the headers of the small float types, and uses nothing of them. They need CCCL,
# which torch does not bring, so their guards are set.
target_compile_definitions(rlrun_cuda PRIVATE __CUDA_FP16_H__ __CUDA_BF16_H__ __CUDA_FP8_H__)
# Nothing here calls libtorch_cuda. Loading it is what gives LibTorch its CUDA kernels.
target_link_libraries(rlrun_cuda PRIVATE ${RLRUN_CUDART} ${RLRUN_NCCL}
  -Wl,--push-state,--no-as-needed ${torch}/lib/libtorch_cuda.so -Wl,--pop-state)
target_link_options(rlrun_cuda PRIVATE LINKER:--no-undefined)
if(NOT SKBUILD)
  set_target_properties(rlrun_cuda PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON)
endif()
add_dependencies(rlrun_lib_rl rlrun_cuda)
install(TARGETS rlrun_cuda DESTINATION ${CMAKE_INSTALL_LIBDIR})
