#include "base/ids.hpp"

#include <sys/random.h>

#include "base/os/fd.hpp"

namespace rlrun {

std::uint64_t random_number() {
  std::uint64_t number = 0;
  check(getrandom(&number, sizeof number, 0), "cannot get random bytes");
  return number;
}

}  // namespace rlrun
