// Python actors for C++ programs. docs/python.md is their manual.
#pragma once

#include <rlrun/group.hpp>

namespace rlrun {

/// Where a Python actor's class is, and what runs it.
struct PythonClass {
  std::string target{};  ///< The class, as "FILE.py:Class" or "package.module:Class".
  /// The interpreter. The default is RLRUN_PYTHON, else the one that `scripts/setup models` has
  /// made, else `python3`.
  std::string python{};
};

namespace detail {

/// Registers one method of an interface. It has no body in this program.
template <class T, auto F>
bool declare_method(const char* name) {
  return add_method(typeid(T), typeid(Tag<F>), name, typeid(typename SignatureOf<F>::Shape),
                    nullptr, SignatureOf<F>::type_schema, SignatureOf<F>::kKind);
}

template <class... A>
using PythonConstructor = Signature<void, void, typename Kept<std::decay_t<A>>::Unwrapped...>;

ActorHandle spawn_python(const Options& options, std::optional<int> group_size,
                         const PythonClass& source, const std::type_info& interface,
                         TypeSchema::Of constructor, Writer arguments);

}  // namespace detail

/// Spawns a Python actor, which is called through the interface `T`. Its class is constructed from
/// `arguments`, among which a ref stands for its value.
template <class T, class... A>
Actor<T> spawn_python(const Options& options, const PythonClass& source, A&&... arguments) {
  using Constructor = detail::PythonConstructor<A...>;
  return Actor<T>(detail::spawn_python(options, std::nullopt, source, typeid(T),
                                       Constructor::type_schema,
                                       Constructor::encode(std::forward<A>(arguments)...)));
}

/// Spawns a group of `size` Python actors, each as `spawn_python` does.
template <class T, class... A>
Group<T> spawn_python_group(int size, const Options& options, const PythonClass& source,
                            A&&... arguments) {
  using Constructor = detail::PythonConstructor<A...>;
  return Group<T>({detail::spawn_python(options, size, source, typeid(T), Constructor::type_schema,
                                        Constructor::encode(std::forward<A>(arguments)...))
                       .id});
}

}  // namespace rlrun

/// Lists the methods of a class that is only declared in C++, and is defined in Python. Use this
/// macro at namespace scope.
#define RLRUN_INTERFACE(Class, ...)                                                           \
  RLRUN_DETAIL_FLAG(__COUNTER__) = ::rlrun::detail::add_class(typeid(Class), #Class, nullptr, \
                                                              nullptr)                        \
      __VA_OPT__(RLRUN_DETAIL_RESCAN(RLRUN_DETAIL_METHODS(declare_method, Class, __VA_ARGS__)))
