// libFuzzer's entry for the decoder that DECODE names. scripts/stress runs it.
#include <cstdint>
#include <cstdlib>
#include <fstream>

#include "fuzz/decoders.hpp"

// NOLINTBEGIN(readability-identifier-naming, concurrency-mt-unsafe)
extern "C" int LLVMFuzzerInitialize(int* /*argc*/, char*** /*argv*/) {
  if (const char* file = std::getenv("WRITE_EXAMPLE_TO"))
    std::ofstream(file) << rlrun::test::EXAMPLE();
  return 0;
}

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  rlrun::test::DECODE({reinterpret_cast<const char*>(data), size});
  return 0;
}
// NOLINTEND(readability-identifier-naming, concurrency-mt-unsafe)
