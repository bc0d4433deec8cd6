// Links and timers for a part whose messages do not matter.
#pragma once

#include "runtime/link/links.hpp"

namespace rlrun::test {

class Nowhere final : public link::Io {
 public:
  LinkId connect(const Address& /*address*/, link::Target /*target*/,
                 link::Handler& /*handler*/) override {
    return {};
  }
  void accept(link::Target /*target*/, link::Handler& /*handler*/) override {}
  void send_frame(LinkId /*link*/, std::span<const std::byte> /*frame*/) override {}
  void close(LinkId /*link*/) override {}
  [[nodiscard]] TimePoint now() const override { return {}; }
  void after(Duration /*delay*/, Action /*action*/) override {}
  void post(Action /*action*/) override {}
};

}  // namespace rlrun::test
