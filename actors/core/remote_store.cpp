#include "actors/core/remote_store.hpp"

#include "base/text.hpp"

namespace rlrun::detail {
namespace {

constexpr std::size_t kUploadBytes = std::size_t{1} << 20U;

}  // namespace

void upload(Process& process, ObjectId object, std::span<const std::byte> bytes) {
  for (std::size_t offset = 0; offset < bytes.size(); offset += kUploadBytes) {
    process.ask(process.store, [&](wire::Builder message) {
      auto chunk = message.initPutBytes();
      chunk.setTransfer(raw(object));
      chunk.setOffset(offset);
      chunk.setBytes(wire::data(text_of(bytes).substr(offset, kUploadBytes)));
    });
  }
}

bool download(Process& process, ObjectId object, std::span<std::byte> into, TimePoint deadline) {
  for (std::size_t offset = 0; offset < into.size();) {
    if (steady_now() >= deadline) return false;
    const auto answer = process.ask(process.store, [&](wire::Builder message) {
      message.initGetBytes().setObject(raw(object));
      message.getGetBytes().setOffset(offset);
    });
    const std::string_view bytes =
        wire::view(answer->getFileBytes()).substr(0, into.size() - offset);
    copy_bytes(bytes_of(bytes), into.subspan(offset));
    offset += bytes.size();
  }
  return true;
}

}  // namespace rlrun::detail
