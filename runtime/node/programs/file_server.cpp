#include "runtime/node/programs/file_server.hpp"

#include "base/os/files.hpp"

namespace rlrun::node {
namespace {

constexpr std::size_t kFilePartBytes = std::size_t{2} << 20U;

}  // namespace

void FileServer::on_message(LinkId link, wire::Reader message) {
  const link::ReplyTo asker{link, message.getRequest()};
  try {
    asker.answer(io_, [&](wire::Builder reply) {
      if (message.isReadFile()) {
        const auto part = message.getReadFile();
        return reply.setFileBytes(
            wire::data(read_part(wire::read(part.getPath()), part.getOffset(), kFilePartBytes)));
      }
      const std::filesystem::path path = wire::read(message.getDescribeFile());
      reply.initFile().setSha256(wire::text(sums_.of(path)));
      reply.getFile().setSize(std::filesystem::file_size(path));
    });
  } catch (const std::exception& error) {
    asker.fail(io_, {.text = error.what()});
  }
}

}  // namespace rlrun::node
