#include "rl/tasks/verifier.hpp"

#include <rlrun/rlrun.hpp>

#include <fmt/format.h>

#include <thread>

#include "rl/model/messages.hpp"
#include "rl/places.hpp"

namespace rlrun::rl {
namespace {

constexpr const char* kVerifier = "verifier";
constexpr std::chrono::milliseconds kVerifierPause{200};

}  // namespace

void start_verifier(const Config& config) {
  const Supervisor supervisor = hourly_supervisor(config.roles.reward.max_restarts);
  serve({.name = config.name_prefix + kVerifier, .supervisor = supervisor}, {config.task.command});
}

std::string Verifier::url() const {
  if (task_.command.empty()) return task_.url;
  try {
    const Endpoint server = resolve(name_prefix_ + kVerifier, kVerifierPause);
    return http::url_of(server.host, server.port) + task_.url;
  } catch (const Timeout& error) {
    throw Unreachable(error.what());
  }
}

http::Response Verifier::ask(const std::string& body) {
  for (bool was_empty = false;; std::this_thread::sleep_for(kVerifierPause)) {
    try {
      http::Response response = http::ask({url(), body, forever, cancelled});
      silent_since_ = kNever;
      // Without a Content-Length, this is how a death between the header and the body looks.
      if (!response.is_success() || !response.body.empty() || std::exchange(was_empty, true))
        return response;
    } catch (const Unreachable&) {
      TimePoint since = kNever;
      if (!silent_since_.compare_exchange_strong(since, steady_now()) &&
          steady_now() - since > patience_)
        throw;
    }
  }
}

double Verifier::score(const Prompt& prompt, const Episode& episode) {
  const http::Response response =
      ask(json::serialize(json::object{{"prompt", prompt.text},
                                       {"answer", prompt.answer},
                                       {"completion", last_said(episode)},
                                       {"messages", json_of(messages_in(episode))},
                                       {"truncated", episode.truncated}}));
  json::error_code error;
  const json::value answer = json::parse(response.body, error);
  const json::value* reward =
      answer.is_object() ? answer.get_object().if_contains("reward") : &answer;
  if (!response.is_success() || reward == nullptr || !(reward->is_number() || reward->is_bool())) {
    throw Error(fmt::format(R"(the verifier gave no {{"reward": NUMBER}}: {} {})", task_.url,
                            response.describe()));
  }
  return reward->is_bool() ? static_cast<double>(reward->get_bool()) : reward->to_number<double>();
}

}  // namespace rlrun::rl
