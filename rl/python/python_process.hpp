// Runs the Python helper, python/rlrun/_formats, whose code is embedded in this library.
#pragma once

#include <boost/json/value.hpp>

#include <mutex>

#include "base/clock.hpp"
#include "base/process/child.hpp"

namespace rlrun::rl {

/// The time limit for a call that may download a model or a dataset.
inline constexpr Duration kDownloadLimit = std::chrono::hours(24);

/// A Python child process that runs the functions in python/rlrun/_formats. The process starts at
/// the first call, and is restarted if it has died. This class is thread-safe.
class PythonProcess {
 public:
  /// A call of one Python function, with keyword arguments.
  struct Call {
    /// The function's name: MODULE.FUNCTION in `_formats`, or PACKAGE.MODULE.FUNCTION in
    /// `_PACKAGE`.
    std::string function;
    boost::json::object arguments;
    /// The call's time limit. If the call takes longer, the Python process is considered hung.
    Duration limit = std::chrono::minutes(30);
  };

  /// `first` is an optional setup call, which runs each time the Python process starts or restarts.
  explicit PythonProcess(std::optional<Call> first = {}) : first_(std::move(first)) {}

  /// Returns the function's result. If the function raises, throws an `Error` with its message.
  boost::json::value call(const Call& call);

 private:
  void start();
  /// Sends one call and returns its result, or nothing if the process has died.
  std::optional<boost::json::value> ask(const Call& call);

  std::optional<Call> first_;
  std::mutex mutex_;
  Fd socket_;
  std::optional<Child> process_;
};

}  // namespace rlrun::rl
