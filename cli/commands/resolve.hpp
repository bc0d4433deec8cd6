// `rlrun resolve`
#pragma once

#include <optional>
#include <string>

namespace rlrun::cli {

struct Inquiry {
  std::string name;
  bool only_host = false;
  double seconds = 600;
};

void print_endpoint(const std::optional<std::string>& cluster, const Inquiry& inquiry);

}  // namespace rlrun::cli
