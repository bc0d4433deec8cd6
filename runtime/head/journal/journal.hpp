// The head's write-ahead journal: the head sends no message until the state changes that preceded
// it are on disk (guarantee S4).
//
// 1. Each service of the head marks the records that it changes as dirty. They are written
//    atomically between iterations of its event loop, so the disk always has a state that the
//    service has been in.
// 2. An outgoing message is queued until every change up to the end of that iteration is on disk.
// 3. A separate writer service does the disk I/O, so the other services do not block.
#pragma once

#include <functional>
#include <map>
#include <set>

#include "runtime/head/journal/storage.hpp"
#include "runtime/link/links.hpp"
#include "runtime/wire/journal.capnp.h"

namespace rlrun::head {

using Kind = wire::Record::Which;

/// The journal records that the previous head process left; empty on a first start.
class Records {
 public:
  explicit Records(const std::vector<JournalStorage::Row>& rows);
  /// Returns the records of one kind, by id.
  [[nodiscard]] const std::map<std::uint64_t, wire::Kept<wire::Record>>& of(Kind kind) const;

 private:
  std::map<Kind, std::map<std::uint64_t, wire::Kept<wire::Record>>> records_;
};

/// A wrapper of one service's `link::Io` that delays outgoing messages until the journal is
/// flushed.
class Journal final : public link::Io {
 public:
  /// A callback that fills in the record for `id`, or returns false to have the record deleted.
  using Describe = std::function<bool(std::uint64_t id, wire::Record::Builder record)>;

  /// The journal does all its disk I/O on the event loop `writer`.
  Journal(link::Io& service, Clock& writer, JournalStorage& disk)
      : service_(service), writer_(writer), disk_(disk) {}

  /// Registers the callback that serializes one kind of journal record.
  void declare(Kind kind, Describe describe) { describers_[kind] = std::move(describe); }
  /// Marks a record as dirty, so that the next flush writes it.
  template <class Id>
  void touch(Kind kind, Id id) {
    touched_.emplace(kind, raw(id));
    flush_soon();
  }
  /// Runs `action` once all changes so far are on disk. It is queued in order with the outgoing
  /// messages that also wait for the disk.
  void then(Action action);
  /// Returns an interface that sends messages at once, without waiting for a journal flush. Use it
  /// only for messages that reveal no journaled state and must not wait for the disk.
  link::Links& unheld() { return service_; }

  LinkId connect(const Address& address, link::Target target, link::Handler& handler) override {
    return service_.connect(address, target, handler);
  }
  void accept(link::Target target, link::Handler& handler) override {
    service_.accept(target, handler);
  }
  void send_frame(LinkId link, std::span<const std::byte> frame) override;
  void close(LinkId link) override;

  [[nodiscard]] TimePoint now() const override { return service_.now(); }
  [[nodiscard]] TimePoint monotonic() const override { return service_.monotonic(); }
  void after(Duration delay, Action action) override { service_.after(delay, std::move(action)); }
  void post(Action action) override { service_.post(std::move(action)); }

 private:
  void flush_soon();
  void flush();
  void release(const std::vector<Action>& actions);

  link::Io& service_;
  Clock& writer_;
  JournalStorage& disk_;
  std::map<Kind, Describe> describers_;
  std::set<std::pair<Kind, std::uint64_t>> touched_;
  std::vector<Action> held_;
  /// True from when a flush is scheduled until the messages and actions that wait for it have been
  /// sent or run.
  bool flushing_ = false;
};

}  // namespace rlrun::head
