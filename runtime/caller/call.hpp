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
  /// A hash of the argument and result types, which detects a caller and a worker that disagree.
  std::uint64_t signature_hash = 0;
  std::string name;
  std::string signature;  ///< The signature in C++ syntax.
  /// The result and argument types as text, with one line for each field or other nested type.
  std::string schema{};
  Kind kind = Kind::plain;
  /// What a Python worker needs to know of the method, sent with each call: see `wire::Call`.
  std::string declaration{};

  /// Creates the future for the result of a new call. For a generator method, it is a stream
  /// reader.
  [[nodiscard]] refs::FuturePtr new_result(refs::Producer& producer) const;

  /// Returns the signature and the schema as text. A worker sends this text back to a caller whose
  /// `signature_hash` differs from its own.
  [[nodiscard]] std::string describe_types() const { return signature + "\n" + schema; }
  /// Returns an error message that shows where the caller's and the actor's types for this method
  /// differ (guarantee C6). `types` is the description of the types that the actor sent back.
  [[nodiscard]] std::string contrast_with(const std::string& types, const std::string& actor) const;
};

class Pool;

/// One call of a method or a task, from its submission until it is answered.
struct Call {
  static constexpr int kAnyIncarnation = -1;

  const Method* method = nullptr;
  refs::Value arguments{};
  /// The indices of the argument refs that stand for plain values, and are resolved before the
  /// method runs. If one of these refs fails, the call fails too.
  std::vector<std::uint32_t> needed{};
  refs::FuturePtr result{};
  int incarnation = kAnyIncarnation;
  int deaths = 0;  ///< How many actors have died while running this call.
  /// The number of times that an actor died with this call unanswered, whether the call was running
  /// or still queued.
  int attempt = 0;
  /// The sequence number of this call's request to the actor. It is 0 until the call is first sent.
  std::uint64_t request = 0;
  /// The load-balancing pool, if any, that reassigns the call if its actor dies.
  Pool* pool = nullptr;

  /// The total size in bytes of the argument buffers that were copied into the object store for
  /// this call alone.
  std::size_t stored = 0;
  bool is_urgent = false;  ///< Whether it goes ahead of the other calls that wait in its pool.

  /// Returns `result` as a stream, or null unless the method is a generator.
  [[nodiscard]] refs::StreamReader* stream() const {
    return method->kind == Method::Kind::generator ? static_cast<refs::StreamReader*>(result.get())
                                                   : nullptr;
  }
  /// Returns whether this generator call has already delivered an item. If so, it is never retried:
  /// a second run may yield different items, and the caller would get a mix of both runs.
  [[nodiscard]] bool has_streamed() const {
    return stream() != nullptr && stream()->admitted() > 0;
  }
  /// Returns the number of bytes that this call counts toward the backpressure limit on pending
  /// calls.
  [[nodiscard]] std::size_t weight() const {
    return 256 + stored + (arguments.object ? arguments.object->size : arguments.bytes.size());
  }
  /// Returns the error that prevents sending this call, or nullopt if there is none. A call cannot
  /// be sent if a ref passed in place of a value has failed, or if its arguments are too large or
  /// too deeply nested. All refs in the arguments must already be resolved.
  [[nodiscard]] std::optional<Failure> obstacle() const;
};

/// The dependencies and settings shared by everything in this process that sends calls: actor
/// submitters, load-balancing pools and channel clients.
struct Context {
  link::Io& io;
  link::RpcClient& control;
  refs::Holds& holds;
  IdSource& ids;
  DriverId driver;
  ClientId client;
  std::string machine;
  /// How long the connection to an actor may stay down, with no news of the actor from the head,
  /// before calls to the actor fail. The timeout may be infinite.
  Duration patience;
  /// How deeply the tasks in this process are nested: 1 for tasks submitted by a driver or an
  /// actor, 2 for tasks submitted by those tasks, and so on. It is 0 if this process runs no tasks.
  int depth = 0;
  bool is_driver = false;
};

}  // namespace rlrun::caller
