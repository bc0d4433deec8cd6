#include "base/hash.hpp"

#include <rlrun/errors.hpp>

#include <openssl/sha.h>

namespace rlrun {

std::string sha256(std::string_view bytes) {
  std::string digest(SHA256_DIGEST_LENGTH, '\0');
  if (SHA256(reinterpret_cast<const unsigned char*>(bytes.data()), bytes.size(),
             reinterpret_cast<unsigned char*>(digest.data())) == nullptr) {
    throw Error("OpenSSL cannot compute SHA-256");
  }
  return digest;
}

}  // namespace rlrun
