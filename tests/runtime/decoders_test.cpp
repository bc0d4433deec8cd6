// The decoders on what libFuzzer has found, which is kept in tests/fuzz/found.
#include "fuzz/decoders.hpp"

#include "base/os/files.hpp"
#include "support/basics.hpp"

namespace rlrun::test {
namespace {

TEST(Decoders, TheExamplesAreAcceptedWholeAndNotInPart) {
  const std::string frames = example_frames();
  const std::string value = example_value();
  EXPECT_EQ(decode_frames(frames), 6);
  EXPECT_TRUE(decode_value(value));
  for (std::size_t size = 0; size < frames.size(); ++size)
    EXPECT_LT(decode_frames(frames.substr(0, size)), 6);
  for (std::size_t size = 0; size < value.size(); ++size)
    EXPECT_FALSE(decode_value(value.substr(0, size)));
}

TEST(Decoders, WhatTheFuzzerFoundIsRefused) {
  int count = 0;
  for (const auto& file : std::filesystem::directory_iterator(SOURCE_DIR "/tests/fuzz/found")) {
    const std::string bytes = read_file(file.path());
    const bool is_value = file.path().filename().string().starts_with("value");
    EXPECT_FALSE(is_value ? decode_value(bytes) : decode_frames(bytes) > 0) << file;
    ++count;
  }
  EXPECT_GT(count, 0);
}

}  // namespace
}  // namespace rlrun::test
