#pragma once

#include "actors/worker/call_server.hpp"

namespace rlrun::detail {

using MakeExecutor =
    std::function<std::unique_ptr<Executor>(CallServer&, wire::StartWorker::Reader start)>;

/// Returns at once unless a daemon has started this process as a worker. Otherwise it constructs
/// the worker's actor, if it has one, and serves calls until the process is killed.
void run_if_worker(const MakeExecutor& make_executor);

}  // namespace rlrun::detail
