#include "actors/api/group.hpp"

#include <fmt/format.h>

#include "actors/core/handles.hpp"
#include "actors/core/head_request.hpp"

namespace rlrun::detail {
namespace {

ActorId id_of(const GroupHandle& group) {
  if (group.id == 0) throw Error("this Group is empty: it was never assigned");
  return ActorId{group.id};
}

void check_rank(std::size_t rank, std::size_t size) {
  if (rank >= size) throw Error(fmt::format("a group of {} has no member {}", size, rank));
}

}  // namespace

caller::GroupView& view_of(Process& process, link::Lock& lock, const GroupHandle& group) {
  caller::GroupView& view = process.caller.group(id_of(group));
  process.wait(
      lock, kNever, [&] { return view.is_known(); },
      [&] { return "an answer from " + process.control.peer(); });
  if (view.failure) view.failure->raise();
  return view;
}

std::optional<GroupHandle> find_group(const std::string& name) {
  Process& process = Process::get();
  const auto answer = process.ask(
      process.control, [&](wire::Builder message) { message.setFindGroup(wire::text(name)); });
  if (!answer->isGroupState()) return std::nullopt;
  return GroupHandle{answer->getGroupState().getId()};
}

Members members(const GroupHandle& group) {
  if (!group.pinned.empty()) return group.pinned;
  Process& process = Process::get();
  link::Lock lock = process.loop.lock();
  const caller::GroupView& view = view_of(process, lock, group);
  Members all;
  all.reserve(view.members.size());
  for (const ActorId member : view.members) all.push_back({raw(member), view.name_of(all.size())});
  return all;
}

Members members(const GroupHandle& group, std::size_t items) {
  Members all = members(group);
  if (items != all.size()) {
    throw Error(fmt::format("cannot scatter {} items over a group of {}", items, all.size()));
  }
  return all;
}

ActorHandle member(const GroupHandle& group, std::size_t rank) {
  if (!group.pinned.empty()) {
    check_rank(rank, group.pinned.size());
    return group.pinned[rank];
  }
  Process& process = Process::get();
  link::Lock lock = process.loop.lock();
  const caller::GroupView& view = view_of(process, lock, group);
  check_rank(rank, view.members.size());
  return {raw(view.members[rank]), view.name_of(rank)};
}

std::size_t size(const GroupHandle& group) {
  if (!group.pinned.empty()) return group.pinned.size();
  Process& process = Process::get();
  link::Lock lock = process.loop.lock();
  return view_of(process, lock, group).members.size();
}

FuturePtr resize(const GroupHandle& group, std::size_t size) {
  check_group_size(static_cast<std::int64_t>(size));
  const ActorId id = id_of(group);
  static auto* const head_request =
      new HeadRequest("a resize", "the calls that its leaving members have");
  auto result = std::make_shared<refs::Future>(*head_request, head_request->name);
  Process& process = Process::get();
  const link::Lock lock = process.loop.lock();
  process.control.ask(
      [&](wire::Builder message) {
        auto body = message.initResize();
        body.setGroup(raw(id));
        body.setSize(size);
        body.setSeed(raw(process.ids.next<ActorId>()));
      },
      [result](wire::Reader answer) { HeadRequest::settle(*result, answer); });
  return result;
}

}  // namespace rlrun::detail
