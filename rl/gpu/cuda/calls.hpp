// Helpers that the source files in rl/gpu/cuda share.
#pragma once

#include <rlrun/errors.hpp>

#include <cuda_runtime_api.h>

#include <cstring>

#include "rl/gpu/gpu.hpp"

namespace rlrun::rl::cuda {

inline void check(cudaError_t result, const char* what) {
  if (result == cudaSuccess) return;
  // Clear the error, or LibTorch would take it for a failure of its next kernel.
  cudaGetLastError();
  throw Error(std::string("CUDA cannot ") + what + ": " + cudaGetErrorString(result));
}

/// Returns the bytes of a plain struct, such as an IPC handle or an NCCL id, to send as a string.
template <class Plain>
std::string packed(const Plain& plain) {
  return {reinterpret_cast<const char*>(&plain), sizeof plain};
}

template <class Plain>
Plain unpacked(const std::string& text) {
  Plain plain{};
  if (text.size() != sizeof plain) throw Error("a peer has another version of CUDA or NCCL");
  std::memcpy(&plain, text.data(), sizeof plain);
  return plain;
}

int version_of_nccl();
std::string new_nccl_id();
std::unique_ptr<Communicator> join_nccl(const std::string& id, int rank, int size, Duration limit);

}  // namespace rlrun::rl::cuda
