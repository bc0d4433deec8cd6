// What nearly every test needs.
#pragma once

#include <gmock/gmock.h>

#include <chrono>
#include <filesystem>
#include <functional>
#include <string>

#include "base/clock.hpp"
#include "base/os/temporary_folder.hpp"

namespace rlrun::test {

using namespace std::chrono_literals;
using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Not;

inline constexpr std::size_t kKiB = 1024;
inline constexpr std::size_t kMiB = 1024 * kKiB;

/// Long enough for anything on a busy machine. No test measures speed.
inline constexpr Duration kPatience = std::chrono::seconds(60);

/// Whether `holds` becomes true in time.
[[nodiscard]] bool eventually(const std::function<bool()>& holds, Duration limit = kPatience);

/// The message of the `Exception` that `action` throws.
template <class Exception>
std::string error_of(const auto& action) {
  try {
    action();
  } catch (const Exception& error) {
    return error.what();
  }
  ADD_FAILURE() << "nothing was thrown";
  return "";
}

class Scratch : public TemporaryFolder {
 public:
  Scratch() : TemporaryFolder("test") {}

  [[nodiscard]] std::string operator/(const std::string& name) const { return path() / name; }
  /// Returns the file's path.
  std::string write(const std::string& name,
                    std::string_view content) const;  // NOLINT(*-nodiscard)
};

/// From /proc/PID/status, such as "VmHWM", in bytes.
std::size_t memory_figure(int pid, const std::string& name);
int parent_of(int pid);

/// A zombie is not.
bool is_running(int pid);

}  // namespace rlrun::test
