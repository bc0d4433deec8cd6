#include <rlrun/buffer.hpp>
#include <rlrun/tensor.hpp>

#include <ATen/ops/from_blob.h>

namespace rlrun {

void Codec<at::Tensor>::write(Writer& to, const at::Tensor& tensor) {
  to.write(tensor.defined());
  if (!tensor.defined()) return;
  if (tensor.layout() != at::kStrided || tensor.is_quantized() || tensor.is_nested()) {
    throw Error(
        "only dense tensors can travel; pass the parts of a sparse, quantized or nested one");
  }
  const at::Tensor plain = tensor.detach().cpu().resolve_conj().resolve_neg().contiguous();
  to.write(plain.scalar_type());
  to.write(plain.sizes().vec());
  to.write_as_buffer({static_cast<const std::byte*>(plain.const_data_ptr()), plain.nbytes()});
}

at::Tensor Codec<at::Tensor>::read(Reader& from) {
  const auto parts = from.read<Encoded>();
  if (!parts) return {};
  // Use a copy-on-write view: Torch has no read-only tensors, and data in the object store must
  // stay immutable (guarantee O1).
  const PrivateView view = parts->data.private_view();
  at::Tensor tensor = at::from_blob(
      view.bytes().data(), parts->sizes, [view](void* /*data*/) {}, at::TensorOptions(parts->type));
  if (tensor.nbytes() != view.bytes().size()) throw Error("a tensor's sizes do not fit its data");
  return tensor;
}

}  // namespace rlrun
