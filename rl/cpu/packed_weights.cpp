#include "rl/cpu/packed_weights.hpp"

#include <rlrun/errors.hpp>

#include <bit>
#include <cstring>

namespace rlrun::rl::cpu {
namespace {

/// Copies `count` numbers from the index `first` on, in the type that they are stored in.
void read_numbers(const FlatWeights& flat, std::int64_t first, std::int64_t count, void* to) {
  const std::int64_t size = flat.bf16 ? 2 : 4;
  std::span out(static_cast<std::byte*>(to), count * size);
  std::size_t skipped = first * size;
  for (auto piece = flat.pieces.begin(); !out.empty(); ++piece) {
    if (skipped < piece->size()) {
      const std::size_t bytes = std::min(out.size(), piece->size() - skipped);
      std::memcpy(out.data(), piece->data() + skipped, bytes);
      out = out.subspan(bytes);
    }
    skipped -= std::min(skipped, piece->size());
  }
}

/// Writes the two bf16 numbers of a word in fp32, as floats or as their bits.
template <class Out>
void widen_word(Word word, Out* out) {
  out[0] = std::bit_cast<Out>(word << 16U);
  out[1] = std::bit_cast<Out>(word & 0xFFFF0000U);
}

}  // namespace

PackedWeights::PackedWeights(const LlamaShape& shape, bool is_bf16, const Kernels& kernels)
    : bf16(is_bf16),
      head_stride(round_up(shape.head_size, kLanes)),
      shape_(shape),
      kernels_(kernels) {
  memory_ = Pages(lay_out());
  lay_out();
}

Word* PackedWeights::take_words(std::int64_t count) {
  const std::int64_t first = std::exchange(words_taken_, words_taken_ + round_up(count, kLanes));
  return memory_.as() == nullptr ? nullptr : memory_.as<Word>() + first;
}

PackedMatrix PackedWeights::take_matrix(std::int64_t columns, std::int64_t depth, bool has_bias) {
  PackedMatrix matrix{.depth = round_up(bf16 ? (depth + 1) / 2 : depth, kLanes),
                      .columns = round_up(columns, kStripColumns)};
  matrix.words = take_words(matrix.columns * matrix.depth);
  if (has_bias) matrix.bias = reinterpret_cast<float*>(take_words(matrix.columns));
  return matrix;
}

float* PackedWeights::place_vector(std::int64_t count, float* to) {
  if (to != nullptr) pieces_.push_back({numbers_placed_, 1, count, to});
  numbers_placed_ += count;
  return to;
}

void PackedWeights::place_columns(const PackedMatrix& to, std::int64_t first, std::int64_t count,
                                  std::int64_t depth) {
  for (std::int64_t done = 0; to.words != nullptr && done < count; done += kLanes) {
    pieces_.push_back({numbers_placed_ + done * depth, std::min(kLanes, count - done), depth,
                       nullptr, to.words + (first + done) * to.depth, to.depth});
  }
  numbers_placed_ += count * depth;
}

void PackedWeights::place_heads(const PackedMatrix& to, std::int64_t first_head,
                                std::int64_t heads) {
  for (std::int64_t own = first_head; own < first_head + heads; ++own)
    place_columns(to, own * head_stride, shape_.head_size, shape_.hidden_size);
  for (std::int64_t own = first_head; to.bias != nullptr && own < first_head + heads; ++own)
    place_vector(shape_.head_size, to.bias + own * head_stride);
}

std::int64_t PackedWeights::lay_out() {
  const std::int64_t hidden = shape_.hidden_size;
  const std::int64_t inner = shape_.intermediate_size;
  const std::int64_t queries = shape_.heads * shape_.head_size;
  const auto vector = [&](std::int64_t count) {
    return place_vector(count, reinterpret_cast<float*>(take_words(count)));
  };
  const auto matrix = [&](std::int64_t columns, std::int64_t depth, bool has_bias = false) {
    const PackedMatrix own = take_matrix(columns, depth, has_bias);
    place_columns(own, 0, columns, depth);
    if (has_bias) place_vector(columns, own.bias);
    return own;
  };
  words_taken_ = numbers_placed_ = 0;
  embedding_ = matrix(shape_.vocabulary_size, hidden);
  layers.assign(shape_.layers, {});
  for (Layer& layer : layers) {
    layer.attention_norm = vector(hidden);
    layer.qkv =
        take_matrix((shape_.heads + 2 * shape_.kv_heads) * head_stride, hidden, shape_.qkv_bias);
    place_heads(layer.qkv, 0, shape_.heads);
    place_heads(layer.qkv, shape_.heads, shape_.kv_heads);
    place_heads(layer.qkv, shape_.heads + shape_.kv_heads, shape_.kv_heads);
    layer.output = matrix(hidden, queries, shape_.output_bias);
    if (shape_.qk_norm) layer.query_norm = vector(shape_.head_size);
    if (shape_.qk_norm) layer.key_norm = vector(shape_.head_size);
    layer.mlp_norm = vector(hidden);
    layer.gate_up = take_matrix(2 * round_up(inner, kLanes), hidden);
    place_columns(layer.gate_up, 0, inner, hidden);
    place_columns(layer.gate_up, round_up(inner, kLanes), inner, hidden);
    layer.down = matrix(hidden, inner);
  }
  norm = vector(hidden);
  head = shape_.tied_embeddings ? embedding_ : matrix(shape_.vocabulary_size, hidden);
  return words_taken_ * 4;
}

void PackedWeights::load(const FlatWeights& flat, ThreadTeam& team) {
  std::int64_t bytes = 0;
  for (const auto& piece : flat.pieces) bytes += std::ssize(piece);
  if (bytes == 0) throw Error("there are no weights; a role needs its assets from a Run");
  if (bytes != numbers_placed_ * (flat.bf16 ? 2 : 4))
    throw Error("these weights are for a model of another size");
  const std::int64_t deepest = std::ranges::max(pieces_, {}, &Piece::depth).depth;
  const std::int64_t scratch_words = (kLanes + 1) * round_up(deepest, 2 * kLanes);
  const Pages scratch(team.size() * scratch_words * 4);
  team.for_each(std::ssize(pieces_), [&](std::int64_t index, std::int64_t member) {
    copy(pieces_[index], flat, scratch.as<Word>() + member * scratch_words);
  });
}

void PackedWeights::copy(const Piece& piece, const FlatWeights& flat, Word* scratch) const {
  const std::int64_t stride = round_up(piece.depth, 2 * kLanes);
  const bool narrows = bf16 && piece.vector == nullptr;
  std::fill_n(scratch, (kLanes + 1) * stride, 0);
  Word* const unconverted = scratch + kLanes * stride;
  for (std::int64_t column = 0; column < piece.columns; ++column) {
    Word* const own = scratch + column * stride;
    read_numbers(flat, piece.first + column * piece.depth, piece.depth,
                 narrows == flat.bf16 ? own : unconverted);
    if (narrows && !flat.bf16) {
      kernels_.narrow(reinterpret_cast<const float*>(unconverted), stride,
                      reinterpret_cast<std::uint16_t*>(own));
    }
    for (std::int64_t word = 0; flat.bf16 && !narrows && word < stride / 2; ++word)
      widen_word(unconverted[word], own + 2 * word);
  }
  if (piece.vector != nullptr) {
    std::memcpy(piece.vector, scratch, piece.depth * sizeof(float));
    return;
  }
  for (std::int64_t word = 0; word < piece.panel_depth; ++word) {
#pragma GCC unroll 16
    for (std::int64_t column = 0; column < kLanes; ++column)
      piece.panel[word * kLanes + column] = scratch[column * stride + word];
  }
}

void PackedWeights::embed(std::int32_t token, float* out) const {
  const Word* words =
      embedding_.words + token / kLanes * kLanes * embedding_.depth + token % kLanes;
  for (std::int64_t word = 0; word < embedding_.depth; ++word) {
    if (bf16) {
      widen_word(words[word * kLanes], out + 2 * word);
    } else {
      out[word] = std::bit_cast<float>(words[word * kLanes]);
    }
  }
}

}  // namespace rlrun::rl::cpu
