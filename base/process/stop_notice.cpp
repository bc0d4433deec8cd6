#include "base/process/stop_notice.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <filesystem>
#include <tuple>

namespace rlrun {
namespace {

constexpr const char* kNoticeVariable = "RLRUN_STOP_NOTICE";

Fd open_launchers_flags() {
  const std::string path = variable(kNoticeVariable).value_or("");
  // Check what the path names: the launcher may have ended, or may be on another host.
  std::error_code absent;
  if (!std::filesystem::read_symlink(path, absent).string().starts_with("/memfd:rlrun-stop"))
    return {};
  return Fd(open(path.c_str(), O_RDWR | O_CLOEXEC));
}

}  // namespace

void StopNotice::show_to(Environment& environment) const {
  environment[kNoticeVariable] = flags_.path();
}

const StopNotice& StopNotice::inherited() {
  static const StopNotice notice(open_launchers_flags());
  return notice;
}

void StopNotice::raise(Flag flag) const {
  std::ignore = pwrite(flags_.get(), "\1", 1, static_cast<off_t>(flag));
}

bool StopNotice::has(Flag flag) const {
  char byte = 0;
  return pread(flags_.get(), &byte, 1, static_cast<off_t>(flag)) == 1 && byte == 1;
}

}  // namespace rlrun
