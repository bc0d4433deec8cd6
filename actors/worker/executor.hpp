#pragma once

#include "runtime/refs/future.hpp"
#include "runtime/wire/convert.hpp"

namespace rlrun::detail {

/// The part of a worker that runs the user's code. There is one for C++ and one for Python, and
/// nothing else in a worker knows of a language.
class Executor {
 public:
  virtual ~Executor() = default;

  /// `construct`, `save` and `restore` run without the event loop's lock, and propagate any
  /// exception from the user's code.
  virtual void construct(std::uint64_t constructor, const refs::Value& arguments) = 0;
  virtual refs::Value save() = 0;
  virtual void restore(const refs::Value& state) = 0;
  /// Runs calls on the calling thread, and never returns. Each of the actor's threads calls it.
  virtual void serve() = 0;

  /// Writes the actor's methods. It runs under the event loop's lock.
  virtual void describe(wire::Methods::Builder to) const = 0;
  /// Passes `done` the stack frames that a native unwinder cannot see, as text. Both this function
  /// and `done` run under the event loop's lock.
  // NOLINTNEXTLINE(performance-unnecessary-value-param): Python's executor keeps `done`
  virtual void read_frames(std::function<void(const std::string&)> done) { done(""); }
};

}  // namespace rlrun::detail
