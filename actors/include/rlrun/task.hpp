// Tasks: function calls that run in whichever worker is free.
#pragma once

#include <rlrun/detail/registry.hpp>
#include <rlrun/options.hpp>

namespace rlrun {
namespace detail {
/// Submits a task. For a Python function, `python` is the command that starts its workers.
FuturePtr task(const TaskOptions& options, const Callable& function, Writer arguments,
               const std::vector<std::string>& python = {});
}  // namespace detail

/// Runs `F` as a task, and returns a ref to its result. `F` must be registered with RLRUN_TASK.
template <auto F, class... A>
  requires Takes<F, A...>
RefOf<F> task(const TaskOptions& options, A&&... arguments) {
  return RefOf<F>(detail::task(options, detail::method<void, F>(),
                               detail::SignatureOf<F>::encode(std::forward<A>(arguments)...)));
}

template <auto F, class... A>
  requires Takes<F, A...>
RefOf<F> task(A&&... arguments) {
  return RefOf<F>(detail::task({}, detail::method<void, F>(),
                               detail::SignatureOf<F>::encode(std::forward<A>(arguments)...)));
}

}  // namespace rlrun
