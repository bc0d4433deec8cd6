#include "actors/driver/local_cluster.hpp"

#include <rlrun/errors.hpp>

#include <fmt/format.h>
#include <unistd.h>

#include <array>

#include "actors/core/installation.hpp"

namespace rlrun::detail {
namespace {

constexpr std::chrono::seconds kEndLimit{10};

std::string find_rlrun() {
  if (const auto named = variable("RLRUN_BIN")) return *named;
  const std::string beside = library_folder() / RLRUN_LIB_TO_BIN / "rlrun";
  return access(beside.c_str(), X_OK) == 0 ? beside : "rlrun";
}

Child start_launcher(const Pipe& lifeline, const Pipe& answer) {
  try {
    return Child::spawn(
        {.arguments = {find_rlrun(), "host-for", std::to_string(getpid())},
         .descriptors = {{STDIN_FILENO, lifeline.read.get()}, {STDOUT_FILENO, answer.write.get()}},
         .own_session = true});
  } catch (const Error& error) {
    throw Error(fmt::format("{}; put rlrun on the PATH, or name it in RLRUN_BIN", error.what()));
  }
}

}  // namespace

LocalCluster::LocalCluster() : launcher_(start_launcher(lifeline_, answer_)) {
  answer_.write.reset();
  std::array<char, 256> line{};
  // One read is enough: the `rlrun` child process writes the cluster's name in a single write.
  const ssize_t count = TEMP_FAILURE_RETRY(read(answer_.read.get(), line.data(), line.size()));
  if (count <= 0) {
    throw Error(
        fmt::format("cannot start a cluster: {} {}", find_rlrun(), launcher_.wait().describe()));
  }
  name_.assign(line.data(), count - 1);
}

LocalCluster::~LocalCluster() {
  // Tell the `rlrun` child process to end the cluster by writing a byte to its stdin. Closing the
  // pipe would not be enough, since a fork of this process may keep it open.
  if (write(lifeline_.write.get(), "\n", 1) == 1) launcher_.wait_for(kEndLimit);
}

}  // namespace rlrun::detail
