#include "rl/torch/model/packing.hpp"

#include <ATen/ops/tensor.h>

#include <unordered_map>

namespace rlrun::rl {

at::Tensor tensor_on(at::Device device, const Indices& indices) {
  return at::tensor(indices, at::kLong).to(device);
}

Packing::Packing(const std::vector<Tokens>& rows, at::Device device) {
  std::int64_t width = 0;
  for (const Tokens& row : rows) width = std::max(width, std::ssize(row));
  std::unordered_map<std::uint64_t, std::int64_t> children;
  Indices own_tokens, own_positions, own_places, table;
  for (const Tokens& row : rows) {
    Indices& path = nodes.emplace_back();
    const std::size_t known = own_tokens.size();
    for (const std::int32_t token : row) {
      const std::uint64_t parent = path.empty() ? 0 : path.back() + 1;
      const auto [child, is_new] =
          children.emplace(parent << 32U | static_cast<std::uint32_t>(token), own_tokens.size());
      if (is_new) {
        own_tokens.push_back(token);
        own_positions.push_back(std::ssize(path));
        own_places.push_back(std::ssize(table) + std::ssize(path));
      }
      path.push_back(child->second);
    }
    if (own_tokens.size() == known) continue;
    table.insert(table.end(), path.begin(), path.end());
    table.resize(table.size() + width - path.size());
  }
  tokens = tensor_on(device, own_tokens);
  positions = tensor_on(device, own_positions);
  padded = tensor_on(device, table).view({-1, width});
  places = tensor_on(device, own_places);
}

}  // namespace rlrun::rl
