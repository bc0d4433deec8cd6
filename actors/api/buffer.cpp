#include <rlrun/buffer.hpp>

#include "actors/core/access.hpp"
#include "actors/core/store_client.hpp"
#include "base/text.hpp"

namespace rlrun {

// A buffer is encoded as a ref to its raw bytes, so that it stays a separate object in the store.
void Codec<Buffer>::write(Writer& to, const Buffer& buffer) {
  to.write_ref(buffer.content_ ? buffer.content_ : std::make_shared<refs::Future>(refs::Value{}));
}

Buffer Codec<Buffer>::read(Reader& from) {
  Buffer buffer;
  buffer.content_ = from.read_ref();
  const refs::Value& content = buffer.content_->value();
  buffer.bytes_ = bytes_of(content.bytes);
  if (content.object) {
    const auto view = detail::view_of(content.object, detail::Access::deadline_of(from));
    buffer.bytes_ = view->mapping.bytes();
    buffer.view_ = view;
  }
  return buffer;
}

PrivateView Buffer::private_view() const {
  PrivateView result;
  if (view_) {
    const auto& pin = std::static_pointer_cast<const detail::View>(view_)->pin;
    const auto view = std::make_shared<detail::View>(
        detail::View{pin, pin->map(objectstore::Mapping::Access::copy_on_write)});
    result.bytes_ = view->mapping.bytes();
    result.owner_ = view;
  } else {
    const auto copy = std::make_shared<std::vector<std::byte>>(bytes_.begin(), bytes_.end());
    result.bytes_ = *copy;
    result.owner_ = copy;
  }
  return result;
}

MutableBuffer::MutableBuffer(std::size_t size)
    : unsealed_(std::make_unique<detail::UnsealedObject>(size)) {
  // Map it now, since several threads may call `bytes`.
  std::ignore = unsealed_->bytes();
}
MutableBuffer::MutableBuffer(MutableBuffer&&) noexcept = default;
MutableBuffer& MutableBuffer::operator=(MutableBuffer&&) noexcept = default;
MutableBuffer::~MutableBuffer() = default;

std::span<std::byte> MutableBuffer::bytes() {
  return unsealed_ ? unsealed_->bytes() : std::span<std::byte>{};
}

Ref<Buffer> MutableBuffer::seal() && {
  if (!unsealed_) throw Error("this MutableBuffer was sealed already, or was moved from");
  const auto unsealed = std::move(unsealed_);
  Writer encoded;
  encoded.write_ref(std::make_shared<refs::Future>(std::move(*unsealed).seal()));
  return Ref<Buffer>(detail::put(std::move(encoded)));
}

MutableBuffer allocate(std::size_t size) { return MutableBuffer(size); }

Ref<Buffer> put_bytes(std::span<const std::byte> bytes) {
  Writer encoded;
  encoded.write_as_buffer(bytes);
  return Ref<Buffer>(detail::put(std::move(encoded)));
}

}  // namespace rlrun
