// This host's content-addressed cache of other hosts' programs and libraries, keyed by SHA-256.
//
// launchers/ssh/bootstrap.cpp caches rlrun's own files in the same way, from a shell script.
#pragma once

#include <filesystem>
#include <map>
#include <string>

namespace rlrun::node {

std::filesystem::path copies_folder();

/// Returns the cache path for `sha256`, whether or not the file exists, and marks the file as just
/// used.
std::filesystem::path copy_with(const std::string& sha256);

/// Creates the cache folder and evicts the copies unused for 30 days. Call it before adding a copy.
void make_room_for_copies();

/// Returns a folder of symlinks to cached copies. `sums` maps each link's name to its copy's hash.
std::filesystem::path folder_of_copies(const std::map<std::string, std::string>& sums);

/// A cache of files' SHA-256 hashes. It hashes a file again only if its size or mtime has changed.
class FileSums {
 public:
  const std::string& of(const std::filesystem::path& path);

 private:
  std::map<std::tuple<std::filesystem::path, std::uintmax_t, std::filesystem::file_time_type>,
           std::string>
      known_;
};

}  // namespace rlrun::node
