#pragma once

#include <rlrun/channel.hpp>

#include "actors/core/process.hpp"

namespace rlrun::detail {

/// One request to the node daemon that hosts a channel. The daemon enforces the request's time
/// limit, if there is one. The object may be destroyed before the answer comes.
class ChannelRequest {
 public:
  /// Sends the request. If the answer takes long, a diagnostic says what this process is waiting
  /// for: `awaited` followed by the channel's name, as in "room in channel rollouts".
  ChannelRequest(const ChannelHandle& channel, const char* awaited,
                 const link::RpcClient::Build& build);
  /// Asks to send `item`, whose refs must have settled.
  static ChannelRequest send(const ChannelHandle& channel, const refs::Value& item,
                             TimePoint deadline);
  static ChannelRequest receive(const ChannelHandle& channel, Duration limit);

  /// Returns a future that resolves once the daemon has answered.
  [[nodiscard]] const FuturePtr& answered() const { return answer_->arrival; }
  /// Asks the daemon to drop the request. Its answer says whether that was in time.
  void withdraw() const;
  /// Returns the item that the answer carries, or null if it has none. Throws if it is a failure.
  [[nodiscard]] FuturePtr item() const;

  /// Waits for the answer, and returns its item as `item` does.
  FuturePtr wait() const;  // NOLINT(*-nodiscard): it also just waits
  /// Like `wait`, for a coroutine. If the coroutine is cancelled, the request is withdrawn.
  [[nodiscard]] Async<FuturePtr> async_wait() const;

 private:
  struct Answer {
    std::string label;
    FuturePtr arrival = refs::Future::pending(label.c_str());
    refs::Outcome outcome{};
    FuturePtr item{};  ///< The outcome's value, once it has been asked for.
  };

  Process& process_ = Process::get();
  std::string name_, hostname_;
  std::shared_ptr<Answer> answer_;
  caller::ChannelClient* client_ = nullptr;
  std::uint64_t request_ = 0;
};

/// Returns a future that resolves once every ref in `item` has settled.
FuturePtr readiness_of(const refs::Value& item);

}  // namespace rlrun::detail
