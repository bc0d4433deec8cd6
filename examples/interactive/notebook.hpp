// What the two programs of this folder share.
#pragma once

#include <rlrun/rlrun.hpp>

class Notebook {
 public:
  /// Returns the number of notes.
  std::size_t add(const std::string& note) {
    notes_.push_back(note);
    return notes_.size();
  }
  [[nodiscard]] std::vector<std::string> read() const { return notes_; }

 private:
  std::vector<std::string> notes_;
};
RLRUN_ACTOR(Notebook, add, read);
