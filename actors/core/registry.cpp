#include "actors/core/registry.hpp"

#include <boost/core/demangle.hpp>
#include <fmt/format.h>

#include <algorithm>
#include <deque>
#include <map>
#include <mutex>
#include <unordered_map>

#include "actors/core/method_table.hpp"
#include "actors/core/schema.hpp"

namespace rlrun::detail {
namespace {

std::string readable(const char* mangled) { return boost::core::demangle(mangled); }

/// Maps ids to remote functions, methods or constructors. An id is a hash of the callable's name,
/// made odd so that it is never 0. When two callables hash alike, the later one gets the next free
/// id. All processes of one executable register in the same order, and so agree on the ids.
class Table {
 public:
  void add(std::string_view key, Callable& callable) {
    callable.method.id = stable_hash(key) | 1U;
    while (!by_id_.emplace(callable.method.id, &callable).second) callable.method.id += 2;
  }

  [[nodiscard]] Callable* find(std::uint64_t id) const {
    const auto found = by_id_.find(id);
    return found == by_id_.end() ? nullptr : found->second;
  }

 private:
  std::unordered_map<std::uint64_t, Callable*> by_id_;
};

struct Class {
  std::string name;
  SnapshotPair snapshot;
  Table methods;
  std::map<std::type_index, Callable> by_tag;
};

struct Registry {
  std::map<std::type_index, Class> classes;
  std::deque<Callable> constructors;
  Table constructor_ids;
  /// Guards the lazy building of schemas, whose first use may be on any thread. If they were built
  /// eagerly, each worker would build every schema of its program before `main`.
  std::mutex first_use;
};

/// Returns the registry. It is never destroyed, since the I/O thread reads methods' names until the
/// process is gone.
Registry& registry() {
  static auto* const only = new Registry;
  return *only;
}

const Callable& with_schema(Callable& callable) {
  const std::lock_guard lock(registry().first_use);
  caller::Method& method = callable.method;
  if (method.schema.empty()) {
    method.schema = schema_of(callable.type_schema);
    method.signature_hash = stable_hash(method.schema);
    if (callable.invoker == nullptr) method.declaration = declaration_of(callable);
  }
  return callable;
}

/// Returns the id table of actor constructors, after assigning any missing ids. The ids cannot be
/// assigned during static initialization, since a class may be registered after its constructors.
const Table& constructor_ids() {
  Registry& all = registry();
  const std::lock_guard lock(all.first_use);
  for (Callable& constructor : all.constructors) {
    const auto owner = all.classes.find(constructor.type);
    if (constructor.method.id != 0 || owner == all.classes.end()) continue;
    all.constructor_ids.add(owner->second.name + "\n" + schema_of(constructor.type_schema),
                            constructor);
  }
  return all.constructor_ids;
}

}  // namespace

std::uint64_t stable_hash(std::string_view text) {
  std::uint64_t hash = 0xcbf29ce484222325;
  for (const unsigned char c : text) hash = (hash ^ c) * 0x100000001b3;
  return hash;
}

bool add_class(const std::type_info& type, const char* name, Invoker save, Invoker restore) {
  registry().classes[type].name = name;
  registry().classes[type].snapshot = {save, restore};
  return true;
}

bool add_method(const std::type_info& type, const std::type_info& tag, const char* name,
                const std::type_info& shape, Invoker invoker, TypeSchema::Of type_schema,
                MethodKind kind) {
  Class& owner = registry().classes[type];
  // Ignore duplicates: an RLRUN_ACTOR or RLRUN_TASK in a header registers its methods again in
  // every source file that includes the header.
  if (owner.by_tag.contains(tag)) return true;
  const caller::Method method{
      .name = owner.name.empty() ? name : fmt::format("{}::{}", owner.name, name),
      .signature = readable(shape.name()),
      .kind = kind == MethodKind::plain       ? caller::Method::Kind::plain
              : kind == MethodKind::coroutine ? caller::Method::Kind::coroutine
                                              : caller::Method::Kind::generator};
  owner.methods.add(
      name, owner.by_tag.emplace(tag, Callable{method, type, invoker, type_schema}).first->second);
  return true;
}

const Callable* add_constructor(const std::type_info& type, Invoker invoker,
                                TypeSchema::Of type_schema) {
  return &registry().constructors.emplace_back(Callable{{}, type, invoker, type_schema});
}

const std::string& class_name(std::type_index type) {
  const auto found = registry().classes.find(type);
  if (found != registry().classes.end()) return found->second.name;
  throw Error(
      fmt::format("{0} is not an actor class; add RLRUN_ACTOR({0}, its methods...) after it, or "
                  "RLRUN_INTERFACE for a Python class",
                  readable(type.name())));
}

const Callable& find_method(const std::type_info& type, const std::type_info& tag) {
  if (const auto owner = registry().classes.find(type); owner != registry().classes.end()) {
    if (const auto found = owner->second.by_tag.find(tag); found != owner->second.by_tag.end()) {
      return with_schema(found->second);
    }
  }
  const std::string text = readable(tag.name());
  const std::size_t start = text.find('<') + 1;
  throw Error(fmt::format("{} is not listed in {}", text.substr(start, text.size() - start - 1),
                          type == typeid(void)
                              ? "an RLRUN_TASK(...)"
                              : fmt::format("RLRUN_ACTOR({}, ...)", class_name(type))));
}

bool has_coroutines(const std::type_info& type) {
  return std::ranges::any_of(methods_of(type), [](const Callable* one) {
    return one->method.kind != caller::Method::Kind::plain;
  });
}

bool is_interface(std::type_index type) {
  return std::ranges::any_of(registry().classes.at(type).by_tag,
                             [](const auto& entry) { return entry.second.invoker == nullptr; });
}

SnapshotPair snapshot_pair(std::type_index type) { return registry().classes.at(type).snapshot; }

std::vector<const Callable*> methods_of(std::type_index type) {
  std::vector<const Callable*> methods;
  if (const auto owner = registry().classes.find(type); owner != registry().classes.end()) {
    for (auto& [tag, method] : owner->second.by_tag) methods.push_back(&with_schema(method));
  }
  return methods;
}

const Callable* method_by_id(std::type_index type, std::uint64_t id) {
  const auto owner = registry().classes.find(type);
  Callable* found = owner == registry().classes.end() ? nullptr : owner->second.methods.find(id);
  return found == nullptr ? nullptr : &with_schema(*found);
}

const Callable* constructor_by_id(std::uint64_t id) { return constructor_ids().find(id); }

std::uint64_t id_of_constructor(const Callable& constructor) {
  constructor_ids();
  return constructor.method.id;
}

}  // namespace rlrun::detail
