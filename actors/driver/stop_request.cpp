#include "actors/driver/stop_request.hpp"

#include "actors/core/process.hpp"
#include "base/process/signals.hpp"
#include "base/process/stop_notice.hpp"

namespace rlrun::detail {
namespace {

/// The futures that resolve when this driver is asked to stop. The event loop's lock guards them.
class StopRequest {
 public:
  explicit StopRequest(link::Network& network) {
    StopNotice::inherited().raise(StopNotice::Flag::listening);
    for (const int fd : {job_signal_fd(), StopNotice::inherited().posted_fd()}) {
      if (fd >= 0) network.when_readable(fd, [this] { on_request(); });
    }
  }

  FuturePtr add_waiter() {
    if (has_come_) return std::make_shared<refs::Future>(refs::Value{});
    std::erase_if(waiters_, [](const FuturePtr& one) { return one->settled(); });
    waiters_.push_back(refs::Future::pending("a request to stop"));
    waiters_.back()->nature = refs::Future::Nature::wait;
    return waiters_.back();
  }

 private:
  void on_request() {
    has_come_ = true;
    for (const FuturePtr& one : std::exchange(waiters_, {})) one->resolve({});
  }

  bool has_come_ = false;
  std::vector<FuturePtr> waiters_;
};

}  // namespace

FuturePtr await_stop_request() {
  Process& process = Process::get();
  const link::Lock lock = process.loop.lock();
  static auto* const by_session = new std::map<const Process*, StopRequest>;
  return by_session->try_emplace(&process, process.loop.network()).first->second.add_waiter();
}

}  // namespace rlrun::detail
