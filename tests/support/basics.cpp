#include "support/basics.hpp"

#include <fmt/format.h>

#include <cstdlib>
#include <fstream>
#include <thread>

#include "base/fd.hpp"
#include "base/files.hpp"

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

Scratch::Scratch() : path_(make_temporary_folder("test")) {}

Scratch::~Scratch() {
  std::error_code ignored;
  std::filesystem::remove_all(path_, ignored);
}

std::string Scratch::write(const std::string& name, std::string_view content) const {
  make_folders((path_ / name).parent_path());
  replace_file(path_ / name, content);
  return path_ / name;
}

std::size_t memory_figure(int pid, const std::string& name) {
  return std::stoul(status_field(pid, name)) * kKiB;
}

int parent_of(int pid) {
  const std::string status = read_file(fmt::format("/proc/{}/status", pid));
  return std::stoi(status.substr(status.find("PPid:") + std::string_view("PPid:").size()));
}

bool is_running(int pid) {
  const std::string state = status_field(pid, "State");
  return !state.empty() && state != "Z";
}

}  // namespace rlrun::test
