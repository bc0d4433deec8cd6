// Rewards from the user's Python functions and from reasoning-gym. python/rlrun/_environments is
// the other end.
#pragma once

#include <rlrun/rl/config.hpp>
#include <rlrun/rl/data.hpp>

#include <list>

#include "rl/common/json.hpp"
#include "rl/python/python_process.hpp"

namespace rlrun::rl {

/// Returns a source's settings as python/rlrun/_environments/sources.py reads them.
json::object json_of(const SourceConfig& source);
/// Returns a group's episodes as python/rlrun/_environments/rewards.py reads them.
json::array json_of(const std::vector<Episode>& episodes);

/// The Python processes of one reward actor: one for each call in progress. It is thread-safe.
class PythonRewards {
 public:
  /// A function that takes longer than `limit` is ended with its process.
  explicit PythonRewards(Duration limit) : limit_(limit) {}

  Scores assess(const SourceConfig& source, const Samples& samples);

 private:
  json::value call(const PythonProcess::Call& call);

  Duration limit_;
  std::mutex mutex_;
  std::list<PythonProcess> idle_;
};

}  // namespace rlrun::rl
