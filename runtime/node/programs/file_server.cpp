#include "runtime/node/programs/file_server.hpp"

#include <sys/stat.h>

#include "base/os/files.hpp"

namespace rlrun::node {
namespace {

constexpr std::size_t kFilePartBytes = std::size_t{2} << 20U;

/// Lists the regular files and folders in `folder`, through symlinks. A missing folder is empty.
void list_folder(wire::Builder reply, const std::filesystem::path& folder) {
  std::vector<std::pair<std::string, struct stat>> entries;
  for (const std::filesystem::path& path : files_matching(folder, "[!.]*")) {
    struct stat about{};
    if (stat(path.c_str(), &about) == 0 && (S_ISREG(about.st_mode) || S_ISDIR(about.st_mode))) {
      entries.emplace_back(path.filename(), about);
    }
  }
  auto list = reply.initFiles(entries.size());
  for (unsigned index = 0; const auto& [name, about] : entries) {
    auto file = list[index++];
    file.setPath(wire::text(name));
    file.setSize(about.st_size);
    file.setModified(about.st_mtim.tv_sec);
    file.setModifiedFraction(about.st_mtim.tv_nsec);
    file.setIsFolder(S_ISDIR(about.st_mode));
  }
}

}  // namespace

void FileServer::on_message(LinkId link, wire::Reader message) {
  const link::ReplyTo asker{link, message.getRequest()};
  try {
    asker.answer(io_, [&](wire::Builder reply) {
      if (message.isListFolder()) return list_folder(reply, wire::read(message.getListFolder()));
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
