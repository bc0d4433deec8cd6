// A buffer that splits a worker's output into lines.
#pragma once

#include <string>
#include <string_view>

namespace rlrun::node {

class LineBuffer {
 public:
  /// Returns the lines that `bytes` completes. An overlong line is split.
  std::string add(std::string_view bytes);
  /// Returns the unfinished line, if there is one, with a newline added.
  std::string finish();
  /// Returns the last few lines, for the report of a worker's death.
  [[nodiscard]] const std::string& last() const { return last_; }

 private:
  std::string take(std::size_t length);

  std::string unfinished_;
  std::string last_;
};

}  // namespace rlrun::node
