#include "rl/base_model.hpp"

#include <fmt/format.h>

#include "rl/llama_files.hpp"
#include "rl/progress.hpp"

namespace rlrun::rl {

ArrayFile obtain_base_model(const std::filesystem::path& folder, const Config& config,
                            const std::optional<FileSum>& known) {
  const std::filesystem::path path = folder / kModelFile;
  if (known && std::filesystem::exists(path)) {
    if (ArrayFile file = read_array(path); file.sum == known) return file;
  }
  Progress::say(fmt::format("Making the base model ({} supervised steps)", config.warm_up.steps));
  const Buckets made = warm_up(config);
  if (known && sum_of(safetensors_header(config.model), made) != known) {
    throw Error(fmt::format(
        "cannot resume: {} is missing or damaged, and this machine does not make the same weights "
        "again. Put it back from a copy",
        path.string()));
  }
  return {made, write_llama(folder, config.model, made)};
}

}  // namespace rlrun::rl
