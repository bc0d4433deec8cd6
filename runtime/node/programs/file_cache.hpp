// This host's copies of other hosts' programs and libraries, each named by its SHA-256.
//
// launchers/ssh/bootstrap.cpp keeps rlrun's own files in the same way, from a shell.
#pragma once

#include <filesystem>
#include <map>
#include <string>

namespace rlrun::node {

/// The copy with that sum, or where it is to go. It counts as used now.
std::filesystem::path copy_with(const std::string& sha256);

/// To come before a copy is added. It removes those that have not been used for a month.
void make_room_for_copies();

/// A folder in which each of these copies, given by its sum, has its name.
std::filesystem::path folder_of_copies(const std::map<std::string, std::string>& sums);

/// Reads a file again only if it has changed.
class FileSums {
 public:
  const std::string& of(const std::filesystem::path& path);

 private:
  std::map<std::tuple<std::filesystem::path, std::uintmax_t, std::filesystem::file_time_type>,
           std::string>
      known_;
};

}  // namespace rlrun::node
