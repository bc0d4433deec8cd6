// The stream between nodes.
#pragma once

#include <memory>
#include <string>

#include "base/os/fd.hpp"
#include "runtime/link/stream.hpp"

struct ssl_ctx_st;

namespace rlrun::link {

/// TLS 1.3 in which both sides prove that they have one pre-shared key. There are no certificates.
class Tls {
 public:
  explicit Tls(std::string key);
  Tls(const Tls&) = delete;
  ~Tls();

  /// `socket` may still be connecting.
  std::unique_ptr<Stream> open(Fd socket);
  std::unique_ptr<Stream> accept(Fd socket);

 private:
  ssl_ctx_st* context();

  std::string key_;
  ssl_ctx_st* context_ = nullptr;  ///< Made on first use: it takes milliseconds.
};

}  // namespace rlrun::link
