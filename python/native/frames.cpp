#include "python/native/frames.hpp"

#include <unistd.h>

#include <future>

#include "base/os/files.hpp"
#include "base/process/signals.hpp"
#include "base/text.hpp"

namespace rlrun::python {
namespace {

constexpr std::chrono::seconds kWaitForGil{1};

}  // namespace

FrameReader::FrameReader(nb::object format) : format_(std::move(format)) {
  nb::module_::import_("faulthandler").attr("register")(signal_, dump_file_.get(), true);
}

void FrameReader::read(std::function<void(const std::string&)> done) {
  const auto formatted = std::make_shared<std::promise<std::string>>();
  start_quiet_thread("rlrun-frames", [this, formatted] {
    const nb::gil_scoped_acquire gil;
    try {
      formatted->set_value(string_of(nb::cast<nb::bytes>(format_())));
    } catch (const std::exception& error) {
      formatted->set_value(error.what());
    }
  }).detach();
  start_quiet_thread("rlrun-frames", [this, formatted, done = std::move(done)] {
    std::future<std::string> text = formatted->get_future();
    done(text.wait_for(kWaitForGil) == std::future_status::ready ? text.get() : dump());
  }).detach();
}

std::string FrameReader::dump() {
  const std::lock_guard guard(dumping_);
  std::ignore = ftruncate(dump_file_.get(), 0);
  lseek(dump_file_.get(), 0, SEEK_SET);
  sigset_t only;
  sigemptyset(&only);
  sigaddset(&only, signal_);
  pthread_sigmask(SIG_UNBLOCK, &only, nullptr);
  pthread_kill(pthread_self(), signal_);
  std::string text = "  Python, in which a thread does not give up the GIL\n";
  for (const std::string& line : split(read_file(dump_file_.path()), '\n')) {
    if (!line.empty()) text += "    " + line + "\n";
  }
  return text;
}

}  // namespace rlrun::python
