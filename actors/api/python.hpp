// Starts workers that are Python interpreters. python/rlrun/_worker/main.py is the other end.
#pragma once

#include <rlrun/python.hpp>

namespace rlrun::detail {

/// The constructor ids of Python actors, which say how the constructor's arguments are encoded.
inline constexpr std::uint64_t kConstructFromCpp = 4;
inline constexpr std::uint64_t kConstructFromPython = 6;

/// The arguments of `kConstructFromCpp`. The constructor's own arguments follow them.
struct ConstructFromCpp {
  std::string target;
  std::string constructor;           ///< The declaration of the constructor.
  std::vector<std::string> methods;  ///< The names that the interface lists.
};

/// The interpreter of a Python worker, and where it finds its code.
struct PythonSetting {
  std::string interpreter{};     ///< Empty for the node's default.
  std::string package_folder{};  ///< Where to look for rlrun, if the interpreter lacks it.
  std::string version{};  ///< The version that the interpreter must have, such as "3.12", if any.
  std::string main{};     ///< The driver's script, or its module if it was started with -m.
  /// The folders to import from, before and after those of the interpreter itself.
  std::vector<std::string> path_before{}, path_after{};

  [[nodiscard]] std::vector<std::string> command() const;
};

}  // namespace rlrun::detail
