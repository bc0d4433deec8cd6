// The user's object in a worker, and the running of its code. None of this may hold the lock.
#pragma once

#include "actors/core/registry.hpp"
#include "runtime/refs/reply_cache.hpp"

namespace rlrun::detail {

/// Of the exception that is being handled.
std::string exception_text();

/// Until `construct`, it runs tasks.
class Instance {
 public:
  /// `title` is such as "trainer/0 on node2".
  explicit Instance(std::string title) : title_(std::move(title)) {}

  /// These three throw what the user's code throws.
  void construct(std::uint64_t constructor, const refs::Value& arguments);
  refs::Value save();
  void restore(const refs::Value& state);

  /// A failure if the caller and this program disagree.
  std::variant<const Callable*, Failure> find(std::uint64_t method, std::uint64_t signature_hash);
  [[nodiscard]] std::type_index type() const { return type_; }
  refs::Outcome run(const Callable& method, const refs::Value& arguments);

 private:
  std::string title_;
  const Callable* last_found_ = nullptr;
  void* object_ = nullptr;
  std::type_index type_ = typeid(void);
};

}  // namespace rlrun::detail
