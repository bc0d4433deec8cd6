"""Errors that tell a user of Ray's names what rlrun calls them."""

from __future__ import annotations

# By what a name is looked up on.
_OWN_NAMES = {
    "rlrun": {
        "remote": "@rlrun.actor for a class, and @rlrun.task for a function",
        "shutdown": "close() on the session that rlrun.init() returns",
        "kill": "actor.kill()",
        "cancel": "ref.cancel()",
        "get_actor": "rlrun.find(name)",
    },
    "a method": {"remote": "call(...)"},
    "a group's method": {
        "remote": "call_all(...), call_any(...) or scatter(items)",
        "call": "call_all(...), call_any(...) or scatter(items)",
    },
    "a task": {"remote": "call(...)"},
    "an actor class": {"remote": "spawn(...)"},
}

OPTIONS = {
    "num_cpus": "cpus",
    "num_gpus": "gpus",
    "resources": "custom",
    "max_concurrency": "concurrency, or max_open_calls for async methods",
    "max_restarts": "supervisor=rlrun.supervise(max_restarts=...)",
    "max_task_retries": "retry",
    "max_retries": "retries",
    "lifetime": "detached",
    "scheduling_strategy": "on",
    "runtime_env": "env and python",
}


def no_attribute(owner: str, name: str) -> AttributeError:
    own = _OWN_NAMES[owner].get(name)
    return AttributeError(f"{owner} has no attribute '{name}'" + (f"; use {own}" if own else ""))
