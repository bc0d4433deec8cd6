#include "runtime/link/chunks.hpp"

#include "base/text.hpp"

namespace rlrun::link {

void send_chunk(Links& links, LinkId link, TransferId transfer, std::size_t offset,
                std::span<const std::byte> bytes) {
  wire::FrameBuilder frame;
  auto chunk = frame.root().initChunk();
  chunk.setTransfer(raw(transfer));
  chunk.setOffset(offset);
  // Sending the bytes without a copy makes them a Cap'n Proto segment, which must consist of whole
  // 8-byte words. So an object's last chunk is copied if its size is not a multiple of 8.
  if (bytes.size() % sizeof(capnp::word) != 0) {
    chunk.setBytes(wire::data(text_of(bytes)));
    return links.send_frame(link, frame.finish());
  }
  chunk.adoptBytes(frame.refer_to(bytes));
  links.send_parts(link, frame.finish_before(bytes), bytes);
}

}  // namespace rlrun::link
