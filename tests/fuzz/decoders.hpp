// Each decoder, fed arbitrary bytes. It may refuse them with an exception, and nothing worse.
#pragma once

#include <string>
#include <string_view>

namespace rlrun::test {

/// What arrives on a link. Returns how many whole frames were read before any refusal.
std::size_t decode_frames(std::string_view bytes);
/// A value of a type that uses every codec. Returns whether it was accepted; it must then come out
/// the same when it is written and read again.
bool decode_value(std::string_view bytes);

/// Valid input for each, from which a fuzzer can start.
std::string example_frames();
std::string example_value();

}  // namespace rlrun::test
