#include "rl/torch/trainer/process_group.hpp"

#include <unistd.h>

#include <set>

#include "base/log.hpp"
#include "base/text.hpp"
#include "rl/torch/model/buckets.hpp"

namespace rlrun::rl {

ProcessGroup::ProcessGroup(detail::ProcessGroupPost post, int rank, Gpu* gpu, Duration limit)
    : post_(std::move(post)),
      rank_(post_.empty() ? 0 : rank),
      limit_(limit),
      arrived_(post_.size()) {
  if (size() > 1 && gpu != nullptr) or_die([&] { form_communicator(*gpu); });
}

void ProcessGroup::form_communicator(Gpu& gpu) {
  const std::vector<std::string> gpus = gather_texts(gpu.identity());
  if (std::set(gpus.begin(), gpus.end()).size() < gpus.size()) {
    if (rank_ == 0) report("gradients go through the store, since NCCL takes one trainer per GPU");
    return;
  }
  const std::string id = gather_texts(rank_ == 0 ? gpu.new_communicator_id() : "none").front();
  communicator_ = gpu.join(id, rank_, static_cast<int>(size()), limit_);
}

void ProcessGroup::or_die(const std::function<void()>& collective) const {
  try {
    if (size() > 1) collective();
  } catch (const Closed&) {
    throw;
  } catch (const std::exception& error) {
    report(std::string("this trainer ends, since an exchange with the others failed: ") +
           error.what());
    _exit(1);
  }
}

void ProcessGroup::exchange(const std::function<Ref<Buffer>(int)>& parcel_for,
                            const std::function<void(int, const Buffer&)>& take) {
  for (int other = 0; other < size(); ++other) {
    if (other != rank_) post_[other].send({rank_, parcel_for(other)}, limit_);
  }
  for (int other = 0; other < size(); ++other) {
    if (other == rank_) continue;
    while (arrived_[other].empty()) {
      const auto parcel = post_[rank_].receive(limit_);
      if (!parcel) throw Closed("the driver has given this step up");
      arrived_.at(parcel->first).push_back(parcel->second);
    }
    take(other, arrived_[other].front().get(limit_));
    arrived_[other].pop_front();
  }
}

std::vector<std::string> ProcessGroup::gather_texts(std::string_view own) {
  MutableBuffer draft = allocate(own.size());
  copy_bytes(bytes_of(own), draft.bytes());
  const Ref<Buffer> parcel = std::move(draft).seal();
  std::vector<std::string> all(size(), std::string(own));
  exchange([&](int /*other*/) -> const Ref<Buffer>& { return parcel; },
           [&](int other, const Buffer& text) { all[other] = text_of(text.bytes()); });
  return all;
}

std::vector<double> ProcessGroup::sum(const std::vector<double>& figures) {
  std::vector<double> sums = figures;
  or_die([&] {
    std::vector<double> theirs(figures.size());
    std::ranges::fill(sums, 0);
    for (const std::string& text : gather_texts(text_of(std::as_bytes(std::span(figures))))) {
      copy_bytes(bytes_of(text), std::as_writable_bytes(std::span(theirs)));
      std::ranges::transform(sums, theirs, sums.begin(), std::plus{});
    }
  });
  return sums;
}

at::Tensor ProcessGroup::reduce_scatter(const at::Tensor& whole) {
  at::Tensor share = share_of(whole);
  or_die([&] {
    if (communicator_) return communicator_->reduce_scatter(span_of(whole), span_of(share));
    exchange([&](int other) { return to_buffer(whole.view({size(), -1})[other]); },
             [&](int /*other*/, const Buffer& part) {
               share.add_(view_of(part, at::kFloat).to(share.device()));
             });
  });
  return share;
}

void ProcessGroup::all_gather(const at::Tensor& whole) {
  or_die([&] {
    if (communicator_) return communicator_->all_gather(span_of(share_of(whole)), span_of(whole));
    const Ref<Buffer> parcel = to_buffer(share_of(whole));
    exchange([&](int /*other*/) -> const Ref<Buffer>& { return parcel; },
             [&](int other, const Buffer& part) {
               whole.view({size(), -1})[other].copy_(view_of(part, whole.scalar_type()));
             });
  });
}

}  // namespace rlrun::rl
