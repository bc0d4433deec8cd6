#include "base/hash.hpp"

#include <rlrun/errors.hpp>

#include <fcntl.h>
#include <fmt/format.h>
#include <openssl/evp.h>
#include <openssl/sha.h>
#include <unistd.h>

#include <array>

#include "base/os/fd.hpp"

namespace rlrun {
namespace {

void require_digest(bool computed) {
  if (!computed) throw Error("OpenSSL cannot compute SHA-256");
}

}  // namespace

std::string sha256(std::string_view bytes) {
  std::string digest(SHA256_DIGEST_LENGTH, '\0');
  require_digest(SHA256(reinterpret_cast<const unsigned char*>(bytes.data()), bytes.size(),
                        reinterpret_cast<unsigned char*>(digest.data())) != nullptr);
  return digest;
}

Checksum::Checksum() : context_(EVP_MD_CTX_new(), EVP_MD_CTX_free) {
  require_digest(context_ && EVP_DigestInit_ex(context_.get(), EVP_sha256(), nullptr) == 1);
}

void Checksum::add(std::string_view bytes) {
  require_digest(EVP_DigestUpdate(context_.get(), bytes.data(), bytes.size()) == 1);
}

std::string Checksum::finish() && {
  std::array<unsigned char, SHA256_DIGEST_LENGTH> digest{};
  require_digest(EVP_DigestFinal_ex(context_.get(), digest.data(), nullptr) == 1);
  return fmt::format("{:02x}", fmt::join(digest, ""));
}

std::string hex_sha256(std::string_view bytes) {
  Checksum sum;
  sum.add(bytes);
  return std::move(sum).finish();
}

std::string sha256_of_file(const std::filesystem::path& path) {
  const std::string what = "cannot read " + path.string();
  const Fd file(check(open(path.c_str(), O_RDONLY | O_CLOEXEC), what));
  Checksum sum;
  std::array<char, 65536> block;
  while (const ssize_t count =
             check(TEMP_FAILURE_RETRY(read(file.get(), block.data(), block.size())), what)) {
    sum.add({block.data(), static_cast<std::size_t>(count)});
  }
  return std::move(sum).finish();
}

}  // namespace rlrun
