// A wrapper for journaled state, which cannot be changed without marking its record as dirty
// (guarantee S4).
#pragma once

#include "runtime/head/journal/journal.hpp"

namespace rlrun::head {

/// Wraps the mutable fields of one record in the head's journal (write-ahead log). The operators
/// `->` and `*` give read-only access to those fields.
template <class State>
class Journaled {
 public:
  /// Construction does not mark the record as dirty, since `state` may have been read from the
  /// journal.
  template <class Id>
  Journaled(Journal& journal, Id id, State state)
      : journal_(journal), id_(raw(id)), state_(std::move(state)) {}
  Journaled(Journaled&&) = default;

  const State& operator*() const { return state_; }
  const State* operator->() const { return &state_; }

  /// Marks the record as dirty, and returns the state for writing. Do not keep the reference after
  /// returning to the event loop: a later write through it would not be journaled.
  [[nodiscard]] State& modify() {
    journal_.touch(State::kKind, id_);
    return state_;
  }
  /// Sets a field without scheduling a journal write. Use it only for a value that was derived from
  /// the journal, and so is already saved.
  template <class Field>
  void restore(Field State::* field, Field value) {
    state_.*field = std::move(value);
  }

 private:
  Journal& journal_;
  std::uint64_t id_;
  State state_;
};

}  // namespace rlrun::head
