#include "runtime/link/chunks.hpp"

#include "base/text.hpp"

namespace rlrun::link {

void send_chunk(Links& links, LinkId link, TransferId transfer, std::size_t offset,
                std::span<const std::byte> bytes) {
  wire::FrameBuilder frame;
  auto chunk = frame.root().initChunk();
  chunk.setTransfer(raw(transfer));
  chunk.setOffset(offset);
  // A Cap'n Proto segment consists of whole 8-byte words, so a last chunk of any other size cannot
  // be sent in place and must be copied.
  if (bytes.size() % sizeof(capnp::word) != 0) {
    chunk.setBytes(wire::data(text_of(bytes)));
    return links.send_frame(link, frame.finish());
  }
  chunk.adoptBytes(frame.refer_to(bytes));
  links.send_parts(link, frame.finish_before(bytes), bytes);
}

}  // namespace rlrun::link
