#pragma once

#include <filesystem>
#include <memory>
#include <string>
#include <string_view>

struct evp_md_ctx_st;

namespace rlrun {

/// Returns the SHA-256 digest as 32 raw bytes.
std::string sha256(std::string_view bytes);

/// `hex_sha256` and `sha256_of_file` return the digest in hex, as `sha256sum` prints it.
std::string hex_sha256(std::string_view bytes);
std::string sha256_of_file(const std::filesystem::path& path);

/// An incremental SHA-256 hash.
class Checksum {
 public:
  Checksum();
  void add(std::string_view bytes);
  /// Returns the digest in hex, as `sha256sum` prints it.
  [[nodiscard]] std::string finish() &&;

 private:
  std::unique_ptr<evp_md_ctx_st, void (*)(evp_md_ctx_st*)> context_;
};

}  // namespace rlrun
