// Checksums of a model's files.
#pragma once

#include <filesystem>
#include <map>
#include <string>

namespace rlrun::rl {

/// The checksum of each of a run's inputs. The key is the input's name in error messages, such as
/// "the model's weights".
using Inputs = std::map<std::string, std::string>;

/// Returns the checksums of the config and tokenizer files in `folder`, keyed by file name. The
/// string `whose` is prepended to each key, to say which model the file belongs to.
Inputs companions_in(const std::filesystem::path& folder, const std::string& whose);

}  // namespace rlrun::rl
