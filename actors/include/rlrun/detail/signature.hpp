// Encodes and decodes a function's arguments according to its signature.
#pragma once

#include <rlrun/ref.hpp>

#include <concepts>
#include <functional>
#include <tuple>
#include <typeinfo>

namespace rlrun::detail {

template <class Given, class Wanted>
concept RefTo = std::same_as<std::remove_cvref_t<Given>, Ref<std::remove_cvref_t<Wanted>>>;

template <class Given, class Wanted>
concept StandsFor = std::convertible_to<Given, Wanted> || RefTo<Given, Wanted>;

/// Writes one argument, after a flag that says whether the value follows or a ref to it.
template <class Value, class Given>
void write_argument(Writer& to, Given&& given) {
  to.write(RefTo<Given, Value>);
  if constexpr (RefTo<Given, Value>) {
    to.write_ref(given.future(), true);
  } else {
    to.write<Value>(std::forward<Given>(given));
  }
}

template <class Value>
Value read_argument(Reader& from) {
  return from.read<bool>() ? from.follow_ref().read_all<Value>() : from.read<Value>();
}

/// The state of one call in a worker. `stage` tells a serialization error from an exception that
/// the user's code threw.
struct Invocation {
  enum class Stage { reading, running, writing };

  void* object;
  Reader arguments;
  Writer result{};
  Stage stage = Stage::reading;
};

/// The argument encoder and the invoker for a function with the result `R` and the parameters `P`.
/// `C` is its class, or `void` for a free or static function.
template <class R, class C, class... P>
struct Signature {
  using Result = std::remove_cvref_t<R>;
  using Owner = C;
  /// The function type that error messages show. Caller and callee need agree only on the
  /// `type_schema`.
  using Shape = Result(std::remove_cvref_t<P>...);

  static TypeSchema type_schema() {
    return schema_with<Result, std::remove_cvref_t<P>...>(TypeSchema::Kind::method);
  }

  template <class... A>
  static constexpr bool takes() {
    if constexpr (sizeof...(A) == sizeof...(P)) {
      return (StandsFor<A, P> && ...);
    } else {
      return false;
    }
  }

  template <class... A>
  static Writer encode(A&&... arguments) {
    Writer to;
    (write_argument<std::remove_cvref_t<P>>(to, std::forward<A>(arguments)), ...);
    return to;
  }

  template <class Function>
  static void invoke(Invocation& call, const Function& function) {
    std::tuple<std::remove_cvref_t<P>...> arguments{
        read_argument<std::remove_cvref_t<P>>(call.arguments)...};
    call.arguments.expect_end();
    const auto run = [&](auto&... each) -> R { return function(static_cast<P&&>(each)...); };
    call.stage = Invocation::Stage::running;
    if constexpr (std::is_void_v<R>) {
      std::apply(run, arguments);
    } else {
      const Result& result = std::apply(run, arguments);
      call.stage = Invocation::Stage::writing;
      call.result.write(result);
    }
  }
};

template <class F>
struct SignatureOfType;
template <class R, bool N, class... P>
struct SignatureOfType<R (*)(P...) noexcept(N)> : Signature<R, void, P...> {};
template <class R, class C, bool N, class... P>
struct SignatureOfType<R (C::*)(P...) noexcept(N)> : Signature<R, C, P...> {};
template <class R, class C, bool N, class... P>
struct SignatureOfType<R (C::*)(P...) const noexcept(N)> : Signature<R, C, P...> {};

template <auto F>
using SignatureOf = SignatureOfType<decltype(F)>;

}  // namespace rlrun::detail

namespace rlrun {

template <auto F>
using RefOf = Ref<typename detail::SignatureOf<F>::Result>;

/// Whether `F` can be called with `A`: each argument converts to its parameter's type, or is a
/// `Ref` to that type.
template <auto F, class... A>
concept Takes = detail::SignatureOf<F>::template takes<A...>();

template <auto F, class T, class... A>
concept Method = (std::is_void_v<typename detail::SignatureOf<F>::Owner> ||  // A static method.
                  std::derived_from<T, typename detail::SignatureOf<F>::Owner>) &&
                 Takes<F, A...>;

}  // namespace rlrun
