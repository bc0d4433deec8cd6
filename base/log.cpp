#include "base/log.hpp"

#include <algorithm>
#include <atomic>
#include <cstdio>
#include <map>

#include "base/text.hpp"

namespace rlrun {

namespace {

/// An entry in an append-only linked list, which a forked child can read without a lock.
struct Secret {
  std::string text;
  const Secret* next;
};
std::atomic<const Secret*> secrets = nullptr;

}  // namespace

void add_secret(std::string secret) {
  if (secret.empty()) return;
  for (const Secret* known = secrets; known != nullptr; known = known->next) {
    if (known->text == secret) return;
  }
  auto* added = new Secret{std::move(secret), secrets};
  while (!secrets.compare_exchange_weak(added->next, added)) continue;
}

std::string without_secrets(std::string_view text) {
  // Find all matches before replacing any, since one secret may contain or overlap another.
  std::map<std::size_t, std::size_t> end_by_start;
  for (const Secret* secret = secrets; secret != nullptr; secret = secret->next) {
    for (std::size_t at = 0; (at = text.find(secret->text, at)) != std::string_view::npos; ++at) {
      end_by_start[at] = std::max(end_by_start[at], at + secret->text.size());
    }
  }
  std::string shown;
  std::size_t done = 0;
  for (const auto& [start, end] : end_by_start) {
    if (start >= done) shown.append(text.substr(done, start - done)).append("[redacted]");
    done = std::max(done, end);
  }
  shown.append(text.substr(done));
  return shown;
}

void report(std::string_view message) {
  std::fputs(("rlrun: " + printable(without_secrets(message)) + "\n").c_str(), stderr);
}

}  // namespace rlrun
