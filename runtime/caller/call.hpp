#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "runtime/link/rpc_client.hpp"
#include "runtime/refs/stream.hpp"

namespace rlrun::caller {

/// The description of a method or a task, which both the caller and the worker use. It lives until
/// the process exits.
struct Method {
  /// What the method returns: a value, an `Async` or a `Generator`.
  enum class Kind : std::uint8_t { plain, coroutine, generator };

  std::uint64_t id = 0;
  std::uint64_t signature_hash = 0;  ///< The hash of `schema`.
  std::string name;
  std::string signature;  ///< The signature in C++ syntax.
  /// The result and argument types as text, with one line for each field or other nested type.
  std::string schema{};
  Kind kind = Kind::plain;

  /// Returns the pending future of a new call: a `refs::StreamReader` for a generator.
  [[nodiscard]] refs::FuturePtr new_result(refs::Producer& producer) const;

  /// Returns the signature and the schema as text. A worker sends this text back to a caller whose
  /// `signature_hash` differs from its own.
  [[nodiscard]] std::string describe_types() const { return signature + "\n" + schema; }
  /// Returns an error text that says where this method's types differ from `types` (guarantee C6).
  /// `types` is the `describe_types` text that `actor` sent back.
  [[nodiscard]] std::string contrast_with(const std::string& types, const std::string& actor) const;
};

class Pool;

/// One call of a method or a task, from its submission until it is answered.
struct Call {
  static constexpr int kAnyIncarnation = -1;

  const Method* method = nullptr;
  refs::Value arguments{};
  /// The indices of the refs in `arguments` that are passed in place of values. If one fails, so
  /// does the call.
  std::vector<std::uint32_t> needed{};
  refs::FuturePtr result{};
  int incarnation = kAnyIncarnation;
  int deaths = 0;  ///< How many actors have died while running this call.
  /// How many actors have died before answering this call, including those that had not started it.
  int attempt = 0;
  /// The request number that the call's `ActorSubmitter` gave it; 0 until it is first sent.
  std::uint64_t request = 0;
  /// The load-balancing pool, if any, that reassigns the call if its actor dies.
  Pool* pool = nullptr;

  /// The total size in bytes of the argument buffers that were copied into the object store for
  /// this call alone.
  std::size_t stored = 0;

  /// Returns `result` as a stream, or null unless the method is a generator.
  [[nodiscard]] refs::StreamReader* stream() const {
    return method->kind == Method::Kind::generator ? static_cast<refs::StreamReader*>(result.get())
                                                   : nullptr;
  }
  /// Returns whether an item of the call's stream has arrived. The call is then never retried: a
  /// second run may yield different items, and the reader would get a mix of both runs.
  [[nodiscard]] bool has_streamed() const {
    return stream() != nullptr && stream()->admitted() > 0;
  }
  /// Returns the call's size in bytes, as counted against the limit on unanswered calls.
  [[nodiscard]] std::size_t weight() const {
    return 256 + stored + (arguments.object ? arguments.object->size : arguments.bytes.size());
  }
  /// Returns why the call cannot be sent: a ref that is passed in place of a value has failed, or
  /// the arguments are too large or too deeply nested. Returns nothing if it can be sent. Every ref
  /// in the arguments must have settled.
  [[nodiscard]] std::optional<Failure> obstacle() const;
};

/// The dependencies and settings that one process's actor submitters, pools and channel clients
/// share.
struct Context {
  link::Io& io;
  link::RpcClient& control;
  refs::Holds& holds;
  IdSource& ids;
  DriverId driver;
  ClientId client;
  std::string machine;
  /// How long a link to an actor may stay broken before the calls to that actor fail, if the head
  /// reports nothing about the actor. It may be `forever`.
  Duration patience;
  /// The nesting depth of this task worker's tasks, which is the submitting process's depth plus 1.
  /// It is 0 in a process that is not a task worker.
  int depth = 0;
  bool is_driver = false;
};

}  // namespace rlrun::caller
