#include "base/log.hpp"

#include <cstdio>

#include "base/text.hpp"

namespace rlrun {

void report(std::string_view message) {
  std::fputs(("rlrun: " + printable(message) + "\n").c_str(), stderr);
}

}  // namespace rlrun
