#include "runtime/node/file_server.hpp"

#include <fcntl.h>
#include <unistd.h>

#include "base/fd.hpp"

namespace rlrun::node {
namespace {

constexpr std::size_t kFilePartBytes = std::size_t{2} << 20U;

std::string read_part(wire::FilePart::Reader part) {
  const std::string what = "cannot read " + wire::read(part.getPath());
  const Fd file(check(open(part.getPath().cStr(), O_RDONLY | O_CLOEXEC), what));
  std::string bytes(kFilePartBytes, '\0');
  bytes.resize(check(
      pread(file.get(), bytes.data(), bytes.size(), static_cast<off_t>(part.getOffset())), what));
  return bytes;
}

}  // namespace

void FileServer::on_message(LinkId link, wire::Reader message) {
  const link::ReplyTo asker{link, message.getRequest()};
  try {
    asker.answer(io_, [&](wire::Builder reply) {
      if (message.isReadFile())
        return reply.setFileBytes(wire::data(read_part(message.getReadFile())));
      const std::filesystem::path path = wire::read(message.getDescribeFile());
      reply.initFile().setSha256(wire::text(sums_.of(path)));
      reply.getFile().setSize(std::filesystem::file_size(path));
    });
  } catch (const std::exception& error) {
    asker.fail(io_, {.text = error.what()});
  }
}

}  // namespace rlrun::node
