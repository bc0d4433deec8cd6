#include "base/stop_notice.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <filesystem>
#include <tuple>

namespace rlrun {
namespace {

constexpr const char* kNoticeVariable = "RLRUN_STOP_NOTICE";

/// Each is one byte of the file.
enum class Flag { posted, listening, heard };

void raise_flag(const Fd& flags, Flag flag) {
  std::ignore = pwrite(flags.get(), "\1", 1, static_cast<off_t>(flag));
}

bool is_raised(const Fd& flags, Flag flag) {
  char byte = 0;
  return pread(flags.get(), &byte, 1, static_cast<off_t>(flag)) == 1 && byte == 1;
}

Fd listen_to_launcher() {
  const std::string path = variable(kNoticeVariable).value_or("");
  // The variable may have outlived its launcher, or been carried to another host.
  std::error_code absent;
  if (!std::filesystem::read_symlink(path, absent).string().starts_with("/memfd:rlrun-stop"))
    return {};
  Fd flags(open(path.c_str(), O_RDWR | O_CLOEXEC));
  raise_flag(flags, Flag::listening);
  return flags;
}

}  // namespace

void StopNotice::show_to(Environment& environment) const {
  environment[kNoticeVariable] = flags_.path();
}

void StopNotice::post() const { raise_flag(flags_, Flag::posted); }
bool StopNotice::has_listener() const { return is_raised(flags_, Flag::listening); }
bool StopNotice::was_heard() const { return is_raised(flags_, Flag::heard); }

bool StopNotice::is_posted() {
  static const Fd flags = listen_to_launcher();
  if (!flags || !is_raised(flags, Flag::posted)) return false;
  raise_flag(flags, Flag::heard);
  return true;
}

}  // namespace rlrun
