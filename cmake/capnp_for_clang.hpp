// Cap'n Proto 0.9 relies on a reversed comparison that Clang 16 and later no longer try.
// Each use of Clang includes this before every file.
#pragma once

#include <kj/string.h>

namespace kj {
inline bool operator==(const char* left, const StringPtr& right) {
  return right == StringPtr(left);
}
inline bool operator!=(const char* left, const StringPtr& right) {
  return right != StringPtr(left);
}
}  // namespace kj
