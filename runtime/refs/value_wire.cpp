#include "runtime/refs/value_wire.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "base/text.hpp"

namespace rlrun::refs {
namespace {

constexpr std::size_t kBytesPerRef = 96;

enum class Fit { fits, too_long, too_deep };

Fit measure(const Value& value, int depth, std::size_t& room) {
  if (depth > wire::kMaxNesting) return Fit::too_deep;
  std::size_t size = value.bytes.size() + kBytesPerRef * value.refs.size();
  for (const FuturePtr& ref : value.refs) {
    if (const Failure* failure = ref->failure()) {
      size += failure->text.size() + failure->exception.size();
    }
  }
  if (size > room) return Fit::too_long;
  room -= size;
  for (const FuturePtr& ref : value.refs) {
    if (const Fit fit = measure(ref->value(), depth + 1, room); fit != Fit::fits) return fit;
  }
  return Fit::fits;
}

void add_holds(const Value& value, HoldList& holds) {
  if (value.object) holds.push_back(value.object);
  for (const FuturePtr& ref : value.refs) add_holds(ref->value(), holds);
}

}  // namespace

std::optional<Failure> exceeds_limits(const Value& value, std::size_t limit) {
  std::size_t room = limit;
  const Fit fit = measure(value, 0, room);
  if (fit == Fit::fits) return std::nullopt;
  if (fit == Fit::too_deep) {
    return Failure{.text = fmt::format("refs nest deeper than the limit of {}", wire::kMaxNesting)};
  }
  return Failure{.text = fmt::format("the small values behind the refs in one message pass the "
                                     "limit of {}; put them into fewer, larger objects",
                                     format_bytes(limit))};
}

void write(wire::Value::Builder to, const Value& value, IdSource& ids) {
  if (value.object) {
    to.setObject(raw(value.object->id));
    to.setSize(value.object->size);
    to.setHome(raw(value.object->home));
  } else if (!value.bytes.empty()) {
    to.setBytes(wire::data(value.bytes));
  }
  if (value.refs.empty()) return;
  auto refs = to.initRefs(value.refs.size());
  for (unsigned i = 0; i < refs.size(); ++i) {
    Future& future = *value.refs[i];
    if (future.id == RefId{}) future.id = ids.next<RefId>();
    refs[i].setId(raw(future.id.load()));
    if (const Failure* failure = future.failure()) {
      wire::write(refs[i].initFailure(), *failure);
    } else {
      write(refs[i].initValue(), future.value(), ids);
    }
  }
}

Value read(wire::Value::Reader from, Holds& holds) {
  Value value{.bytes = std::string(wire::view(from.getBytes()))};
  if (from.getObject() != 0) {
    value.object = holds.adopt(ObjectId{from.getObject()}, from.getSize(), NodeId{from.getHome()});
  }
  for (const auto ref : from.getRefs()) {
    const FuturePtr& future = value.refs.emplace_back(std::make_shared<Future>());
    future->id = RefId{ref.getId()};
    if (ref.isFailure()) {
      future->fail(wire::read(ref.getFailure()));
    } else {
      future->resolve(read(ref.getValue(), holds));
    }
  }
  return value;
}

HoldList holds_in(const Value& value) {
  HoldList holds;
  add_holds(value, holds);
  return holds;
}

bool has_missed(const Value& value) {
  return (value.object && value.object->missed) ||
         std::ranges::any_of(value.refs, [](const auto& ref) { return has_missed(ref->value()); });
}

bool has_objects(const Value& value) {
  return value.object != nullptr || std::ranges::any_of(value.refs, [](const auto& ref) {
           return ref->settled() && has_objects(ref->value());
         });
}

}  // namespace rlrun::refs
