#include "support/basics.hpp"

#include <fmt/format.h>

#include <fstream>
#include <thread>

#include "base/os/files.hpp"

namespace rlrun::test {
namespace {

std::string status_field(int pid, const std::string& name) {
  std::ifstream status(fmt::format("/proc/{}/status", pid));
  std::string word;
  while (status >> word && word != name + ":") {
  }
  return status >> word ? word : "";
}

}  // namespace

bool eventually(const std::function<bool()>& holds, Duration limit) {
  const TimePoint deadline = deadline_after(limit);
  for (Duration pause = 1ms; !holds(); pause = std::min<Duration>(2 * pause, 50ms)) {
    if (steady_now() > deadline) return false;
    std::this_thread::sleep_for(pause);
  }
  return true;
}

std::string Scratch::write(const std::string& name, std::string_view content) const {
  make_folders((path() / name).parent_path());
  replace_file(path() / name, content);
  return path() / name;
}

std::size_t memory_figure(int pid, const std::string& name) {
  return std::stoul(status_field(pid, name)) * kKiB;
}

int parent_of(int pid) { return std::stoi(status_field(pid, "PPid")); }

bool is_running(int pid) {
  const std::string state = status_field(pid, "State");
  return !state.empty() && state != "Z";
}

}  // namespace rlrun::test
