#include "python/native/bindings.hpp"

NB_MODULE(_native, module) {
  using namespace rlrun::python;
  // Refs and handles commonly live until the interpreter exits, which is no leak.
  nb::set_leak_warnings(false);
  bind_errors();
  bind_values(module);
  bind_mailbox(module);
  bind_options(module);
  bind_calls(module);
  bind_channels(module);
  bind_cluster(module);
  bind_executor(module);
}
