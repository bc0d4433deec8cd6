#pragma once

#include <cstdint>
#include <memory>

namespace rlrun::rl::cpu {

constexpr std::int64_t round_up(std::int64_t number, std::int64_t unit) {
  return (number + unit - 1) / unit * unit;
}

/// Memory for the kernels. It is zeroed and aligned, has huge pages where Linux gives them, and
/// takes no room until it is touched.
class Pages {
 public:
  Pages() = default;
  explicit Pages(std::int64_t bytes);

  template <class T = float>
  [[nodiscard]] T* as() const {
    return static_cast<T*>(memory_.get());
  }

 private:
  std::shared_ptr<void> memory_;
};

}  // namespace rlrun::rl::cpu
