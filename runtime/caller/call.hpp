#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "runtime/link/rpc_client.hpp"
#include "runtime/refs/future.hpp"

namespace rlrun::caller {

/// A method or a task, as both sides know it. It lasts as long as the process.
struct Method {
  std::uint64_t id = 0;
  std::uint64_t signature_hash = 0;  ///< Of the `schema`.
  std::string name;
  std::string signature;  ///< As C++ writes it.
  std::string schema{};   ///< A line for each part of its result and of its arguments.

  /// What a worker answers to a call with another hash.
  [[nodiscard]] std::string describe_types() const { return signature + "\n" + schema; }
  /// Says where this differs from what `actor` has answered (C6).
  [[nodiscard]] std::string contrast_with(const std::string& types, const std::string& actor) const;
};

class Pool;

struct Call {
  static constexpr int kAnyIncarnation = -1;

  const Method* method = nullptr;
  refs::Value arguments{};
  /// The refs among the arguments that stand for values. If one fails, so does the call.
  std::vector<std::uint32_t> needed{};
  refs::FuturePtr result{};
  int incarnation = kAnyIncarnation;
  int deaths = 0;             ///< Of actors that were running it.
  int attempt = 0;            ///< How many incarnations have had it and died.
  std::uint64_t request = 0;  ///< Its number on its submitter, from when it is first sent.
  Pool* pool = nullptr;       ///< Takes it back if its actor dies.

  std::size_t stored = 0;  ///< Bytes in objects that were made for this call alone.

  /// What it counts for against the limit on unanswered calls.
  [[nodiscard]] std::size_t weight() const {
    return 256 + stored + (arguments.object ? arguments.object->size : arguments.bytes.size());
  }
  /// Why a call whose arguments are ready cannot be sent, if it cannot.
  [[nodiscard]] std::optional<Failure> obstacle() const;
};

/// What the caller's state machines share.
struct Context {
  link::Io& io;
  link::RpcClient& control;
  refs::Holds& holds;
  IdSource& ids;
  DriverId driver;
  ClientId client;
  std::string machine;
  /// How long a broken link may go without the head's word on its actor. It may be `forever`.
  Duration patience;
  /// 0, or in a worker for tasks, how deep they are nested.
  int depth = 0;
};

}  // namespace rlrun::caller
