#pragma once

#include "runtime/refs/future.hpp"
#include "runtime/wire/convert.hpp"

namespace rlrun::detail {

/// A request to the head whose completion is exposed as a `Ref<void>` future. The future becomes
/// ready or fails when the head replies.
class HeadRequest final : public refs::Producer {
 public:
  /// `what` names the request, and must be a string literal. `awaited` says what the request waits
  /// for. Both appear in the diagnostic that is printed when a wait takes long.
  HeadRequest(const char* what, std::string awaited) : name(what), awaited_(std::move(awaited)) {}

  [[nodiscard]] std::string describe() const override { return awaited_; }
  static void settle(refs::Future& result, wire::Reader answer) {
    answer.isFailure() ? result.fail(wire::read(answer.getFailure())) : result.resolve({});
  }

  const char* const name;

 private:
  std::string awaited_;
};

}  // namespace rlrun::detail
