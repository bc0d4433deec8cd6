#include "rl/run_folder.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/file.h>
#include <unistd.h>

#include <boost/json.hpp>
#include <cmath>

#include "base/files.hpp"
#include "base/log.hpp"
#include "base/text.hpp"

namespace rlrun::rl {
namespace {

namespace fs = std::filesystem;

std::string json_text(std::string_view text) {
  return boost::json::serialize(boost::json::string(printable(text)));
}

}  // namespace

RunFolder::RunFolder(const ResolvedConfig& settings, const std::vector<Node>& nodes)
    : path_(fs::absolute(settings.config.output_dir)) {
  make_folders(path_);
  lock_ = open_file(".lock");
  // Some shared file systems have no locks, and that must not stop a run.
  if (flock(lock_.get(), LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK) {
    throw Error(fmt::format("another run is writing to {}; give this one its own output_dir",
                            path_.string()));
  }
  move_earlier_run();
  events_ = open_file("events.jsonl");
  metrics_ = open_file("metrics.jsonl");

  make_folders(path_ / "configs");
  replace_file(path_ / "configs/run.toml", settings.toml);
  replace_file(path_ / "configs/versions.txt", "rlrun " RLRUN_VERSION "\n");
  std::string hosts;
  for (const Node& node : nodes) hosts += node.hostname + "\n";
  replace_file(path_ / "configs/hosts.txt", hosts);
}

Fd RunFolder::open_file(const char* name) const {
  const fs::path file = path_ / name;
  return Fd(check(open(file.c_str(), O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0666),
                  "cannot write " + file.string()));
}

void RunFolder::move_earlier_run() const {
  if (!fs::exists(path_ / "metrics.jsonl") && !fs::exists(path_ / "final") &&
      !fs::exists(path_ / "configs/run.toml")) {
    return;
  }
  fs::path aside;
  for (int number = 1; aside.empty() || fs::exists(aside); ++number) {
    aside = path_ / "earlier" / std::to_string(number);
  }
  make_folders(aside);
  for (const char* name : {"configs", "events.jsonl", "final", "logs", "metrics.jsonl"}) {
    if (fs::exists(path_ / name)) fs::rename(path_ / name, aside / name);
  }
  report(fmt::format("an earlier run's files are now in {}", aside.string()));
}

void RunFolder::add_event(const Event& event) const {
  const std::chrono::duration<double> now = std::chrono::system_clock::now().time_since_epoch();
  write_all(events_.get(),
            fmt::format(R"({{"time":{:.3f},"kind":{},"actor":{},"node":{},"text":{}}})"
                        "\n",
                        now.count(), json_text(event.kind), json_text(event.actor),
                        json_text(event.node), json_text(event.text)),
            "cannot write events.jsonl in " + path_.string());
}

void RunFolder::add_metrics(long step, const Metrics& metrics) {
  std::string line = fmt::format(R"({{"step":{})", step);
  for (const auto& [name, value] : metrics) {
    line += fmt::format(",{}:{}", json_text(name),
                        std::isfinite(value) ? fmt::format("{:.6g}", value) : "null");
  }
  line += "}\n";
  write_all(metrics_.get(), line, "cannot write metrics.jsonl in " + path_.string());
  metrics_length_ += line.size();
}

void RunFolder::cut_metrics(std::size_t length) {
  check(ftruncate(metrics_.get(), static_cast<off_t>(length)),
        "cannot cut metrics.jsonl in " + path_.string());
  metrics_length_ = length;
}

}  // namespace rlrun::rl
