#pragma once

#include <filesystem>
#include <memory>
#include <string>
#include <string_view>

struct evp_md_ctx_st;

namespace rlrun {

/// The 32 bytes of the SHA-256 digest.
std::string sha256(std::string_view bytes);

/// As `sha256sum` prints them.
std::string hex_sha256(std::string_view bytes);
std::string sha256_of_file(const std::filesystem::path& path);

/// SHA-256 of bytes that come in pieces.
class Checksum {
 public:
  Checksum();
  void add(std::string_view bytes);
  /// As `sha256sum` prints it.
  [[nodiscard]] std::string finish() &&;

 private:
  std::unique_ptr<evp_md_ctx_st, void (*)(evp_md_ctx_st*)> context_;
};

}  // namespace rlrun
