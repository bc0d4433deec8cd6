// The world as a service of the head sees it: nothing leaves before the journal has it (S4).
//
// 1. The service marks what it changes. Between its turns those records are written, all or none,
//    so the disk always has a state that the service has been in.
// 2. What it sends is held until every change made up to that turn is on disk.
// 3. Another service does the writing, so this one goes on meanwhile.
#pragma once

#include <functional>
#include <map>
#include <set>

#include "runtime/head/journal/storage.hpp"
#include "runtime/link/links.hpp"
#include "runtime/wire/journal.capnp.h"

namespace rlrun::head {

using Kind = wire::Record::Which;

/// What an earlier head left, if there was one.
class Records {
 public:
  explicit Records(const std::vector<JournalStorage::Row>& rows);
  /// By id.
  [[nodiscard]] const std::map<std::uint64_t, wire::Kept<wire::Record>>& of(Kind kind) const;

 private:
  std::map<Kind, std::map<std::uint64_t, wire::Kept<wire::Record>>> records_;
};

class Journal final : public link::Io {
 public:
  /// Fills in the record of that id, or returns false if the thing is gone.
  using Describe = std::function<bool(std::uint64_t id, wire::Record::Builder record)>;

  /// `disk` is used only in `writer`.
  Journal(link::Io& service, Clock& writer, JournalStorage& disk)
      : service_(service), writer_(writer), disk_(disk) {}

  void declare(Kind kind, Describe describe) { describers_[kind] = std::move(describe); }
  template <class Id>
  void touch(Kind kind, Id id) {
    touched_.emplace(kind, raw(id));
    flush_soon();
  }
  /// Holds `action` as if it were a message.
  void then(Action action);
  /// For what tells nothing of the state, and must not wait for a disk.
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
  bool flushing_ = false;  ///< From the asking for a flush until its actions have been released.
};

}  // namespace rlrun::head
