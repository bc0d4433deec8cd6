#include "base/log.hpp"

#include <atomic>
#include <cstdio>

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
  if (secret.empty() || without_secrets(secret) != secret) return;
  auto* added = new Secret{std::move(secret), secrets};
  while (!secrets.compare_exchange_weak(added->next, added)) continue;
}

std::string without_secrets(std::string_view text) {
  constexpr std::string_view kRedacted = "[redacted]";
  std::string shown(text);
  for (const Secret* secret = secrets; secret != nullptr; secret = secret->next) {
    for (std::size_t at = 0; (at = shown.find(secret->text, at)) != std::string::npos;
         at += kRedacted.size()) {
      shown.replace(at, secret->text.size(), kRedacted);
    }
  }
  return shown;
}

void report(std::string_view message) {
  std::fputs(("rlrun: " + printable(without_secrets(message)) + "\n").c_str(), stderr);
}

}  // namespace rlrun
