#include "rl/tracking/batch_log.hpp"

#include <rlrun/errors.hpp>

#include <fcntl.h>
#include <fmt/format.h>

#include "base/os/files.hpp"
#include "base/text.hpp"

namespace rlrun::rl {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view kLineStart = R"({"prompt_id":")";

long step_in_name(const fs::path& file) {
  const std::string name = file.filename();
  return parse_number<long>(name.substr(5, name.find('.') - 5)).value_or(0);
}

/// Unlike `replace_file`, it does not wait for the disk, which would slow down short steps.
void write_whole(const fs::path& path, const std::string& text) {
  const fs::path draft = path.parent_path() / ".draft";
  const std::string what = "cannot write " + path.string();
  write_all(
      Fd(check(open(draft.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666), what)).get(),
      text, what);
  fs::rename(draft, path);
}

}  // namespace

void BatchLog::add(BatchKind kind, const BatchFile& file) {
  if (file.text().empty()) return;
  make_folders(folder_);
  const fs::path path =
      folder_ /
      fmt::format("{}_{}.jsonl", kind == BatchKind::training ? "step" : "eval", file.step());
  write_whole(path, file.text());
  whole_.insert(std::ranges::upper_bound(whole_, file.step(), {}, &WholeFile::step),
                {file.step(), path, file.text().size()});
  bytes_ += file.text().size();
}

std::optional<LoggedBatch> BatchLog::read(long step) const {
  return read_batch_file(folder_ / fmt::format("step_{}.jsonl", step));
}

void BatchLog::cut(long step, long last_batch) {
  whole_.clear();
  bytes_ = 0;
  for (const fs::path& path : files_matching(folder_, kBatchFiles)) {
    // A crash of the machine may leave a file empty, or full of zeros.
    const std::string head = read_part(path, 0, kLineStart.size());
    if (!kLineStart.starts_with(head) && !head.starts_with('\0'))
      throw Error(path.string() + " is not this run's, and would be in its way; move it");
    if (step_in_name(path) > (path.filename().string().starts_with("eval") ? step : last_batch)) {
      fs::remove(path);
      continue;
    }
    bytes_ += file_size(path);
    if (!path.stem().has_extension()) whole_.push_back({step_in_name(path), path, file_size(path)});
  }
  std::ranges::stable_sort(whole_, {}, &WholeFile::step);
}

void BatchLog::thin(long checkpoint, double bytes) {
  for (; !whole_.empty() && static_cast<double>(bytes_) > bytes; whole_.pop_front()) {
    const WholeFile& file = whole_.front();
    if (file.step >= checkpoint) return;
    const std::string text = thinned_batch_file(file.path);
    if (!text.empty()) replace_file(fs::path(file.path).replace_extension(".thin.jsonl"), text);
    fs::remove(file.path);
    bytes_ += text.size() - file.size;
  }
}

}  // namespace rlrun::rl
