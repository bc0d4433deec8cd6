// `rlrun dashboard`, as a browser and other programs see it.
#pragma once

#include "support/running.hpp"

namespace rlrun::test {

class Dashboard {
 public:
  Dashboard(const User& user, const Words& arguments);

  /// The whole reply. `header` is one line of the request, if it is not empty.
  [[nodiscard]] std::string ask(const std::string& target, const std::string& header) const;
  /// The body of the reply, with the token.
  [[nodiscard]] std::string get(const std::string& path) const;
  /// The document in Chromium, after the page's first drawing.
  [[nodiscard]] std::string page() const;

  Running server;
  int port = 0;
  std::string token;

 private:
  const User& user_;
};

}  // namespace rlrun::test
