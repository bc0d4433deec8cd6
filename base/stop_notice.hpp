// How a launcher asks the drivers of its program to stop, without a signal.
//
// A signal would end a driver that does not listen, and would not pass through a script. And only a
// job whose driver has heard the notice is worth another attempt.
#pragma once

#include "base/environment.hpp"
#include "base/fd.hpp"

namespace rlrun {

class StopNotice {
 public:
  /// Lets a program with these variables, and all that it starts, see it.
  void show_to(Environment& environment) const;

  void post() const;
  [[nodiscard]] bool has_listener() const;
  [[nodiscard]] bool was_heard() const;

  /// In a driver, which thereby becomes a listener.
  static bool is_posted();

 private:
  Fd flags_ = make_memory_file("rlrun-stop-notice");
};

}  // namespace rlrun
