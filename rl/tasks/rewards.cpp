#include "rl/tasks/rewards.hpp"

#include <fmt/format.h>

#include <boost/algorithm/string/trim.hpp>
#include <thread>

#include "base/clock.hpp"
#include "base/http/http.hpp"
#include "rl/model/helper.hpp"
#include "rl/model/messages.hpp"
#include "rl/model/pretrained.hpp"

namespace rlrun::rl {
namespace {

constexpr const char* kVerifier = "verifier";
/// For a verifier that is starting, or being restarted.
constexpr std::chrono::seconds kVerifierPatience{60};
constexpr std::chrono::milliseconds kVerifierPause{200};

/// The environment may have had the last word.
std::string last_said(const Episode& episode) {
  const auto turn =
      std::find_if(episode.turns.rbegin(), episode.turns.rend(), std::mem_fn(&Turn::from_policy));
  return turn == episode.turns.rend() ? "" : turn->text;
}

Score by_python(const char* function, const json::object& fixed) {
  return [helper = std::make_shared<Helper>(), function, fixed](const Prompt& prompt,
                                                                const Episode& episode) {
    Helper::Call call{function, fixed};
    call.arguments.insert({{"text", last_said(episode)}, {"answer", prompt.answer}});
    return helper->call(call).as_bool() ? 1.0 : 0.0;
  };
}

http::Response ask_verifier(const TaskConfig& task, const std::string& body) {
  bool was_empty = false;
  for (const TimePoint deadline = deadline_after(kVerifierPatience);;
       std::this_thread::sleep_for(kVerifierPause)) {
    std::string url = task.url;
    if (!task.command.empty()) {
      const Endpoint server = resolve(kVerifier, kVerifierPatience);
      url.insert(0, http::url_of(server.host, server.port));
    }
    try {
      http::Response response = http::ask({url, body, forever, cancelled});
      // Without a Content-Length, this is how a death between the header and the body looks.
      if (!response.is_success() || !response.body.empty() || std::exchange(was_empty, true))
        return response;
    } catch (const Unreachable&) {
      if (steady_now() > deadline) throw;
    }
  }
}

Score by_http(const TaskConfig& task) {
  return [task](const Prompt& prompt, const Episode& episode) {
    const http::Response response =
        ask_verifier(task, json::serialize(json::object{{"prompt", prompt.text},
                                                        {"answer", prompt.answer},
                                                        {"completion", last_said(episode)},
                                                        {"messages", json_of(messages_in(episode))},
                                                        {"truncated", episode.truncated}}));
    json::error_code error;
    const json::value answer = json::parse(response.body, error);
    const json::value* reward =
        answer.is_object() ? answer.get_object().if_contains("reward") : &answer;
    if (!response.is_success() || reward == nullptr ||
        !(reward->is_number() || reward->is_bool())) {
      throw Error(fmt::format(R"(the verifier gave no {{"reward": NUMBER}}: {} {})", task.url,
                              response.describe()));
    }
    return reward->is_bool() ? static_cast<double>(reward->get_bool())
                             : reward->to_number<double>();
  };
}

Score score_of(const Config& config) {
  const std::string& id = config.sampling.env;
  if (id == "regex") return by_python("rewards.matches", {{"pattern", config.task.pattern}});
  if (id == "math-env") return by_python("rewards.is_same_maths", {});
  if (id == "http") return by_http(config.task);
  return id == "reward-model" ? reward_model_of(config) : ExactMatch::score;
}

}  // namespace

double ExactMatch::score(const Prompt& prompt, const Episode& episode) {
  const bool answered = !episode.truncated && !episode.turns.empty();
  return answered && boost::trim_copy(last_said(episode)) == boost::trim_copy(prompt.answer) ? 1
                                                                                             : 0;
}

BuiltInReward::BuiltInReward(const Config& config) : score_(score_of(config)) {}

void prepare_reward(Config& config) {
  const TaskConfig& task = config.task;
  if (!task.reward_model.empty()) {
    const std::filesystem::path folder = locate_model(task.reward_model, Head::critic);
    auto [model, files] = read_description(
        folder, {.name = task.reward_model, .precision = config.model.precision}, Head::critic);
    config.reward_model = {model, std::move(files), read_safetensors(folder, model, Head::critic)};
  }
  if (!task.command.empty()) {
    const Supervisor supervisor =
        supervise({.max_restarts = static_cast<int>(config.roles.reward.max_restarts),
                   .within = std::chrono::hours(1)});
    serve({.name = kVerifier, .supervisor = supervisor}, {task.command});
  }
}

}  // namespace rlrun::rl
