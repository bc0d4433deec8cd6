// Delta updates. A small step of the optimizer leaves most bf16 weights as they were.
//
// A bucket's changes are a list of entries. Each has the number of unchanged weights since the last
// entry, in LEB128, and then the two bytes of the new weight.
#pragma once

#include <rlrun/rl/weights.hpp>

namespace rlrun::rl {

/// Returns the changes between two arrays of bf16 numbers of the same size, or nothing if they
/// would take more than `limit` bytes.
std::optional<std::string> encode_changes(std::span<const std::byte> from,
                                          std::span<const std::byte> to, std::size_t limit);
/// Applies changes in place. Returns false if they do not fit the array.
bool apply_changes(std::span<const std::byte> changes, std::span<std::byte> array);

/// Returns the delta from `old` to `fresh`, unless the whole weights are the faster way: where they
/// are not bf16, or where the changes take more than a quarter of their bytes.
std::optional<WeightsDelta> delta_between(const Weights& old, const Weights& fresh);
/// Returns the buckets that `delta` makes of `old`, in this node's store. If a checksum differs,
/// it returns nothing.
std::optional<Buckets> patched(const Buckets& old, const WeightsDelta& delta);

}  // namespace rlrun::rl
