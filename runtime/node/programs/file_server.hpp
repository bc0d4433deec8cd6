// The service from which other hosts read the files of the drivers that run here: their libraries,
// their Python modules and their runs' metrics. It is a separate service because it blocks on disk
// I/O.
#pragma once

#include "runtime/link/links.hpp"
#include "runtime/node/programs/file_cache.hpp"

namespace rlrun::node {

class FileServer final : link::Handler {
 public:
  explicit FileServer(link::Io& io) : io_(io) { io_.accept(link::Target::files, *this); }

 private:
  void on_message(LinkId link, wire::Reader message) override;
  void on_closed(LinkId /*link*/, const Failure& /*why*/) override {}

  link::Io& io_;
  FileSums sums_;
};

}  // namespace rlrun::node
