#include "rl/weight_sync/delta.hpp"

#include <rlrun/cluster.hpp>

#define XXH_INLINE_ALL
#include <xxhash.h>

#include <cstring>

#include "base/parallel.hpp"
#include "base/text.hpp"

namespace rlrun::rl {
namespace {

constexpr std::size_t kWeightBytes = 2;
constexpr unsigned kMoreFollows = 0x80;

std::uint64_t checksum_of(std::span<const std::byte> bytes) {
  return XXH3_64bits(bytes.data(), bytes.size());
}

}  // namespace

std::optional<std::string> encode_changes(std::span<const std::byte> from,
                                          std::span<const std::byte> to, std::size_t limit) {
  constexpr std::size_t kStride = 8;
  std::string changes;
  for (std::size_t at = 0, end_of_last = 0; at < to.size(); at += kWeightBytes) {
    while (at + kStride < to.size() && std::memcmp(&from[at], &to[at], kStride) == 0) at += kStride;
    if (std::memcmp(&from[at], &to[at], kWeightBytes) == 0) continue;
    std::size_t gap = (at - end_of_last) / kWeightBytes;
    for (; gap >= kMoreFollows; gap /= kMoreFollows)
      changes += static_cast<char>(gap | kMoreFollows);
    changes += static_cast<char>(gap);
    changes += static_cast<char>(to[at]);
    changes += static_cast<char>(to[at + 1]);
    end_of_last = at + kWeightBytes;
    if (changes.size() > limit) return std::nullopt;
  }
  return changes;
}

bool apply_changes(std::span<const std::byte> changes, std::span<std::byte> array) {
  for (std::size_t read = 0; read < changes.size(); read += kWeightBytes) {
    std::size_t gap = 0;
    for (std::size_t unit = 1; read < changes.size(); unit *= kMoreFollows) {
      const auto byte = std::to_integer<unsigned>(changes[read++]);
      gap += byte % kMoreFollows * unit;
      if (byte < kMoreFollows) break;
    }
    if (read + kWeightBytes > changes.size() || gap >= array.size() / kWeightBytes) return false;
    std::memcpy(&array[gap * kWeightBytes], &changes[read], kWeightBytes);
    array = array.subspan((gap + 1) * kWeightBytes);
  }
  return true;
}

std::optional<WeightsDelta> delta_between(const Weights& old, const Weights& fresh) {
  if (!old.bf16 || !fresh.bf16 || old.lineage != fresh.lineage) return std::nullopt;
  const std::vector<Buffer> buckets = get(fresh.buckets);
  std::size_t whole = 0;
  for (const Buffer& bucket : buckets) whole += bucket.bytes().size();
  WeightsDelta delta{old.version, self().node.id};
  std::size_t bytes = 0;
  for (std::size_t index = 0; const Buffer& bucket : buckets) {
    const auto changes =
        encode_changes(old.buckets.at(index++).get().bytes(), bucket.bytes(), whole / 4 - bytes);
    if (!changes) return std::nullopt;
    bytes += changes->size();
    delta.changes.push_back(put_bytes(bytes_of(*changes)));
    delta.checksums.push_back(checksum_of(bucket.bytes()));
  }
  delta.share = static_cast<double>(bytes) / static_cast<double>(whole);
  return delta;
}

std::optional<Buckets> patched(const Buckets& old, const WeightsDelta& delta) {
  if (old.size() != delta.changes.size()) return std::nullopt;
  Buckets buckets;
  for (const Buffer& changes : get(delta.changes)) {
    const Buffer before = old[buckets.size()].get();
    MutableBuffer after = allocate(before.bytes().size());
    copy_in_parallel(before.bytes(), after.bytes());
    if (!apply_changes(changes.bytes(), after.bytes()) ||
        checksum_of(after.bytes()) != delta.checksums.at(buckets.size()))
      return std::nullopt;
    buckets.push_back(std::move(after).seal());
  }
  return buckets;
}

}  // namespace rlrun::rl
