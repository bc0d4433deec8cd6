// The format of one file of the batch log. docs/samples.md describes it.
#pragma once

#include <rlrun/rl/config.hpp>
#include <rlrun/rl/data.hpp>

#include <optional>

namespace rlrun::rl {

/// A step's batch, as the log has it.
struct LoggedBatch {
  std::string recipe{};  ///< The checksum of all that the samples depend on.
  /// The place in the data order of each prompt that the step took, also of the dropped ones.
  std::vector<long> prompts{};
  Metrics figures{};
  /// The groups that were trained on, without advantages. Of a prompt they have only `position`.
  std::vector<Experience> groups{};
};

/// The text of one step's file.
class BatchFile {
 public:
  /// `config` must outlive this object.
  BatchFile(const Config& config, long step) : config_(config), step_(step) {}

  /// Adds a line. `dropped` is the reason why the group is not trained on, or is empty.
  void add(const Experience& group, const std::string& dropped = "");
  /// Adds the last line, with what else a replay needs. `batch.groups` is not used.
  void close(const LoggedBatch& batch);

  [[nodiscard]] long step() const { return step_; }
  [[nodiscard]] const std::string& text() const { return text_; }

 private:
  const Config& config_;
  long step_;
  std::string text_;
};

/// Returns the batch in a file, unless any of its lines is missing or torn.
std::optional<LoggedBatch> read_batch_file(const std::filesystem::path& path);

/// Returns a file's groups with the lowest prompt ids of each source, without their tokens. So a
/// prompt that is kept at one step tends to be kept at the others.
std::string thinned_batch_file(const std::filesystem::path& path);

}  // namespace rlrun::rl
