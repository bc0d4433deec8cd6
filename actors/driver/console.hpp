// The console prints the output and the events of a driver's actors. It runs on its own thread, so
// a slow terminal or disk blocks only the actors that produce output.
#pragma once

#include <rlrun/session.hpp>

#include <condition_variable>
#include <deque>
#include <thread>
#include <vector>

#include "actors/core/process.hpp"

namespace rlrun::detail {

class Console {
 public:
  explicit Console(Process& process);
  /// Prints the messages that are still queued, and then stops the thread.
  ~Console();

  void on_event(std::function<void(const Event&)> listener);
  void log_to(const std::filesystem::path& folder);
  /// Writes a line to the cluster's log under the driver's name. It is not printed on the terminal.
  void log_own(std::string_view text);

 private:
  void run();
  void show(wire::Output::Reader output);
  void show(const Event& event);
  void log(const std::string& actor, std::string_view text);

  Process& process_;
  std::mutex mutex_;
  std::condition_variable wake_;
  std::deque<wire::Kept<wire::Message>> queue_;
  bool ending_ = false;
  std::vector<std::function<void(const Event&)>> listeners_;
  std::filesystem::path folder_;
  std::jthread thread_;
};

}  // namespace rlrun::detail
