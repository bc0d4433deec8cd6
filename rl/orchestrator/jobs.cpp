#include "rl/orchestrator/jobs.hpp"

#include "rl/common/waiting.hpp"
#include "rl/evaluation/pending_work.hpp"

namespace rlrun::rl {

void Surplus::clear() {
  for (const Job& job : carried) cancel(job.work);
  *this = {};
}

void bring_next_forward(std::deque<Job>& jobs, long step, const Session& session, Duration limit) {
  auto next = std::ranges::find_if(jobs, [&](const Job& job) { return job.last_step <= step; });
  if (next == jobs.end()) {
    std::vector<Ref<Samples>> refs;
    refs.reserve(jobs.size());
    for (const Job& job : jobs) refs.push_back(job.work.samples);
    const StopWatcher watcher(session, [&] { refs.front().cancel(); });
    const Waited<Samples> waited = wait(refs, 1, limit);
    if (waited.ready.empty()) return;
    next = std::ranges::find(jobs, waited.ready.front().future(),
                             [](const Job& job) { return job.work.samples.future(); });
  }
  std::rotate(jobs.begin(), next, next + 1);
}

}  // namespace rlrun::rl
