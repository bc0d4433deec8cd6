#pragma once

#include <csignal>

#include "base/os/fd.hpp"
#include "python/native/bindings.hpp"

namespace rlrun::python {

/// Reads this process's Python frames for `rlrun stack`. It asks Python code, which also knows the
/// asyncio tasks. If a thread does not give up the GIL, it has `faulthandler` dump the threads.
class FrameReader {
 public:
  /// Registers the signal with `faulthandler`. `format` returns the frames as text.
  explicit FrameReader(nb::object format);

  /// Passes `done` the text, on another thread.
  void read(std::function<void(const std::string&)> done);

 private:
  std::string dump();

  nb::object format_;
  int signal_ = SIGRTMAX - 1;
  std::mutex dumping_;
  Fd dump_file_ = make_memory_file("rlrun-frames");
};

}  // namespace rlrun::python
