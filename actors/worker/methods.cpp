#include "actors/worker/methods.hpp"

#include <boost/core/demangle.hpp>

#include "actors/core/access.hpp"
#include "actors/core/schema.hpp"
#include "runtime/worker/activity.hpp"

namespace rlrun::detail {
namespace {

/// Every form that some methods lead to, each once.
class Forms {
 public:
  std::uint32_t add(Form::Of of) {
    const auto [entry, is_new] = indices_.try_emplace(of, forms_.size());
    if (is_new) {
      for (const Form::Of part : forms_.emplace_back(of()).parts) add(part);
    }
    return entry->second;
  }

  void write(wire::Methods::Builder to) const {
    auto list = to.initForms(forms_.size());
    for (unsigned index = 0; const Form& form : forms_) write(list[index++], form);
  }

 private:
  void write(wire::Form::Builder to, const Form& form) const {
    to.setKind(raw(form.kind));
    if (form.type != nullptr) to.setType(wire::text(boost::core::demangle(form.type->name())));
    to.setSize(form.size);
    auto parts = to.initParts(form.parts.size());
    for (unsigned index = 0; index < parts.size(); ++index) {
      parts[index].setForm(indices_.at(form.parts[index]));
      if (form.kind != Form::Kind::record) continue;
      parts[index].setName(wire::text(field_name(form, index)));
      if (form.write_default != nullptr) write_default(parts[index], form, index);
    }
  }

  /// Not for a field whose default would need the store, or is a handle that leads nowhere.
  void write_default(wire::Form::Part::Builder to, const Form& record, unsigned field) const {
    std::set<Form::Of> seen;
    if (!is_data(record.parts[field], seen)) return;
    Writer encoded;
    record.write_default(encoded, field);
    to.setHasDefault(true);
    to.setByDefault(wire::data(Access::encoded_by(encoded)));
  }

  bool is_data(Form::Of of, std::set<Form::Of>& seen) const {
    const Form& form = forms_[indices_.at(of)];
    if (form.kind == Form::Kind::opaque || form.kind >= Form::Kind::ref) return false;
    return !seen.insert(of).second ||
           std::ranges::all_of(form.parts, [&](Form::Of part) { return is_data(part, seen); });
  }

  std::deque<Form> forms_;
  std::map<Form::Of, std::uint32_t> indices_;
};

}  // namespace

void describe_methods(wire::Methods::Builder to, std::type_index type) {
  std::vector<const Callable*> methods = methods_of(type);
  std::ranges::sort(methods, {}, [](const Callable* one) { return one->method.name; });
  Forms forms;
  auto list = to.initMethods(methods.size());
  for (unsigned index = 0; const Callable* callable : methods) {
    const caller::Method& method = callable->method;
    auto entry = list[index++];
    entry.setName(wire::text(worker::without_class(method.name)));
    entry.setId(method.id);
    entry.setSignatureHash(method.signature_hash);
    entry.setForm(forms.add(callable->form));
  }
  forms.write(to);
}

}  // namespace rlrun::detail
