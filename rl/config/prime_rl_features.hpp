// Sorts the keys of prime-rl's config classes that rlrun has no setting for.
#pragma once

#include <string>
#include <vector>

#include "base/toml/settings.hpp"

namespace rlrun::rl {

/// Throws for a key at `path`, or for an empty table there, with the feature that rlrun lacks.
void refuse_feature(const Settings& settings, const std::string& path, const std::string& why);

/// Removes `key` if it has one of these values, and returns whether it did.
bool drop_if(Settings& settings, const std::string& key, const std::vector<std::string>& literals);

/// Removes the keys at `paths`, and adds them to `taken`.
void take_keys(Settings& settings, const std::vector<std::string>& paths,
               std::vector<std::string>& taken);

/// Removes the keys that change only speed, logging or plumbing, and adds them to `ignored`. Throws
/// for a key that would change the result.
void sort_out_features(Settings& settings, std::vector<std::string>& ignored);

}  // namespace rlrun::rl
