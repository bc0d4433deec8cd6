// A library for LD_PRELOAD that makes one GPU pass for several, so that real NCCL can run on it.
//
// tests/gpu/run lists the GPU under several prefixes of its UUID, and each worker gets one of them.
// NCCL takes each prefix for another host, and connects them by sockets on loopback.
#include <dlfcn.h>

#include <cstring>

namespace {

template <class Function>
Function* original(const char* name) {
  return reinterpret_cast<Function*>(dlsym(RTLD_NEXT, name));
}

/// cudaDeviceProp begins with a name of this size, and then has the UUID.
constexpr std::size_t kNameBytes = 256;

}  // namespace

// NOLINTBEGIN(readability-identifier-naming, concurrency-mt-unsafe): the names are libc's and
// CUDA's
extern "C" char* getenv(const char* name) noexcept {
  const bool is_host = std::strcmp(name, "NCCL_HOSTID") == 0;
  return original<char*(const char*)>("getenv")(is_host ? "CUDA_VISIBLE_DEVICES" : name);
}

extern "C" int cudaGetDeviceProperties(char* properties, int device) {
  // The CUDA runtime is loaded later, and privately, so RTLD_NEXT would not find it.
  void* runtime = dlopen("libcudart.so.13", RTLD_NOW);
  const auto query = reinterpret_cast<int (*)(char*, int)>(dlsym(runtime, __func__));
  const int status = query(properties, device);
  properties[kNameBytes] = static_cast<char>(std::strlen(getenv("CUDA_VISIBLE_DEVICES")));
  return status;
}
// NOLINTEND(readability-identifier-naming, concurrency-mt-unsafe)
