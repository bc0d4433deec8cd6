#include "rl/batching/engine_loop.hpp"

namespace rlrun::rl {

EngineLoop::EngineLoop(Options options, std::unique_ptr<EngineModel> model)
    : options_(std::move(options)),
      model_(std::move(model)),
      thread_([this](const std::stop_token& stop) { run(stop); }) {}

Async<std::vector<Turn>> EngineLoop::sample(const std::vector<Request>& requests,
                                            const Weights& weights) {
  if (requests.empty()) co_return {};
  check_progress();
  const auto call = std::make_shared<Call>(requests, weights);
  const Ref<void> done = call->done.ref();
  {
    const std::lock_guard lock(mutex_);
    arrivals_.push_back(call);
  }
  has_arrivals_.notify_one();
  try {
    co_await done;
  } catch (const Cancelled&) {
    call->is_abandoned = true;
    check_progress();
    throw;
  }
  if (call->failure) std::rethrow_exception(call->failure);
  co_return std::move(call->turns);
}

void EngineLoop::check_progress() const {
  if (steady_now() > pass_deadline_.load()) options_.on_stuck();
}

void EngineLoop::run(const std::stop_token& stop) {
  while (await_work(stop)) {
    take_arrivals();
    try {
      admit();
      if (!pending_.empty() && !fetch_.valid()) start_fetch();
      if (fetch_.valid()) finish_fetch();
      if (!batch_.is_empty()) step();
    } catch (const std::exception&) {
      fail_batch();
    }
    pass_deadline_ = kNever;
  }
}

bool EngineLoop::await_work(const std::stop_token& stop) {
  if (batch_.is_empty() && pending_.empty()) {
    std::unique_lock lock(mutex_);
    has_arrivals_.wait(lock, stop, [&] { return !arrivals_.empty(); });
  }
  return !stop.stop_requested();
}

void EngineLoop::take_arrivals() {
  const std::lock_guard lock(mutex_);
  std::ranges::move(arrivals_, std::back_inserter(pending_));
  arrivals_.clear();
}

void EngineLoop::admit() {
  std::erase_if(owners_, [&](const auto& entry) {
    const bool is_abandoned = entry.second.call->is_abandoned;
    if (is_abandoned) batch_.remove(entry.first);
    return is_abandoned;
  });
  std::erase_if(pending_, [&](const std::shared_ptr<Call>& call) {
    if (call->is_abandoned) return true;
    if (!loaded_ || !suffices(loaded_->lineage, loaded_->number, call->weights)) return false;
    for (std::size_t index = 0; index < call->requests.size(); ++index)
      owners_[batch_.add(call->requests[index])] = {call, index};
    // Drop the refs to the weights, so that the store can free them while this call runs.
    call->weights = {};
    return true;
  });
}

void EngineLoop::start_fetch() {
  const Weights* wanted = &pending_.front()->weights;
  for (const auto& call : pending_) {
    const Weights& own = call->weights;
    if (options_.takes_weights_in_flight && suffices(own.lineage, own.version, *wanted))
      wanted = &own;
  }
  fetched_ = {wanted->lineage, wanted->version};
  fetch_ = std::async(std::launch::async, [this, weights = *wanted] { model_->fetch(weights); });
}

void EngineLoop::finish_fetch() {
  if (!batch_.is_empty()) {
    const bool is_in_flight =
        options_.takes_weights_in_flight && loaded_->lineage == fetched_.lineage;
    if (!is_in_flight || fetch_.wait_for(Duration::zero()) != std::future_status::ready) return;
  }
  try {
    fetch_.get();
    loaded_.reset();
    decoder_ = &model_->install();
  } catch (const std::exception&) {
    std::erase_if(pending_, [&](const std::shared_ptr<Call>& call) {
      const bool is_lost = Version{call->weights.lineage, call->weights.version} == fetched_;
      if (is_lost) fail(*call);
      return is_lost;
    });
    if (!loaded_) throw;
    return;
  }
  loaded_ = fetched_;
  batch_.set_version(fetched_.number);
  // The calls that have come meanwhile share the first pass.
  take_arrivals();
  admit();
}

void EngineLoop::step() {
  pass_deadline_ = deadline_after(options_.pass_limit);
  for (auto& [id, turn] : batch_.step(*decoder_)) {
    const auto [call, index] = std::move(owners_.extract(id).mapped());
    call->turns[index] = std::move(turn);
    if (--call->unfinished == 0) call->done.set();
  }
}

void EngineLoop::fail_batch() {
  for (const auto& [id, owner] : std::exchange(owners_, {})) fail(*owner.call);
  batch_ = {options_.limits, options_.end_tokens};
  if (loaded_) batch_.set_version(loaded_->number);
}

void EngineLoop::fail(Call& call) {
  if (call.failure) return;
  call.failure = std::current_exception();
  call.done.set();
}

}  // namespace rlrun::rl
