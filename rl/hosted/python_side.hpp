// A Python actor that does a C++ actor's computing, on that actor's node and GPU. The two live and
// die together, so the C++ actor's supervisor restarts both.
#pragma once

#include <rlrun/python.hpp>
#include <rlrun/rl/config.hpp>

#include <unistd.h>

namespace rlrun::rl {

/// Returns options that place an actor beside this one, with its GPUs, threads and rank.
Options options_beside_self(const std::string& name);

/// Reports the death of this actor's Python side, and ends this process.
[[noreturn]] void follow_into_death(const ActorDied& death);

/// Returns the name that `model.precision` has for that value.
std::string name_of(Precision precision);

/// The handle to the Python side, whose interface `T` has a method `ping`.
template <class T>
class PythonSide {
 public:
  /// Starts the class `target` with this process's id and `arguments`, and waits until it is
  /// constructed. If `name` is not empty, the side of an earlier incarnation is replaced, even if
  /// it hangs.
  template <class... A>
  PythonSide(const std::string& name, const std::string& target, const A&... arguments)
      : actor_(spawn_python<T>(options_beside_self(name), {.target = target}, getpid(),
                               arguments...)) {
    actor_.template call<&T::ping>().get();
  }

  template <auto Method, class... A>
  auto call(const A&... arguments) const try {  // NOLINT(*-nodiscard): some methods return nothing
    return actor_.template call<Method>(arguments...).get();
  } catch (const ActorDied& death) {
    follow_into_death(death);
  }

 private:
  Actor<T> actor_;
};

}  // namespace rlrun::rl
