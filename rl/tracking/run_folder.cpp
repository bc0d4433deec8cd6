#include "rl/tracking/run_folder.hpp"

#include <boost/json.hpp>
#include <fcntl.h>
#include <fmt/format.h>
#include <unistd.h>

#include <cmath>
#include <fstream>

#include "base/log.hpp"
#include "base/os/files.hpp"
#include "base/text.hpp"

namespace rlrun::rl {
namespace {

namespace fs = std::filesystem;

std::string json_text(std::string_view text) {
  return boost::json::serialize(boost::json::string(printable(without_secrets(text))));
}

double unix_time() {
  return std::chrono::duration<double>(std::chrono::system_clock::now().time_since_epoch()).count();
}

constexpr const char* kMetricsFile = "metrics.jsonl";

std::optional<long> step_of(const std::string& line) {
  boost::json::error_code error;
  const auto value = boost::json::parse(line, error);
  const auto* step = value.is_object() ? value.get_object().if_contains("step") : nullptr;
  return step != nullptr && step->is_int64() ? std::optional(step->get_int64()) : std::nullopt;
}

}  // namespace

RunFolder::RunFolder(const fs::path& path, const Claim& claim) : path_(fs::absolute(path)) {
  check_folder(path, claim);
  make_folders(path_);
  lock_.emplace(path_);
  claim_folder(path, claim);
  events_ = open_file("events.jsonl");
  step_ = std::max(last_step(), 0L);
}

Fd RunFolder::open_file(const char* name) const { return open_to_append(path_ / name); }

void RunFolder::add_event(const Event& event) const {
  write_all(events_.get(),
            fmt::format(R"({{"time":{:.3f},"step":{},"kind":{},"actor":{},"node":{},"text":{}}})"
                        "\n",
                        unix_time(), step_.load(), json_text(event.kind), json_text(event.actor),
                        json_text(event.node), json_text(event.text)),
            "cannot write events.jsonl in " + path_.string());
}

void RunFolder::announce(const std::string& kind, const std::string& text) const {
  report(text);
  add_event({kind, "", "", text});
}

void RunFolder::add_metrics(long step, const Metrics& metrics) const {
  std::string line = fmt::format(R"({{"step":{},"timestamp":{:.3f})", step, unix_time());
  for (const auto& [name, value] : metrics) {
    line += fmt::format(",{}:{}", json_text(name),
                        std::isfinite(value) ? fmt::format("{:.6g}", value) : "null");
  }
  line += "}\n";
  step_ = step;
  write_all(open_file(kMetricsFile).get(), line, "cannot write metrics.jsonl in " + path_.string());
  if (board_) board_->add(line);
}

void RunFolder::sync_metrics() const {
  check(fsync(open_file(kMetricsFile).get()), "cannot write metrics.jsonl in " + path_.string());
}

long RunFolder::last_step() const {
  long last = -1;
  std::ifstream file(path_ / kMetricsFile);
  for (std::string line; std::getline(file, line);) last = step_of(line).value_or(last);
  return last;
}

void RunFolder::cut_metrics(long step) const {
  step_ = std::max(step, 0L);
  cut_lines(step);
  batches_.cut(step);
  std::ifstream lines(path_ / kMetricsFile);
  board_.emplace(path_ / "tensorboard", lines);
}

void RunFolder::cut_lines(long step) const {
  // Find where to truncate from the step in each line. A recorded file length would be wrong if an
  // editor had changed the file.
  const Fd out = open_file(kMetricsFile);
  const std::string what = "cannot cut metrics.jsonl in " + path_.string();
  std::ifstream file(path_ / kMetricsFile);
  std::size_t length = 0;
  for (std::string line; std::getline(file, line); length += line.size() + 1) {
    const std::optional<long> own = step_of(line);
    if (own ? *own > step : file.eof()) {
      check(ftruncate(out.get(), static_cast<off_t>(length)), what);
      return;
    }
    if (file.eof()) return write_all(out.get(), "\n", what);
  }
}

}  // namespace rlrun::rl
