// Runs the user's actor methods and tasks in a worker process. The event loop's lock must not be
// held while user code runs.
#pragma once

#include "actors/core/registry.hpp"
#include "runtime/refs/reply_cache.hpp"

namespace rlrun::detail {

/// Holds the user's actor object and runs its methods. In a worker that runs stateless tasks, there
/// is no actor object, and this class runs the task functions.
class Instance {
 public:
  /// `title` names the worker in error messages, such as "trainer/0 on node2".
  explicit Instance(std::string title) : title_(std::move(title)) {}

  /// `construct`, `save` and `restore` propagate any exception from the user's code.
  void construct(std::uint64_t constructor, const refs::Value& arguments);
  refs::Value save();
  void restore(const refs::Value& state);

  /// Returns the method whose id is `method`. Returns a failure if this worker has no such method,
  /// or if the method's signature does not match `signature_hash`.
  std::variant<const Callable*, Failure> find(std::uint64_t method, std::uint64_t signature_hash);
  [[nodiscard]] std::type_index type() const { return type_; }
  /// Runs an ordinary method, and returns its outcome. For a coroutine method it only decodes the
  /// arguments and, if that succeeds, stores the unstarted coroutine in `coroutine`.
  refs::Outcome run(const Callable& method, const refs::Value& arguments, EncodedLater& coroutine);
  /// Destroys a coroutine that has ended, and returns its outcome.
  refs::Outcome outcome_of(const Callable& method, EncodedLater coroutine);

 private:
  /// Converts the exception that is currently being handled into the call's `Failure`.
  [[nodiscard]] Failure failure_in(const Callable& method, Invocation::Stage stage) const;

  std::string title_;
  const Callable* last_found_ = nullptr;
  void* object_ = nullptr;
  std::type_index type_ = typeid(void);
};

}  // namespace rlrun::detail
