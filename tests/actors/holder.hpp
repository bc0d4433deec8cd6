// An actor that makes, keeps and checks objects.
#pragma once

#include <unistd.h>

#include <csignal>
#include <map>

#include "driver/driver.hpp"
#include "support/pattern.hpp"

namespace rlrun::test {

inline Ref<Buffer> make_object(int key, std::size_t size) {
  MutableBuffer buffer = allocate(size);
  write_pattern(key, buffer.bytes());
  return std::move(buffer).seal();
}

inline bool is_intact(int key, const Buffer& buffer) { return has_pattern(key, buffer.bytes()); }

// NOLINTBEGIN(readability-convert-member-functions-to-static)
class Holder {
 public:
  using Refs = std::map<int, Ref<Buffer>>;

  explicit Holder(Refs refs = {}) : refs_(std::move(refs)) {}

  void make(int key, std::size_t size) { refs_[key] = make_object(key, size); }
  [[nodiscard]] Ref<Buffer> give(int key) const { return refs_.at(key); }
  void take(int key, const Ref<Buffer>& ref) { refs_[key] = ref; }
  void drop(int key) { refs_.erase(key); }
  [[nodiscard]] bool has(int key) const { return refs_.contains(key); }
  [[nodiscard]] bool check(int key) const { return is_intact(key, refs_.at(key).get()); }
  [[nodiscard]] bool check_given(int key, const Buffer& buffer) const {
    return is_intact(key, buffer);
  }

  void pass(int key, const Actor<Holder>& to, bool then_die) const;
  void pass_boxed(int key, const Actor<Holder>& to) const;
  void take_boxed(int key, const std::pair<std::string, Ref<Buffer>>& box) {
    refs_[key] = box.second;
  }
  void send(int key, const Channel<Ref<Buffer>>& to) const { to.send(refs_.at(key)); }
  void receive(int key, const Channel<Ref<Buffer>>& from) {
    refs_[key] = from.receive().value_or(Ref<Buffer>());
  }

  void die() const { std::raise(SIGKILL); }

 private:
  Refs refs_;
};
// NOLINTEND(readability-convert-member-functions-to-static)
RLRUN_ACTOR(Holder, make, give, take, drop, has, check, check_given, pass, pass_boxed, take_boxed,
            send, receive, die);

inline void Holder::pass(int key, const Actor<Holder>& to, bool then_die) const {
  // With the link open, the next call is on its way as soon as it is made.
  to.call<&Holder::has>(key).get();
  const auto taken = to.call<&Holder::take>(key, refs_.at(key));
  if (then_die) die();
  taken.get();
}

/// Inside an object that is itself in the store.
inline void Holder::pass_boxed(int key, const Actor<Holder>& to) const {
  to.call<&Holder::take_boxed>(key, put(std::pair(std::string(100 * kKiB, ' '), refs_.at(key))))
      .get();
}

inline std::size_t bytes_in_all_stores() {
  std::size_t sum = 0;
  for (const Node& node : nodes()) sum += stored_bytes(node);
  return sum;
}

/// The first spawn puts the driver's executable into two stores.
inline std::size_t program_bytes() { return std::filesystem::file_size("/proc/self/exe"); }

/// An actor that has started. The copies of the executable are made by then.
inline Actor<Holder> holder_on(const Node& node) {
  auto holder = spawn<Holder>({.on = node}).pinned();
  static const bool copied = eventually([] {
    return bytes_in_all_stores() >= std::min<std::size_t>(nodes().size(), 2) * program_bytes();
  });
  EXPECT_TRUE(copied);
  return holder;
}

}  // namespace rlrun::test
