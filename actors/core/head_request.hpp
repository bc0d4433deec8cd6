#pragma once

#include "runtime/refs/future.hpp"
#include "runtime/wire/convert.hpp"

namespace rlrun::detail {

/// The producer behind a `Ref<void>` that an answer from the head settles.
class HeadRequest final : public refs::Producer {
 public:
  /// `what` is a string literal.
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
