// Encodes and decodes a function's arguments according to its signature.
#pragma once

#include <rlrun/stream.hpp>

#include <concepts>
#include <functional>
#include <tuple>
#include <typeinfo>

// Silence GCC's warning about a coroutine frame that holds a type from the user's anonymous
// namespace.
#pragma GCC diagnostic push
#ifndef __clang__
#pragma GCC diagnostic ignored "-Wsubobject-linkage"
#endif

namespace rlrun::detail {

/// A coroutine that returns a method's encoded result. The `Writer` is on the heap to keep the
/// coroutine's frame small.
using EncodedLater = Async<std::unique_ptr<Writer>>;

template <class Given, class Wanted>
concept RefTo = std::same_as<std::remove_cvref_t<Given>, Ref<std::remove_cvref_t<Wanted>>>;

template <class Given, class Wanted>
concept StandsFor = std::convertible_to<Given, Wanted> || RefTo<Given, Wanted>;

/// Writes one argument: a flag that says whether it is a `Ref`, and then the ref or the value.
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

/// The state of one call in a worker. If the call throws, `stage` shows whether the exception came
/// from serialization or from the user's code.
struct Invocation {
  enum class Stage { reading, running, writing };

  void* object;
  Reader arguments;
  Writer result{};
  Stage stage = Stage::reading;
  /// If the method is a coroutine or a generator, this holds a wrapper coroutine that runs it and
  /// encodes its result. The wrapper owns the arguments, and has not started yet.
  EncodedLater coroutine{};
};

enum class MethodKind : std::uint8_t { plain, coroutine, generator };

/// A type trait for a function that returns `R`. It tells whether the function is plain, a
/// coroutine or a generator, what type it produces, and what handle a remote caller gets.
template <class R>
struct Returned {
  static constexpr MethodKind kKind = MethodKind::plain;
  using Result = R;
  using Handle = Ref<R>;
};
template <class T>
struct Returned<Async<T>> : Returned<T> {
  static constexpr MethodKind kKind = MethodKind::coroutine;
};
template <class T>
struct Returned<Generator<T>> {
  static constexpr MethodKind kKind = MethodKind::generator;
  using Result = Stream<T>;
  using Handle = Stream<T>;
};

/// Wraps an error from encoding a coroutine's result, to distinguish it from an exception that the
/// user's coroutine threw.
struct CannotWrite {
  std::exception_ptr cause;
};

template <class... T>
Writer encode_result(const T&... parts) try {
  Writer encoded;
  (encoded.write(parts), ...);
  return encoded;
} catch (...) {
  throw CannotWrite{std::current_exception()};
}

template <class... T>
std::unique_ptr<Writer> box_result(const T&... result) {
  return std::make_unique<Writer>(encode_result(result...));
}

/// Runs `generator`, and sends its items to the reader of the current call's stream.
Async<void> send_items(Frame& generator, Writer (*encode_item)(const Frame&));

template <class T>
Async<void> send_items(const Generator<T>& generator) {
  return send_items(frame_of(generator), [](const Frame& frame) {
    // Prefix the yielded item with the flag `true`, so that the stream's reader can decode it as a
    // non-empty `std::optional`.
    return encode_result(true, *static_cast<const Generator<T>::promise_type&>(frame).item);
  });
}

/// Serializes a remote call's arguments in the caller, and invokes the function in the worker. `R`
/// is the return type, `P` the parameter types, and `C` the class (`void` for a free or static
/// function).
template <class R, class C, class... P>
struct Signature {
  using Result = Returned<std::remove_cvref_t<R>>::Result;
  using Handle = Returned<std::remove_cvref_t<R>>::Handle;
  static constexpr MethodKind kKind = Returned<std::remove_cvref_t<R>>::kKind;
  using Owner = C;
  /// The function's type as error messages show it. The caller and the callee may use different C++
  /// types, as long as those types have the same serialization schema.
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
    Arguments arguments{read_argument<std::remove_cvref_t<P>>(call.arguments)...};
    call.arguments.expect_end();
    call.stage = Invocation::Stage::running;
    if constexpr (kKind != MethodKind::plain) {
      call.coroutine = run_coroutine(function, std::move(arguments));
    } else if constexpr (std::is_void_v<R>) {
      run(function, arguments);
    } else {
      const Result& result = run(function, arguments);
      call.stage = Invocation::Stage::writing;
      call.result.write(result);
    }
  }

 private:
  using Arguments = std::tuple<std::remove_cvref_t<P>...>;

  template <class Function>
  static R run(const Function& function, Arguments& arguments) {
    return std::apply([&](auto&... each) -> R { return function(static_cast<P&&>(each)...); },
                      arguments);
  }

  template <class Function>
  static EncodedLater run_coroutine(Function function, Arguments arguments) {
    R coroutine = run(function, arguments);
    if constexpr (kKind == MethodKind::generator) {
      co_await send_items(coroutine);
      co_return box_result();
    } else if constexpr (std::is_void_v<Result>) {
      co_await coroutine;
      co_return box_result();
    } else {
      const Result result = co_await coroutine;
      co_return box_result(result);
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

#pragma GCC diagnostic pop

namespace rlrun {

/// What a call of `F` returns: a `Ref` to its result, or a `Stream` if it is a generator.
template <auto F>
using RefOf = detail::SignatureOf<F>::Handle;

/// Whether `F` can be called with `A`: each argument converts to its parameter's type, or is a
/// `Ref` to that type.
template <auto F, class... A>
concept Takes = detail::SignatureOf<F>::template takes<A...>();

/// Whether `F` is a method of the actor class `T`, or a static one, that can be called with `A`.
template <auto F, class T, class... A>
concept Method = (std::is_void_v<typename detail::SignatureOf<F>::Owner> ||
                  std::derived_from<T, typename detail::SignatureOf<F>::Owner>) &&
                 Takes<F, A...>;

}  // namespace rlrun
