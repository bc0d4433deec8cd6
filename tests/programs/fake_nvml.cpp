// The few functions of NVML that rlrun calls. Of three GPUs, the first may not be opened.
#include <cstdio>
#include <cstdlib>
#include <string>

// NOLINTBEGIN(readability-identifier-naming)
extern "C" {

int nvmlInit_v2() { return 0; }
int nvmlShutdown() { return 0; }

int nvmlSystemGetCudaDriverVersion_v2(int* version) {
  const char* given = std::getenv("FAKE_CUDA_VERSION");  // NOLINT(concurrency-mt-unsafe)
  *version = given != nullptr ? std::stoi(given) : 13000;
  return 0;
}

int nvmlDeviceGetCount_v2(unsigned* count) {
  *count = 3;
  return 0;
}

int nvmlDeviceGetHandleByIndex_v2(unsigned index, void** /*device*/) {
  constexpr int kNoPermission = 4;
  return index == 0 ? kNoPermission : 0;
}

int nvmlDeviceGetName(void* /*device*/, char* name, unsigned size) {
  std::snprintf(name, size, "Fake GPU");
  return 0;
}
}
// NOLINTEND(readability-identifier-naming)
