#include "rl/rewards/verifier.hpp"

#include <rlrun/rlrun.hpp>

#include <fmt/format.h>

#include <thread>

#include "rl/common/messages.hpp"
#include "rl/config/role_placement.hpp"

namespace rlrun::rl {
namespace {

constexpr const char* kVerifier = "verifier";
constexpr std::chrono::milliseconds kVerifierPause{200};

/// The number of dropped connections after which a request to the verifier server fails. A server
/// that was killed drops a request only once, so a retry succeeds. A request handler that raises an
/// exception drops it on every retry, so the retries must be limited.
constexpr int kMaxDisconnects = 3;
constexpr std::string_view kFaultPrefix = "the verifier gave no ";

/// Returns the last line of the last Python traceback in `log`, or "" if there is none.
std::string last_exception_in(const std::filesystem::path& log) {
  constexpr std::size_t kTailBytes = std::size_t{64} << 10U;
  std::error_code absent;
  const std::size_t size = file_size(log, absent);
  if (absent) return "";
  const std::string tail = read_part(log, size - std::min(size, kTailBytes), kTailBytes);
  std::string_view exception;
  bool is_in_traceback = false;
  for (const std::string_view line : split_lines(tail)) {
    if (line.ends_with("Traceback (most recent call last):")) {
      is_in_traceback = true;
    } else if (!line.empty() && !line.starts_with(' ') && std::exchange(is_in_traceback, false)) {
      exception = line;
    }
  }
  return std::string(exception);
}

}  // namespace

std::filesystem::path verifier_log(const TaskConfig& task, const std::filesystem::path& output_dir,
                                   const std::string& name_prefix) {
  if (task.command.empty()) return {};
  return output_dir / "logs" / (name_prefix + kVerifier + ".log");
}

std::string with_verifiers_exception(const std::string& fault, const std::filesystem::path& log) {
  if (log.empty() || fault.find(kFaultPrefix) == std::string::npos) return fault;
  const std::string exception = last_exception_in(log);
  return exception.empty() ? fault : fmt::format("{}; its last exception: {}", fault, exception);
}

void start_verifier(const std::vector<std::string>& command, std::int64_t max_restarts,
                    const std::string& name_prefix) {
  const Supervisor supervisor = hourly_supervisor(max_restarts);
  serve({.name = name_prefix + kVerifier, .supervisor = supervisor}, {command});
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
  bool was_empty = false;
  for (int disconnects = 0;;) {
    try {
      http::Response response = http::ask({url(), body, forever, cancelled});
      silent_since_ = kNever;
      // Retry once if the body is empty. The server may have died after sending the headers, which
      // looks like an empty body if they have no Content-Length.
      if (!response.is_success() || !response.body.empty() || std::exchange(was_empty, true))
        return response;
    } catch (const http::Disconnected&) {
      if (++disconnects < kMaxDisconnects) continue;
      throw Error(fmt::format("{}answer, and closed the connection", kFaultPrefix));
    } catch (const Unreachable&) {
      TimePoint since = kNever;
      if (!silent_since_.compare_exchange_strong(since, steady_now()) &&
          steady_now() - since > patience_)
        throw;
    }
    std::this_thread::sleep_for(kVerifierPause);
  }
}

double Verifier::score(const Prompt& prompt, const Episode& episode) {
  std::string body = json::serialize(json::object{{"prompt", prompt.text},
                                                  {"answer", prompt.answer},
                                                  {"completion", last_said(episode)},
                                                  {"messages", json_of(messages_in(episode))},
                                                  {"truncated", episode.truncated}});
  // Insert the dataset's extra columns as raw JSON text, since parsing it would round long numbers.
  body.insert(body.size() - 1, R"(,"columns":)" + (prompt.columns.empty() ? "{}" : prompt.columns));
  const http::Response response = ask(body);
  json::error_code error;
  const json::value answer = json::parse(response.body, error);
  const json::value* reward =
      answer.is_object() ? answer.get_object().if_contains("reward") : &answer;
  if (!response.is_success() || reward == nullptr || !(reward->is_number() || reward->is_bool())) {
    throw Error(fmt::format(R"({}{{"reward": NUMBER}}: {} {})", kFaultPrefix,
                            task_.url.substr(0, task_.url.find('?')), response.describe()));
  }
  return reward->is_bool() ? static_cast<double>(reward->get_bool()) : reward->to_number<double>();
}

}  // namespace rlrun::rl
