#include "actors/core/method_table.hpp"

#include <boost/core/demangle.hpp>

#include <deque>
#include <mutex>

#include "actors/core/access.hpp"
#include "actors/core/schema.hpp"
#include "base/text.hpp"

namespace rlrun::detail {
namespace {

/// A table of the type schemas that a set of methods uses, at any depth, without duplicates.
class TypeSchemas {
 public:
  std::uint32_t add(TypeSchema::Of of) {
    const auto [entry, is_new] = indices_.try_emplace(of, type_schemas_.size());
    if (is_new) {
      const TypeSchema& type_schema = type_schemas_.emplace_back(of());
      for (const TypeSchema::Of part : type_schema.parts) add(part);
      if (type_schema.item != nullptr) add(type_schema.item);
    }
    return entry->second;
  }

  void write(wire::Methods::Builder to) const {
    auto list = to.initTypeSchemas(type_schemas_.size());
    for (unsigned index = 0; const TypeSchema& type_schema : type_schemas_)
      write(list[index++], type_schema);
  }

 private:
  void write(wire::TypeSchema::Builder to, const TypeSchema& type_schema) const {
    to.setKind(raw(type_schema.kind));
    if (type_schema.type != nullptr)
      to.setType(wire::text(boost::core::demangle(type_schema.type->name())));
    to.setSize(type_schema.size);
    if (type_schema.item != nullptr) to.setItem(static_cast<int>(indices_.at(type_schema.item)));
    auto parts = to.initParts(type_schema.parts.size());
    for (unsigned index = 0; index < parts.size(); ++index) {
      parts[index].setTypeSchema(indices_.at(type_schema.parts[index]));
      if (type_schema.kind != TypeSchema::Kind::record) continue;
      parts[index].setName(wire::text(field_name(type_schema, index)));
      if (type_schema.write_default != nullptr) write_default(parts[index], type_schema, index);
    }
  }

  /// Writes a field's default value, unless its type contains a ref, a buffer, a handle or a custom
  /// encoding. Encoding such a default could need the object store, or fail on an empty handle.
  void write_default(wire::TypeSchema::Part::Builder to, const TypeSchema& record,
                     unsigned field) const {
    std::set<TypeSchema::Of> seen;
    if (!is_data(record.parts[field], seen)) return;
    Writer encoded;
    record.write_default(encoded, field);
    to.setHasDefault(true);
    to.setByDefault(wire::data(Access::encoded_by(encoded)));
  }

  bool is_data(TypeSchema::Of of, std::set<TypeSchema::Of>& seen) const {
    const TypeSchema& type_schema = type_schemas_[indices_.at(of)];
    if (type_schema.kind == TypeSchema::Kind::opaque || type_schema.kind >= TypeSchema::Kind::ref)
      return false;
    return !seen.insert(of).second ||
           std::ranges::all_of(type_schema.parts,
                               [&](TypeSchema::Of part) { return is_data(part, seen); });
  }

  std::deque<TypeSchema> type_schemas_;
  std::map<TypeSchema::Of, std::uint32_t> indices_;
};

/// Returns the process's one copy of `method`. Calls refer to their method until they are answered.
const Callable& keep_for_good(const caller::Method& method) {
  static std::mutex mutex;
  static auto* const kept =
      new std::map<std::tuple<std::uint64_t, std::uint64_t, caller::Method::Kind>, Callable>;
  const std::lock_guard guard(mutex);
  return kept
      ->try_emplace({method.id, method.signature_hash, method.kind},
                    Callable{method, typeid(void), nullptr})
      .first->second;
}

}  // namespace

void describe_methods(wire::Methods::Builder to, std::vector<const Callable*> methods) {
  std::ranges::sort(methods, {}, [](const Callable* one) { return one->method.name; });
  TypeSchemas type_schemas;
  auto list = to.initMethods(methods.size());
  for (unsigned index = 0; const Callable* callable : methods) {
    const caller::Method& method = callable->method;
    auto entry = list[index++];
    entry.setName(wire::text(wire::without_class(method.name)));
    entry.setId(method.id);
    entry.setSignatureHash(method.signature_hash);
    entry.setKind(raw(method.kind));
    entry.setTypeSchema(type_schemas.add(callable->type_schema));
  }
  type_schemas.write(to);
}

std::string declaration_of(const Callable& method) {
  wire::FrameBuilder frame;
  describe_methods(frame.root<wire::Methods>(), {&method});
  return std::string(text_of(frame.finish()));
}

const Callable& untyped_method(const std::string& name, caller::Method::Kind kind,
                               wire::Methods::Encoding encoding) {
  wire::FrameBuilder frame;
  auto entry = frame.root<wire::Methods>().initMethods(1)[0];
  entry.setName(wire::text(name));
  entry.setKind(raw(kind));
  entry.setEncoding(encoding);
  const std::string declaration(text_of(frame.finish()));
  return keep_for_good({.id = stable_hash(name) | 1U,
                        .signature_hash = stable_hash(declaration),
                        .name = name,
                        .signature = "a Python method",
                        .kind = kind,
                        .declaration = declaration});
}

const Callable& described_method(wire::Methods::Method::Reader method,
                                 const std::string& signature) {
  return keep_for_good({.id = method.getId(),
                        .signature_hash = method.getSignatureHash(),
                        .name = wire::read(method.getName()),
                        .signature = signature,
                        .kind = caller::Method::Kind{method.getKind()}});
}

}  // namespace rlrun::detail
