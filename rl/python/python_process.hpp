// A Python process that runs rl/python/helper, which is built into this library.
#pragma once

#include <boost/json/value.hpp>

#include <mutex>

#include "base/clock.hpp"
#include "base/process/child.hpp"

namespace rlrun::rl {

/// For a call that may download a model or a dataset.
inline constexpr Duration kDownloadLimit = std::chrono::hours(24);

/// It starts at the first call, and again if it has died. Any thread may call.
class PythonProcess {
 public:
  struct Call {
    std::string function;  ///< MODULE.FUNCTION
    boost::json::object arguments;
    Duration limit = std::chrono::minutes(30);  ///< For a helper that hangs.
  };

  /// Each process gets `first` before any other call.
  explicit PythonProcess(std::optional<Call> first = {}) : first_(std::move(first)) {}

  /// Throws the function's own message.
  boost::json::value call(const Call& call);

 private:
  void start();
  /// Nothing if the process is gone.
  std::optional<boost::json::value> ask(const Call& call);

  std::optional<Call> first_;
  std::mutex mutex_;
  Fd socket_;
  std::optional<Child> process_;
};

}  // namespace rlrun::rl
