#include <rlrun/promise.hpp>

#include "actors/core/access.hpp"
#include "actors/core/process.hpp"

namespace rlrun::detail {

PendingValue::PendingValue() : future_(refs::Future::pending("a Promise")) {}

PendingValue& PendingValue::operator=(PendingValue&& other) noexcept {
  PendingValue old(std::move(other));
  future_.swap(old.future_);
  std::swap(is_claimed_, old.is_claimed_);
  return *this;
}

PendingValue::~PendingValue() {
  if (!future_ || is_claimed_ || !Process::has_started()) return;
  if (!Process::get().loop.is_forked_copy()) fail("a Promise was destroyed before it was set");
}

void PendingValue::claim() {
  if (!future_ || std::exchange(is_claimed_, true)) {
    throw Error("this Promise has been set already, or was moved from");
  }
}

void PendingValue::set(Writer encoded) {
  const refs::Value value = Access::value_of(std::move(encoded));
  Process& process = Process::get();
  const link::Lock lock = process.loop.lock();
  claim();
  refs::when_ready(value, [future = future_, value] { future->resolve(value); });
  process.loop.notify();
}

void PendingValue::fail(const std::string& why) {
  Process& process = Process::get();
  const link::Lock lock = process.loop.lock();
  claim();
  // Copy `future_` first, since a waiter may destroy this promise as soon as the future settles.
  FuturePtr(future_)->fail({.text = why});
  process.loop.notify();
}

}  // namespace rlrun::detail
