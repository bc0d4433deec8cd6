#include "rl/torch/model/buckets.hpp"

#include <ATen/ops/empty.h>
#include <ATen/ops/from_blob.h>

#include "rl/model/array_files.hpp"

namespace rlrun::rl {
namespace {

std::int64_t per_bucket(at::ScalarType type) {
  return static_cast<std::int64_t>(kBucketBytes / c10::elementSize(type));
}

}  // namespace

at::Tensor view_of(const Buffer& buffer, at::ScalarType type) {
  const PrivateView view = buffer.private_view();
  const auto count = static_cast<std::int64_t>(view.bytes().size() / c10::elementSize(type));
  return at::from_blob(
      view.bytes().data(), {count}, [view](void* /*data*/) {}, at::TensorOptions(type));
}

Ref<Buffer> to_buffer(const at::Tensor& array) {
  MutableBuffer buffer = allocate(array.nbytes());
  at::from_blob(buffer.bytes().data(), {array.numel()}, at::TensorOptions(array.scalar_type()))
      .copy_(array.detach());
  return std::move(buffer).seal();
}

Buckets to_buckets(const at::Tensor& array) {
  const std::int64_t size = per_bucket(array.scalar_type());
  Buckets buckets;
  for (std::int64_t first = 0; first < array.numel(); first += size) {
    buckets.push_back(to_buffer(array.slice(0, first, first + size)));
  }
  return buckets;
}

void read_buckets(const Buckets& buckets, at::ScalarType type, std::int64_t first,
                  const at::Tensor& into) {
  for (std::int64_t done = 0; done < into.numel();) {
    const auto [index, offset] = std::div(first + done, per_bucket(type));
    const at::Tensor piece =
        index < std::ssize(buckets)
            ? view_of(buckets[index].get(), type).slice(0, offset, offset + into.numel() - done)
            : into.slice(0, 0, 0);
    if (piece.numel() == 0) throw Error("these weights are for a smaller model");
    into.narrow(0, done, piece.numel()).copy_(piece);
    done += piece.numel();
  }
}

at::Tensor load_array(const Buckets& buckets, at::ScalarType type, std::int64_t count,
                      const at::TensorOptions& options) {
  if (buckets.empty()) throw Error("there are no weights; a role needs its assets from a Run");
  const at::Tensor last = view_of(buckets.back().get(), type);
  if ((std::ssize(buckets) - 1) * per_bucket(type) + last.numel() != count) {
    throw Error("these weights are for a model of another size");
  }
  if (buckets.size() == 1) return last.to(options);
  at::Tensor array = at::empty({count}, options);
  read_buckets(buckets, type, 0, array);
  return array;
}

}  // namespace rlrun::rl
