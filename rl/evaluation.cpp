#include "rl/evaluation.hpp"

#include <rlrun/rl/reward.hpp>

#include <fmt/format.h>

#include "rl/waiting.hpp"

namespace rlrun::rl {

double evaluate(const std::vector<Prompt>& prompts, const Group<Trainer>& trainers,
                const Judge& judge, const RunFolder& folder, Duration limit,
                const Session* session) {
  std::vector<std::vector<Prompt>> shares(trainers.size());
  for (std::size_t index = 0; index < prompts.size(); ++index) {
    shares[index * shares.size() / prompts.size()].push_back(prompts[index]);
  }
  std::vector<Ref<std::vector<double>>> scores;
  for (const std::vector<Episode>& answers : get(trainers.scatter<&Trainer::complete>(shares))) {
    for (const Episode& answer : answers) {
      const Prompt& prompt = prompts[scores.size()];
      scores.push_back(judge ? judge({prompt, {answer}})
                             : put(std::vector{ExactMatch::score(prompt, answer)}));
    }
  }
  constexpr std::chrono::seconds kStopGrace{10};
  std::optional<StopWatcher> watcher;
  if (session != nullptr) {
    watcher.emplace(
        *session, [&] { std::ranges::for_each(scores, &Ref<std::vector<double>>::cancel); },
        kStopGrace);
  }
  double sum = 0;
  std::vector<std::string> faults;
  for (const auto& score : scores) {
    try {
      sum += score.get(limit).at(0);
    } catch (const Timeout& error) {
      score.cancel();
      faults.emplace_back(error.what());
    } catch (const RemoteError& error) {
      faults.emplace_back(error.what());
    } catch (const Overdue& error) {
      faults.emplace_back(error.what());
    } catch (const Restarted& error) {
      faults.emplace_back(error.what());
    }
  }
  if (!faults.empty()) {
    folder.announce("drop", fmt::format("the evaluation leaves out {} of {} prompts; the first: {}",
                                        faults.size(), prompts.size(), faults.front()));
  }
  return sum / static_cast<double>(scores.size() - faults.size());
}

}  // namespace rlrun::rl
