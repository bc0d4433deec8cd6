#include "runtime/link/handshake.hpp"

#include <fmt/format.h>
#include <openssl/crypto.h>

#include "base/hash.hpp"

namespace rlrun::link {

Credentials Credentials::from_token(const std::string& token, ClusterId cluster) {
  return {sha256("rlrun link key\n" + token), cluster};
}

void write_hello(wire::Builder message, const Credentials& credentials, Target target) {
  auto hello = message.initHello();
  hello.setVersion(wire::PROTOCOL_VERSION);
  hello.setKey(wire::data(credentials.key));
  hello.setCluster(raw(credentials.cluster));
  hello.setTarget(raw(target));
}

std::optional<std::string> refusal_of(wire::Reader message, const Credentials& credentials) {
  if (!message.isHello()) return "it expects a greeting";
  const auto hello = message.getHello();
  const std::string_view key = wire::view(hello.getKey());
  if (key.size() != credentials.key.size() ||
      CRYPTO_memcmp(key.data(), credentials.key.data(), key.size()) != 0) {
    return "it has a different token";
  }
  if (hello.getVersion() != wire::PROTOCOL_VERSION) {
    return fmt::format("it speaks version {} of rlrun's protocol, and this program version {}",
                       wire::PROTOCOL_VERSION, hello.getVersion());
  }
  if (hello.getCluster() != 0 && hello.getCluster() != raw(credentials.cluster)) {
    return "another cluster has that address";
  }
  return std::nullopt;
}

}  // namespace rlrun::link
