// Matrix products in vector registers. Each result is one chain of multiply-adds along the depth,
// so it does not depend on the size of the tile that has it.
#pragma once

#include "rl/cpu/isa/vectors.hpp"

namespace rlrun::rl::cpu {

/// Adds the product of two fp32 words to a sum.
template <class Isa>
struct Fp32Step : Vectors<Isa> {
  static auto add(typename Isa::Floats sum, typename Isa::Words row, typename Isa::Words column) {
    return Isa::fma(Fp32Step::floats_of(row), Fp32Step::floats_of(column), sum);
  }
};

/// Adds the two products of two pairs of bf16 numbers to a sum, on a CPU that has only fp32.
template <class Isa>
struct WideningStep : Vectors<Isa> {
  static auto add(typename Isa::Floats sum, typename Isa::Words row, typename Isa::Words column) {
    constexpr Word kHigh = 0xFFFF0000;
    sum = Fp32Step<Isa>::add(sum, row << 16, column << 16);
    return Fp32Step<Isa>::add(sum, row & kHigh, column & kHigh);
  }
};

/// A product in tiles of up to `MaxRows` rows and `Columns` vectors.
template <class Step, int MaxRows, int Columns>
struct TiledProduct {
  using Floats = typename Step::Floats;
  using Words = typename Step::Words;
  static constexpr std::int64_t kWidth = Step::kWidth;
  static constexpr std::int64_t kTileColumns = Columns * kWidth;

  /// Where a tile reads and writes. It also prefetches from `ahead`, `pace` bytes for each word.
  struct Place {
    const Word* rows;
    const Word* columns;
    float* out;
    const char* ahead;
    std::int64_t pace;
  };

  template <int Rows>
  static void tile(const Product& product, Place place) {
    const std::int64_t depth = product.depth;
    std::array<std::array<Floats, Columns>, Rows> sums{};
    for (std::int64_t word = 0; word < depth; ++word, place.ahead += place.pace) {
      __builtin_prefetch(place.ahead, 0, 2);
      std::array<Words, Columns> columns;  // NOLINT(*-member-init)
#pragma GCC unroll 8
      for (std::int64_t column = 0; column < Columns; ++column) {
        const std::int64_t first = column * kWidth;
        columns[column] = Step::template load<Words>(
            place.columns + (first / kLanes * depth + word) * kLanes + first % kLanes);
      }
#pragma GCC unroll 8
      for (std::int64_t row = 0; row < Rows; ++row) {
        const Words factor = Words{} + place.rows[row * depth + word];
#pragma GCC unroll 8
        for (std::int64_t column = 0; column < Columns; ++column)
          sums[row][column] = Step::add(sums[row][column], factor, columns[column]);
      }
    }
#pragma GCC unroll 8
    for (std::int64_t row = 0; row < Rows; ++row) {
#pragma GCC unroll 8
      for (std::int64_t column = 0; column < Columns; ++column)
        Step::store(place.out + row * product.out_stride + column * kWidth, sums[row][column]);
    }
  }

  template <int Rows = MaxRows>
  static void tile_of(std::int64_t rows, const Product& product, const Place& place) {
    if (rows >= Rows) return tile<Rows>(product, place);
    if constexpr (Rows > 1) tile_of<Rows - 1>(rows, product, place);
  }

  static void multiply(const Product& product) {
    constexpr std::int64_t kCacheLine = 64;
    const std::int64_t depth = product.depth;
    // While the tiles work on some columns, they prefetch the next ones, each its share.
    const std::int64_t tiles = (product.row_count + MaxRows - 1) / MaxRows;
    const std::int64_t even_pace = (kTileColumns * 4 + tiles - 1) / tiles;
    const std::int64_t pace = even_pace < kCacheLine ? even_pace : kCacheLine;
    for (std::int64_t first = 0; first < product.strip_count * kStripColumns;
         first += kTileColumns) {
      const Word* columns = product.strips + first * depth;
      const char* ahead = reinterpret_cast<const char*>(columns + kTileColumns * depth);
      for (std::int64_t row = 0; row < product.row_count; row += MaxRows, ahead += pace * depth) {
        float* out = product.out + row * product.out_stride + first;
        tile_of(product.row_count - row, product,
                {product.rows + row * depth, columns, out, ahead, pace});
      }
    }
  }
};

}  // namespace rlrun::rl::cpu
