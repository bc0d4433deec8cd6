// The bf16 product in AMX's tiles, which have 16 rows of 16 words. Tiles 0 to 3 hold sums, 4 and 5
// the rows, and 6 and 7 the columns. A row's results do not depend on the tile's other rows.
#include <immintrin.h>

#include <array>

#include "rl/cpu/kernels.hpp"

namespace rlrun::rl::cpu {
namespace {

constexpr std::int64_t kTileRowBytes = kLanes * sizeof(Word);

/// The operand of `ldtilecfg`.
struct alignas(64) TileConfig {
  std::uint8_t palette = 1;
  std::array<std::uint8_t, 15> reserved{};
  std::array<std::uint16_t, 16> row_bytes{64, 64, 64, 64, 64, 64, 64, 64};
  std::array<std::uint8_t, 16> rows{16, 16, 16, 16, 16, 16, 16, 16};
};
constexpr TileConfig kTiles;

/// Prefetches an array, a few cache lines at a time.
struct Prefetcher {
  void advance() {
    for (const char* end = next + lines * kTileRowBytes; next < end; next += kTileRowBytes)
      __builtin_prefetch(next, 0, 2);
  }

  const char* next;
  std::int64_t lines;
};

/// Multiplies 32 rows, or 16 unless `IsTall`, with two panels.
template <bool IsTall>
void multiply_tiles(const Product& product, const Word* rows, const Word* panels, float* out,
                    Prefetcher& ahead) {
  const std::int64_t depth = product.depth;
  const std::int64_t row_bytes = depth * 4;
  const std::int64_t out_bytes = product.out_stride * 4;
  _tile_zero(0);
  _tile_zero(1);
  _tile_zero(2);
  _tile_zero(3);
  for (std::int64_t word = 0; word < depth; word += kLanes) {
    _tile_loadd(4, rows + word, row_bytes);
    _tile_loadd(6, panels + word * kLanes, kTileRowBytes);
    _tile_dpbf16ps(0, 4, 6);
    _tile_loadd(7, panels + (depth + word) * kLanes, kTileRowBytes);
    _tile_dpbf16ps(1, 4, 7);
    if constexpr (IsTall) {
      _tile_loadd(5, rows + kLanes * depth + word, row_bytes);
      _tile_dpbf16ps(2, 5, 6);
      _tile_dpbf16ps(3, 5, 7);
    }
    ahead.advance();
  }
  _tile_stored(0, out, out_bytes);
  _tile_stored(1, out + kLanes, out_bytes);
  if constexpr (IsTall) {
    _tile_stored(2, out + kLanes * product.out_stride, out_bytes);
    _tile_stored(3, out + kLanes * product.out_stride + kLanes, out_bytes);
  }
}

}  // namespace

void multiply_by_amx(const Product& product) {
  constexpr std::int64_t kSide = 2 * kLanes;
  const std::int64_t depth = product.depth;
  const std::int64_t tiles = (product.row_count + kSide - 1) / kSide;
  _tile_loadconfig(&kTiles);
  for (std::int64_t first = 0; first < product.strip_count * kStripColumns; first += kSide) {
    const Word* panels = product.strips + first * depth;
    Prefetcher ahead{reinterpret_cast<const char*>(panels + kSide * depth),
                     (kSide + tiles - 1) / tiles};
    for (std::int64_t row = 0; row < product.row_count; row += kSide) {
      const auto multiply =
          product.row_count - row > kLanes ? multiply_tiles<true> : multiply_tiles<false>;
      multiply(product, product.rows + row * depth, panels,
               product.out + row * product.out_stride + first, ahead);
    }
  }
  _tile_release();
}

}  // namespace rlrun::rl::cpu
