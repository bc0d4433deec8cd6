#include "actors/worker/methods.hpp"

#include <boost/core/demangle.hpp>

#include <deque>

#include "actors/core/access.hpp"
#include "actors/core/schema.hpp"
#include "runtime/worker/activity.hpp"

namespace rlrun::detail {
namespace {

/// A table of the type schemas that a set of methods uses, at any depth, without duplicates.
class TypeSchemas {
 public:
  std::uint32_t add(TypeSchema::Of of) {
    const auto [entry, is_new] = indices_.try_emplace(of, type_schemas_.size());
    if (is_new) {
      for (const TypeSchema::Of part : type_schemas_.emplace_back(of()).parts) add(part);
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

}  // namespace

void describe_methods(wire::Methods::Builder to, std::type_index type) {
  std::vector<const Callable*> methods = methods_of(type);
  std::ranges::sort(methods, {}, [](const Callable* one) { return one->method.name; });
  TypeSchemas type_schemas;
  auto list = to.initMethods(methods.size());
  for (unsigned index = 0; const Callable* callable : methods) {
    const caller::Method& method = callable->method;
    auto entry = list[index++];
    entry.setName(wire::text(worker::without_class(method.name)));
    entry.setId(method.id);
    entry.setSignatureHash(method.signature_hash);
    entry.setTypeSchema(type_schemas.add(callable->type_schema));
  }
  type_schemas.write(to);
}

}  // namespace rlrun::detail
