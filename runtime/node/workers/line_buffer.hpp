// A worker's output, cut into lines.
#pragma once

#include <string>
#include <string_view>

namespace rlrun::node {

class LineBuffer {
 public:
  /// Returns the lines that `bytes` completes. One that grows too long is broken.
  std::string add(std::string_view bytes);
  /// Returns the unfinished line, if there is one, as a whole one.
  std::string finish();
  /// The last few lines, to explain a death.
  [[nodiscard]] const std::string& last() const { return last_; }

 private:
  std::string take(std::size_t length);

  std::string unfinished_;
  std::string last_;
};

}  // namespace rlrun::node
