// The TLS stream between nodes.
#pragma once

#include <memory>
#include <string>

#include "base/os/fd.hpp"
#include "runtime/link/stream.hpp"

struct ssl_ctx_st;

namespace rlrun::link {

/// A factory of TLS 1.3 streams, in which both sides prove that they have the same pre-shared key.
/// There are no certificates.
class Tls {
 public:
  explicit Tls(std::string key);
  Tls(const Tls&) = delete;
  ~Tls();

  /// Returns the client end of a stream. `socket` may still be connecting.
  std::unique_ptr<Stream> open(Fd socket);
  std::unique_ptr<Stream> accept(Fd socket);

 private:
  ssl_ctx_st* context();

  std::string key_;
  /// The OpenSSL context. It is created on first use, since that takes milliseconds.
  ssl_ctx_st* context_ = nullptr;
};

}  // namespace rlrun::link
