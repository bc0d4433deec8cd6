// Channels: bounded queues between processes.
#pragma once

#include <rlrun/async.hpp>

#include <optional>
#include <string>

namespace rlrun {

/// The settings of a new channel.
struct ChannelSpec {
  std::string name{};  ///< The channel's name in error and wait messages.
  std::size_t capacity = 1;
};

namespace detail {

/// The untyped handle inside a `Channel<T>`.
struct ChannelHandle {
  std::uint64_t id = 0;
  std::string name{};
  std::uint64_t node = 0;
  std::string hostname{};
  // The address of the node daemon that hosts the channel.
  std::string machine{}, socket{}, host{};
  std::uint16_t port = 0;
  std::uint64_t driver = 0;
};

ChannelHandle open_channel(const ChannelSpec& spec);
void send(const ChannelHandle& channel, Writer item, Duration limit);
/// Returns the next item, or null once the channel is closed and drained.
FuturePtr receive(const ChannelHandle& channel, Duration limit);
Async<void> async_send(ChannelHandle channel, Writer item, Duration limit);
Async<FuturePtr> async_receive(ChannelHandle channel, Duration limit);
void close(const ChannelHandle& channel);

}  // namespace detail

/// A handle to a bounded queue with many senders and many receivers. Each sender's items stay in
/// order. A channel outlives its senders and receivers, but an item that a receiver has taken is
/// lost if that receiver dies. The channel lives in the daemon of its creator's node until it is
/// closed and drained, or its driver ends. If that node is lost, its users get `ObjectLost`.
template <class T>
class Channel {
 public:
  /// Makes an empty handle; using it throws.
  Channel() = default;
  explicit Channel(detail::ChannelHandle handle) : handle_(std::move(handle)) {}

  /// Sends `item`, waiting while the channel is full. If it throws `Timeout` or `Closed`, the item
  /// was not sent.
  void send(const T& item, Duration limit = forever) const {
    Writer encoded;
    encoded.write(item);
    detail::send(handle_, std::move(encoded), limit);
  }

  /// Waits for the next item and returns it, or nullopt once the channel is closed and drained. If
  /// it throws `Timeout`, no item was taken.
  std::optional<T> receive(Duration limit = forever) const {
    const detail::FuturePtr item = detail::receive(handle_, limit);
    if (!item) return std::nullopt;
    return std::optional<T>(std::in_place, Ref<T>(item).get());
  }

  /// `async_send` and `async_receive` are the awaitable forms of `send` and `receive`. If either
  /// throws `Cancelled`, it has not added an item to the channel or removed one.
  Async<void> async_send(const T& item, Duration limit = forever) const {
    Writer encoded;
    encoded.write(item);
    return detail::async_send(handle_, std::move(encoded), limit);
  }
  Async<std::optional<T>> async_receive(Duration limit = forever) const {
    return decode(detail::async_receive(handle_, limit));
  }

  void close() const { detail::close(handle_); }

 private:
  friend Codec<Channel>;

  static Async<std::optional<T>> decode(Async<detail::FuturePtr> receipt) {
    const detail::FuturePtr item = co_await receipt;
    if (!item) co_return std::nullopt;
    const detail::Taken<T> taken{item};
    T value = co_await taken;
    co_return std::optional<T>(std::in_place, std::move(value));
  }

  detail::ChannelHandle handle_;
};

template <class T>
struct Codec<Channel<T>> {
  static void write(Writer& to, const Channel<T>& channel) { to.write(channel.handle_); }
  static Channel<T> read(Reader& from) { return Channel<T>(from.read<detail::ChannelHandle>()); }
  static detail::TypeSchema type_schema() {
    detail::TypeSchema type_schema = detail::type_schema_of<detail::ChannelHandle>();
    type_schema.item = &detail::type_schema_of<T>;
    return type_schema;
  }
};

/// Creates a channel on this process's node.
template <class T>
[[nodiscard]] Channel<T> channel(const ChannelSpec& spec) {
  return Channel<T>(detail::open_channel(spec));
}

}  // namespace rlrun
