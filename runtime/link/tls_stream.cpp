#include "runtime/link/tls_stream.hpp"

#include <rlrun/errors.hpp>

#include <openssl/err.h>
#include <openssl/ssl.h>
#include <sys/socket.h>

#include <array>
#include <string_view>
#include <system_error>
#include <utility>

namespace rlrun::link {
namespace {

constexpr std::string_view kIdentity = "rlrun";
/// The sizes of the read-ahead buffer and of a write batch. Untouched pages cost no memory, and
/// only a link that transfers objects from the object store fills much of these buffers.
constexpr std::size_t kReadAheadBytes = std::size_t{128} << 10U;
constexpr std::size_t kBatchedBytes = std::size_t{256} << 10U;
constexpr std::array<unsigned char, 2> kAes128GcmSha256{0x13, 0x01};

SSL_SESSION* session_with_key(SSL* ssl) {
  const auto* key = static_cast<const std::string*>(SSL_CTX_get_app_data(SSL_get_SSL_CTX(ssl)));
  SSL_SESSION* session = SSL_SESSION_new();
  if (session != nullptr &&
      SSL_SESSION_set1_master_key(session, reinterpret_cast<const unsigned char*>(key->data()),
                                  key->size()) == 1 &&
      SSL_SESSION_set_cipher(session, SSL_CIPHER_find(ssl, kAes128GcmSha256.data())) == 1 &&
      SSL_SESSION_set_protocol_version(session, TLS1_3_VERSION) == 1) {
    return session;
  }
  SSL_SESSION_free(session);
  return nullptr;
}

int offer_key(SSL* ssl, const EVP_MD* /*digest*/, const unsigned char** identity, std::size_t* size,
              SSL_SESSION** session) {
  *identity = reinterpret_cast<const unsigned char*>(kIdentity.data());
  *size = kIdentity.size();
  *session = session_with_key(ssl);
  return *session != nullptr ? 1 : 0;
}

int find_key(SSL* ssl, const unsigned char* /*identity*/, std::size_t /*size*/,
             SSL_SESSION** session) {
  *session = session_with_key(ssl);
  return *session != nullptr ? 1 : 0;
}

class TlsStream final : public Stream {
 public:
  TlsStream(SSL_CTX* context, Fd socket, void (*choose_side)(SSL*))
      : socket_(std::move(socket)), ssl_(SSL_new(context), SSL_free) {
    BIO* bio = ssl_ ? BIO_new(socket_method()) : nullptr;
    if (bio == nullptr) throw Error("OpenSSL cannot make a connection");
    BIO_set_data(bio, this);
    BIO_set_init(bio, 1);
    SSL_set_bio(ssl_.get(), bio, bio);
    choose_side(ssl_.get());
  }

  [[nodiscard]] int fd() const override { return socket_.get(); }
  [[nodiscard]] bool in_memory() const override { return false; }
  void on_edge() override { drained_ = false; }
  bool rest() override { return drained_; }

  std::size_t read(std::span<std::byte> into) override {
    std::size_t total = 0;
    try {
      while (!drained_ && total < into.size()) {
        std::size_t count = 0;
        drained_ = !shake_hands() || !succeeded(SSL_read_ex(ssl_.get(), into.data() + total,
                                                            into.size() - total, &count));
        total += count;
      }
    } catch (const Broken&) {
      // If some bytes were read before the error, return them instead of throwing. The next read
      // will hit the same error and throw it.
      if (total == 0) throw;
    }
    return total;
  }

  std::size_t write(std::span<const std::byte> bytes) override {
    std::size_t total = 0;
    while (secured_ && send_batch()) {
      // If the previous `write` sent only part of a batch of TLS records, it reported the whole
      // batch as unwritten, and the caller has passed the same plaintext again. The rest of the
      // batch has now been sent, so skip that plaintext and count it as written.
      total += std::exchange(batch_.plain_bytes, 0);
      const auto rest = bytes.subspan(total);
      if (rest.size() <= SSL3_RT_MAX_PLAIN_LENGTH) return total + encrypt(rest);
      batch_.is_open = true;
      batch_.plain_bytes = encrypt(rest.first(std::min(rest.size(), kBatchedBytes)));
      batch_.is_open = false;
    }
    return total;
  }

 private:
  /// A batch of TLS records that is sent in one system call. One call per record would wake the
  /// peer, and the kernel's pacing timer, for every 16 KiB.
  struct Batch {
    std::string records{};
    std::size_t sent = 0;
    std::size_t plain_bytes = 0;
    bool is_open = false;
  };

  /// Encrypts `bytes`, and writes the records to the socket or, while a batch is being collected,
  /// to that batch. Returns how many bytes OpenSSL has accepted.
  std::size_t encrypt(std::span<const std::byte> bytes) {
    std::size_t total = 0;
    for (std::size_t count = 0; total < bytes.size(); total += count) {
      if (!succeeded(SSL_write_ex(ssl_.get(), bytes.data() + total, bytes.size() - total, &count)))
        break;
    }
    return total;
  }

  /// Sends the batched TLS records. Returns false if the socket fills up before all are sent.
  bool send_batch() {
    while (batch_.sent < batch_.records.size()) {
      const std::size_t count = send_some(std::string_view(batch_.records).substr(batch_.sent));
      if (count == 0) return false;
      batch_.sent += count;
    }
    batch_.records.clear();
    batch_.sent = 0;
    return true;
  }

  /// Returns the number of bytes sent, which is 0 if the socket is full.
  std::size_t send_some(std::string_view bytes) {
    const ssize_t count = send(fd(), bytes.data(), bytes.size(), MSG_NOSIGNAL);
    if (count >= 0) return count;
    if (errno == EAGAIN) return 0;
    // Do not throw here. `read` reports the error, after it has delivered what the peer sent before
    // it died.
    if (socket_error_ == 0) socket_error_ = errno;
    shutdown(fd(), SHUT_RD);
    return bytes.size();
  }

  /// Returns a custom socket BIO, because OpenSSL's own would raise SIGPIPE in the user's process.
  static BIO_METHOD* socket_method() {
    static BIO_METHOD* const method = [] {
      BIO_METHOD* made = BIO_meth_new(BIO_get_new_index() | BIO_TYPE_SOURCE_SINK, "rlrun");
      BIO_meth_set_read(made, read_socket);
      BIO_meth_set_write(made, write_socket);
      BIO_meth_set_ctrl(made, [](BIO*, int command, long, void*) -> long {
        return command == BIO_CTRL_FLUSH ? 1 : 0;
      });
      return made;
    }();
    return method;
  }

  static int read_socket(BIO* bio, char* into, int size) {
    auto* self = static_cast<TlsStream*>(BIO_get_data(bio));
    BIO_clear_retry_flags(bio);
    const ssize_t count = recv(self->fd(), into, size, 0);
    if (count < 0 && errno == EAGAIN) {
      BIO_set_retry_read(bio);
    } else if (count < 0 && self->socket_error_ == 0) {
      self->socket_error_ = errno;
    }
    return static_cast<int>(count);
  }

  static int write_socket(BIO* bio, const char* bytes, int size) {
    auto* self = static_cast<TlsStream*>(BIO_get_data(bio));
    BIO_clear_retry_flags(bio);
    if (self->batch_.is_open || !self->batch_.records.empty()) {
      self->batch_.records.append(bytes, size);
      return size;
    }
    const std::size_t count = self->send_some({bytes, static_cast<std::size_t>(size)});
    if (count > 0) return static_cast<int>(count);
    BIO_set_retry_write(bio);
    return -1;
  }

  bool shake_hands() {
    if (secured_) return true;
    ERR_clear_error();
    if (!succeeded(SSL_do_handshake(ssl_.get()))) return false;
    // Check that the handshake used the pre-shared key, which OpenSSL reports as a reused session.
    // Otherwise a server with only a certificate would be accepted.
    if (SSL_session_reused(ssl_.get()) != 1) throw Broken("it has no token", Failure::Kind::error);
    return secured_ = true;
  }

  /// Checks an OpenSSL result. Returns false if the operation must wait for the socket, and throws
  /// `Broken` if it has failed.
  bool succeeded(int result) {
    if (result == 1) return true;
    if (SSL_want_read(ssl_.get()) || SSL_want_write(ssl_.get())) {
      if (BIO_should_retry(SSL_get_rbio(ssl_.get())) && !failed_) return false;
    }
    failed_ = true;
    const int reason = ERR_GET_REASON(ERR_peek_last_error());
    ERR_clear_error();
    if (!secured_ && (reason == SSL_R_TLSV1_ALERT_DECRYPT_ERROR ||
                      reason == SSL_R_SSLV3_ALERT_ILLEGAL_PARAMETER)) {
      throw Broken("it has a different token", Failure::Kind::error);
    }
    if (socket_error_ != 0) throw Broken(socket_error_);
    if (secured_ || reason == 0 || reason == SSL_R_UNEXPECTED_EOF_WHILE_READING) {
      throw Broken::closed();
    }
    throw Broken("what listens there is not rlrun", Failure::Kind::error);
  }

  Fd socket_;
  std::unique_ptr<SSL, decltype(&SSL_free)> ssl_;
  int socket_error_ = 0;
  bool secured_ = false;
  bool failed_ = false;
  bool drained_ = false;
  Batch batch_;
};

}  // namespace

Tls::Tls(std::string key) : key_(std::move(key)) {}
Tls::~Tls() { SSL_CTX_free(context_); }

SSL_CTX* Tls::context() {
  if (context_ != nullptr) return context_;
  SSL_CTX* made = SSL_CTX_new(TLS_method());
  if (made == nullptr || SSL_CTX_set_min_proto_version(made, TLS1_3_VERSION) != 1 ||
      SSL_CTX_set_ciphersuites(made, "TLS_AES_128_GCM_SHA256") != 1 ||
      SSL_CTX_set1_groups_list(made, "X25519") != 1) {
    SSL_CTX_free(made);
    throw Error("OpenSSL does not offer TLS 1.3 with X25519 and AES-128-GCM");
  }
  SSL_CTX_set_app_data(made, &key_);
  SSL_CTX_set_psk_use_session_callback(made, offer_key);
  SSL_CTX_set_psk_find_session_callback(made, find_key);
  SSL_CTX_set_session_cache_mode(made, SSL_SESS_CACHE_OFF);
  SSL_CTX_set_num_tickets(made, 0);
  SSL_CTX_set_read_ahead(made, 1);
  SSL_CTX_set_default_read_buffer_len(made, kReadAheadBytes);
  SSL_CTX_set_mode(made, SSL_MODE_ENABLE_PARTIAL_WRITE | SSL_MODE_ACCEPT_MOVING_WRITE_BUFFER);
  return context_ = made;
}

std::unique_ptr<Stream> Tls::open(Fd socket) {
  return std::make_unique<TlsStream>(context(), std::move(socket), [](SSL* ssl) {
    // No CA is loaded, so verification rejects every certificate that a server presents.
    SSL_set_verify(ssl, SSL_VERIFY_PEER, nullptr);
    SSL_set_connect_state(ssl);
  });
}

std::unique_ptr<Stream> Tls::accept(Fd socket) {
  return std::make_unique<TlsStream>(context(), std::move(socket), SSL_set_accept_state);
}

}  // namespace rlrun::link
