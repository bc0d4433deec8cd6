#include "actors/worker/instance.hpp"

#include <rlrun/errors.hpp>

#include <fmt/format.h>

#include "actors/core/access.hpp"

namespace rlrun::detail {
namespace {

/// Returns the failure kind of the exception that is being handled.
Failure::Kind exception_kind() {
  try {
    throw;
  } catch (const ObjectLost&) {
    return Failure::Kind::object_lost;
  } catch (const StoreFull&) {
    return Failure::Kind::store_full;
  } catch (const Unreachable&) {
    return Failure::Kind::unreachable;
  } catch (...) {
    return Failure::Kind::remote;
  }
}

}  // namespace

void Instance::construct(std::uint64_t constructor, const refs::Value& arguments) {
  const Callable* found = constructor_by_id(constructor);
  if (found == nullptr)
    throw Error(
        "the program has none with these types; was it loaded after main began, or has a library "
        "been rebuilt?");
  Invocation call{nullptr, Access::reader_of(arguments, kNever)};
  found->invoker(call);
  object_ = call.object;
  type_ = found->type;
}

refs::Value Instance::save() {
  const refs::Value nothing;
  Invocation call{object_, Access::reader_of(nothing, kNever)};
  snapshot_pair(type_).save(call);
  return Access::value_of(std::move(call.result));
}

void Instance::restore(const refs::Value& state) {
  Invocation call{object_, Access::reader_of(state, kNever)};
  snapshot_pair(type_).restore(call);
}

std::variant<const Callable*, Failure> Instance::find(std::uint64_t method,
                                                      std::uint64_t signature_hash) {
  if (last_found_ == nullptr || last_found_->method.id != method) {
    last_found_ = method_by_id(type_, method);
  }
  const Callable* found = last_found_;
  if (found == nullptr) {
    return Failure{.text = title_ + " has no such method; is it of another class?"};
  }
  if (found->method.signature_hash != signature_hash) {
    return Failure{Failure::Kind::other_signature, found->method.describe_types()};
  }
  return found;
}

refs::Outcome Instance::run(const Callable& method, const refs::Value& arguments,
                            EncodedLater& coroutine) {
  std::optional<Invocation> call;
  try {
    call.emplace(Invocation{object_, Access::reader_of(arguments, kNever)});
    method.invoker(*call);
    coroutine = std::move(call->coroutine);
    return Access::value_of(std::move(call->result));
  } catch (...) {
    return failure_in(method, call ? call->stage : Invocation::Stage::reading);
  }
}

refs::Outcome Instance::outcome_of(const Callable& method, EncodedLater coroutine) {
  auto stage = Invocation::Stage::writing;
  try {
    Writer result;
    try {
      result = std::move(*take_result(coroutine));
    } catch (const CannotWrite& error) {
      std::rethrow_exception(error.cause);
    } catch (...) {
      stage = Invocation::Stage::running;
      throw;
    }
    return Access::value_of(std::move(result));
  } catch (...) {
    return failure_in(method, stage);
  }
}

Failure Instance::failure_in(const Callable& method, Invocation::Stage stage) const {
  if (stage == Invocation::Stage::running) {
    // Report an `ObjectLost` that the method throws as a lost object, not as a generic error. The
    // caller can then recreate the object, just as if it had noticed the loss itself.
    const bool lost = exception_kind() == Failure::Kind::object_lost;
    return {lost ? Failure::Kind::object_lost : Failure::Kind::remote,
            fmt::format("{} in {} threw: {}", method.method.name, title_, exception_text())};
  }
  return {exception_kind(), fmt::format("{} in {} could not {}: {}", method.method.name, title_,
                                        stage == Invocation::Stage::reading ? "read its arguments"
                                                                            : "pass on its result",
                                        exception_text())};
}

}  // namespace rlrun::detail
