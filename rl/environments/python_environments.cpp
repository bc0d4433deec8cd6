#include "rl/environments/python_environments.hpp"

#include <rlrun/cluster.hpp>

#include "base/ids.hpp"
#include "base/log.hpp"
#include "rl/common/messages.hpp"
#include "rl/config/role_placement.hpp"
#include "rl/rewards/python_rewards.hpp"

namespace rlrun::rl {

/// What an environment has done since the policy's last turn.
struct EnvironmentMove {
  std::vector<Message> messages;
  std::string template_arguments;
  bool starts_over;
  std::int64_t max_reply_tokens;
  bool is_over;
  bool is_cut;  ///< Whether the episode has ended at its limit of turns.
  std::string failure;
  std::optional<double> reward;
  Metrics figures;
};

struct PolicyReply {
  std::string text;
  bool is_cut;
  std::int64_t prompt_tokens;
  std::int64_t tokens;
};

struct EnvironmentHost {
  Async<EnvironmentMove> start(std::uint64_t id, std::uint64_t source, const std::string& prompt,
                               std::uint64_t seed);
  Async<EnvironmentMove> resume(std::uint64_t id, const PolicyReply& reply);
  Async<> abandon(std::uint64_t id);
};
RLRUN_INTERFACE(EnvironmentHost, start, resume, abandon);

/// Tells the host to end an episode, unless that has reached its end.
struct Abandonment {
  ~Abandonment() {
    if (is_needed) std::ignore = host.call<&EnvironmentHost::abandon>(id);
  }

  const Actor<EnvironmentHost>& host;
  std::uint64_t id;
  bool is_needed = true;
};

namespace {

constexpr const char* kHostGroup = "environment";
/// An environment's time for one move, as a share of roles.rollout.deadline. It leaves time to play
/// an episode that hangs again.
constexpr double kMovesShare = 0.25;
constexpr int kMaxOpenEpisodes = 65536;

void add_move(const EnvironmentMove& move, Episode& episode) {
  if (move.messages.empty()) return;
  episode.turns.push_back({.text = move.messages.back().content,
                           .messages = move.messages,
                           .template_arguments = move.template_arguments,
                           .starts_over = move.starts_over && !episode.turns.empty(),
                           .max_reply_tokens = move.max_reply_tokens});
}

PolicyReply last_reply(const Episode& episode) {
  const Turn& turn = episode.turns.back();
  PolicyReply reply{turn.text, episode.truncated, -std::ssize(turn.tokens),
                    std::ssize(turn.tokens)};
  for (const Turn& each : std::span(episode.turns).subspan(start_of_last_branch(episode)))
    reply.prompt_tokens += std::ssize(each.tokens);
  return reply;
}

}  // namespace

void start_environments(const Config& config, const std::string& name_prefix, const Where& where) {
  if (!config.plays_in_python()) return;
  json::array sources;
  for (std::size_t index = 0; index < config.source_count(); ++index)
    sources.push_back(json_of(config.source(index)));
  const RoleConfig& role = config.roles.rollout;
  spawn_python_group<EnvironmentHost>(static_cast<int>(role.replicas),
                                      {.name = name_prefix + kHostGroup,
                                       .on = where,
                                       .supervisor = hourly_supervisor(role.max_restarts),
                                       .call_limit = from_seconds(2 * kMovesShare * role.deadline),
                                       .max_open_calls = kMaxOpenEpisodes},
                                      {.target = "rlrun._environments.host:Host"},
                                      json::serialize(sources), kMovesShare * role.deadline,
                                      role.deadline);
}

PythonEnvironments::PythonEnvironments(const Config& config, const std::string& name_prefix) {
  for (std::size_t index = 0; index < config.source_count(); ++index)
    sources_.push_back(config.source(index));
  if (!config.plays_in_python()) return;
  const auto hosts = find_group<EnvironmentHost>(name_prefix + kHostGroup);
  if (!hosts) throw Error("there are no environments; a role needs its assets from a Run");
  host_ = (*hosts)[static_cast<std::size_t>(self().rank) % hosts->size()];
}

Async<std::string> PythonEnvironments::attempt(const Prompt& prompt,
                                               AsyncDialogue& dialogue) const {
  Episode& episode = dialogue.episode_ = {};
  const std::string described =
      json::serialize(json_of(prompt, sources_.at(prompt.source).task.system_prompt));
  Abandonment guard{host_, random_number()};
  EnvironmentMove move = co_await host_.call<&EnvironmentHost::start>(guard.id, prompt.source,
                                                                      described, dialogue.seed());
  bool was_cut = false;
  for (add_move(move, episode); !move.is_over; add_move(move, episode)) {
    episode.truncated = false;
    co_await dialogue.generate();
    was_cut = was_cut || episode.truncated;
    const PolicyReply reply = last_reply(episode);
    move = co_await host_.call<&EnvironmentHost::resume>(guard.id, reply);
  }
  guard.is_needed = false;
  episode.truncated = was_cut || move.is_cut;
  episode.reward = move.reward;
  episode.figures = std::move(move.figures);
  co_return std::move(move.failure);
}

Async<> PythonEnvironments::play(const Prompt& prompt, AsyncDialogue& dialogue) const {
  for (std::int64_t retries = 0;; ++retries) {
    std::string failure;
    try {
      failure = co_await attempt(prompt, dialogue);
    } catch (const Restarted& error) {
      failure = error.what();
    } catch (const Overdue& error) {
      failure = error.what();
    }
    if (failure.empty()) {
      dialogue.episode_.figures["retries"] = static_cast<double>(retries);
      co_return;
    }
    if (retries == sources_.at(prompt.source).task.retries) throw Error(failure);
    report("an episode is played again, since " + failure);
  }
}

}  // namespace rlrun::rl
