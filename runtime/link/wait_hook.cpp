#include "runtime/link/wait_hook.hpp"

namespace rlrun::link {
namespace {

thread_local constinit WaitHook* innermost_hook = nullptr;

}  // namespace

WaitHook::WaitHook() : outer_(std::exchange(innermost_hook, this)) {}
WaitHook::~WaitHook() { innermost_hook = outer_; }
WaitHook* WaitHook::current() { return innermost_hook; }

}  // namespace rlrun::link
