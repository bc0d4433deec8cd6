// The registry of the classes, methods and tasks that a program's workers can run. Static
// initializers fill it before `main`, identically in every process.
#pragma once

#include <rlrun/detail/signature.hpp>

#include <typeinfo>

namespace rlrun::detail {

/// The registry's entry for a method, a task or a constructor.
struct Callable;
using Invoker = void (*)(Invocation&);

template <auto F>
struct Tag {};

/// Registers an actor class. `save` and `restore` are null unless the class has both methods.
bool add_class(const std::type_info& type, const char* name, Invoker save, Invoker restore);
/// Registers an actor method or a task function. Task functions have no class, so they are
/// registered under the type `void`. An interface's methods have no `invoker`.
bool add_method(const std::type_info& type, const std::type_info& tag, const char* name,
                const std::type_info& shape, Invoker invoker, TypeSchema::Of type_schema,
                MethodKind kind);
/// Registers an actor constructor. `invoker` must construct the actor and store it in
/// `Invocation::object`.
const Callable* add_constructor(const std::type_info& type, Invoker invoker,
                                TypeSchema::Of type_schema);
/// Returns whether any registered method of the class is a coroutine or a generator.
bool has_coroutines(const std::type_info& type);
/// Returns a registered method or task. Throws if no RLRUN_ACTOR or RLRUN_TASK lists it.
const Callable& find_method(const std::type_info& type, const std::type_info& tag);

template <class T>
bool add_class(const char* name) {
  if constexpr (requires(T& actor) { actor.restore(actor.save()); }) {
    using State = std::remove_cvref_t<decltype(std::declval<T&>().save())>;
    return add_class(
        typeid(T), name,
        [](Invocation& call) { call.result.write<State>(static_cast<T*>(call.object)->save()); },
        [](Invocation& call) {
          static_cast<T*>(call.object)->restore(call.arguments.read_all<State>());
        });
  } else {
    return add_class(typeid(T), name, nullptr, nullptr);
  }
}

template <class T, auto F>
bool add_method(const char* name) {
  return add_method(
      typeid(T), typeid(Tag<F>), name, typeid(typename SignatureOf<F>::Shape),
      [](Invocation& call) {
        [[maybe_unused]] T* const object = static_cast<T*>(call.object);
        SignatureOf<F>::invoke(call, [=]<class... A>(A&&... arguments) -> decltype(auto) {
          if constexpr (std::is_void_v<typename SignatureOf<F>::Owner>) {
            return F(std::forward<A>(arguments)...);
          } else {
            return (object->*F)(std::forward<A>(arguments)...);
          }
        });
      },
      SignatureOf<F>::type_schema, SignatureOf<F>::kKind);
}

template <class T, auto F>
const Callable& method() {
  static const Callable& found = find_method(typeid(T), typeid(Tag<F>));
  return found;
}

/// The constructor of the actor class `T` that takes the parameters `P`.
template <class T, class... P>
struct Constructor : Signature<void, void, P...> {
  static void construct(Invocation& call) {
    Signature<void, void, P...>::invoke(
        call, [&](P&&... arguments) { call.object = new T(std::move(arguments)...); });
  }
  /// This constructor's entry in the registry. Any use of this variable instantiates its static
  /// initializer, which runs in every process of the program and so registers it in workers too.
  static inline const Callable* const callable =
      add_constructor(typeid(T), construct, Signature<void, void, P...>::type_schema);
};

/// Maps a constructor's argument type `A` to the type that is sent to the worker. For a `Ref<T>`,
/// `AsGiven` is `Ref<T>` and `Unwrapped` is `T`. For a C string, both are `std::string`.
template <class A>
struct Kept {
  using AsGiven =
      std::conditional_t<std::same_as<A, const char*> || std::same_as<A, char*>, std::string, A>;
  using Unwrapped = AsGiven;
};
template <class T>
struct Kept<Ref<T>> {
  using AsGiven = Ref<T>;
  using Unwrapped = T;
};

template <class T, class... A>
concept TakesAsGiven = std::constructible_from<T, typename Kept<std::decay_t<A>>::AsGiven...>;

/// Selects the constructor of the actor class `T` for the argument types `A`. If `T` accepts the
/// object refs among the arguments, it gets the refs. Otherwise it gets their values.
template <class T, class... A>
using ConstructorFor =
    std::conditional_t<TakesAsGiven<T, A...>,
                       Constructor<T, typename Kept<std::decay_t<A>>::AsGiven...>,
                       Constructor<T, typename Kept<std::decay_t<A>>::Unwrapped...>>;

template <class T, class... A>
concept MadeFrom = TakesAsGiven<T, A...> ||
                   std::constructible_from<T, typename Kept<std::decay_t<A>>::Unwrapped...>;

}  // namespace rlrun::detail

// These macros make the preprocessor rescan their argument more than 256 times. That emulates
// recursion over RLRUN_ACTOR's list of methods: each rescan expands one more method name.
#define RLRUN_DETAIL_RESCAN(...) \
  RLRUN_DETAIL_64(RLRUN_DETAIL_64(RLRUN_DETAIL_64(RLRUN_DETAIL_64(__VA_ARGS__))))
#define RLRUN_DETAIL_64(...) \
  RLRUN_DETAIL_16(RLRUN_DETAIL_16(RLRUN_DETAIL_16(RLRUN_DETAIL_16(__VA_ARGS__))))
#define RLRUN_DETAIL_16(...) \
  RLRUN_DETAIL_4(RLRUN_DETAIL_4(RLRUN_DETAIL_4(RLRUN_DETAIL_4(__VA_ARGS__))))
#define RLRUN_DETAIL_4(...) \
  RLRUN_DETAIL_1(RLRUN_DETAIL_1(RLRUN_DETAIL_1(RLRUN_DETAIL_1(__VA_ARGS__))))
#define RLRUN_DETAIL_1(...) __VA_ARGS__
#define RLRUN_DETAIL_LATER ()
#define RLRUN_DETAIL_MORE() RLRUN_DETAIL_METHODS
#define RLRUN_DETAIL_METHODS(add, Class, name, ...)  \
  &&::rlrun::detail::add<Class, &Class::name>(#name) \
      __VA_OPT__(RLRUN_DETAIL_MORE RLRUN_DETAIL_LATER(add, Class, __VA_ARGS__))
#define RLRUN_DETAIL_PASTE(a, b) a##b
#define RLRUN_DETAIL_FLAG(n) [[maybe_unused]] static const bool RLRUN_DETAIL_PASTE(rlrun_listed_, n)

/// Registers an actor class and lists the methods that can be called remotely. Use this macro at
/// namespace scope.
#define RLRUN_ACTOR(Class, ...)                                              \
  RLRUN_DETAIL_FLAG(__COUNTER__) = ::rlrun::detail::add_class<Class>(#Class) \
      __VA_OPT__(RLRUN_DETAIL_RESCAN(RLRUN_DETAIL_METHODS(add_method, Class, __VA_ARGS__)))

/// Registers a function that may run as a task.
#define RLRUN_TASK(...) \
  RLRUN_DETAIL_FLAG(__COUNTER__) = ::rlrun::detail::add_method<void, &__VA_ARGS__>(#__VA_ARGS__)
