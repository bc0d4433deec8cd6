#include "rl/rewards/rewards.hpp"

#include <boost/algorithm/string/trim.hpp>

#include "rl/common/messages.hpp"
#include "rl/python/python_process.hpp"
#include "rl/rewards/verifier.hpp"

namespace rlrun::rl {
namespace {

Score by_python(const char* function, const json::object& fixed) {
  return [helper = std::make_shared<PythonProcess>(), function, fixed](const Prompt& prompt,
                                                                       const Episode& episode) {
    PythonProcess::Call call{function, fixed};
    call.arguments.insert({{"text", last_said(episode)}, {"answer", prompt.answer}});
    return helper->call(call).as_bool() ? 1.0 : 0.0;
  };
}

}  // namespace

Score rule_based_score(const std::string& id, const TaskConfig& task, bool opens_thought,
                       const std::string& name_prefix) {
  if (id == "regex") return by_python("rewards.matches", {{"pattern", task.pattern}});
  if (id == "math-env") return by_python("maths.is_right", {{"opens_thought", opens_thought}});
  if (id != "http") return ExactMatch::score;
  return std::bind_front(&Verifier::score,
                         std::make_shared<Verifier>(task, Verifier::kPatience, name_prefix));
}

double ExactMatch::score(const Prompt& prompt, const Episode& episode) {
  constexpr std::string_view kThoughtEnd = "</think>";
  if (episode.truncated || episode.turns.empty()) return 0;
  const std::string said = last_said(episode);
  const auto is_right_from = [&](std::size_t start) {
    return boost::trim_copy(said.substr(start)) == boost::trim_copy(prompt.answer);
  };
  const std::size_t end = said.rfind(kThoughtEnd);
  return is_right_from(0) || (end != std::string::npos && is_right_from(end + kThoughtEnd.size()))
             ? 1
             : 0;
}

}  // namespace rlrun::rl
