#pragma once

#include "runtime/refs/future.hpp"
#include "runtime/wire/convert.hpp"

namespace rlrun::detail {

/// What stands behind a `Ref<void>` that one of the head's answers settles.
class HeadRequest final : public refs::Promise {
 public:
  HeadRequest(std::string what, std::string awaited)
      : name(std::move(what)), awaited_(std::move(awaited)) {}

  [[nodiscard]] std::string describe() const override { return awaited_; }
  static void settle(refs::Future& result, wire::Reader answer) {
    answer.isFailure() ? result.fail(wire::read(answer.getFailure())) : result.resolve({});
  }

  const std::string name;

 private:
  std::string awaited_;
};

}  // namespace rlrun::detail
