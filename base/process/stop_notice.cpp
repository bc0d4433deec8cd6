#include "base/process/stop_notice.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <filesystem>
#include <tuple>

namespace rlrun {
namespace {

constexpr const char* kNoticeVariable = "RLRUN_STOP_NOTICE";
constexpr const char* kBellVariable = "RLRUN_STOP_BELL";

Fd open_launchers_flags() {
  const std::string path = variable(kNoticeVariable).value_or("");
  // The launcher signals a stop through an in-memory file (memfd), and `path` is that file's /proc
  // link. Verify the link's target first: the launcher may have exited, or may be on another host.
  std::error_code absent;
  if (!std::filesystem::read_symlink(path, absent).string().starts_with("/memfd:rlrun-stop"))
    return {};
  return Fd(open(path.c_str(), O_RDWR | O_CLOEXEC));
}

}  // namespace

StopNotice::StopNotice(Fd flags) : flags_(std::move(flags)), bell_{} {
  // Open the pipe for writing too. Otherwise the launcher's exit would make it readable (end of
  // file), which would look like a request to stop.
  if (flags_)
    bell_.read = Fd(open(variable(kBellVariable).value_or("").c_str(), O_RDWR | O_CLOEXEC));
}

void StopNotice::show_to(Environment& environment) const {
  environment[kBellVariable] = bell_.read.path();
  environment[kNoticeVariable] = flags_.path();
}

const StopNotice& StopNotice::inherited() {
  static const StopNotice notice(open_launchers_flags());
  return notice;
}

void StopNotice::raise(Flag flag) const {
  const bool rings = flag == Flag::posted && !has(flag);
  std::ignore = pwrite(flags_.get(), "\1", 1, static_cast<off_t>(flag));
  if (rings) std::ignore = write(bell_.write.get(), "\1", 1);
}

bool StopNotice::has(Flag flag) const {
  char byte = 0;
  return pread(flags_.get(), &byte, 1, static_cast<off_t>(flag)) == 1 && byte == 1;
}

}  // namespace rlrun
