#include "cli/dashboard/data_source.hpp"

#include <rlrun/errors.hpp>

#include <fmt/format.h>

#include "cli/dashboard/run_files.hpp"
#include "cli/inspect/document.hpp"
#include "cli/inspect/log_query.hpp"
#include "cli/inspect/timeline.hpp"
#include "runtime/discovery/log_folders.hpp"

namespace rlrun::cli {
namespace {

constexpr std::size_t kLastLogLines = 500;

bool holds_run(const std::filesystem::path& folder) {
  std::error_code unreadable;
  return !folder.empty() && (exists(folder / "metrics.jsonl", unreadable) ||
                             exists(folder / "events.jsonl", unreadable));
}

}  // namespace

DataSource::DataSource(const Wanted& cluster) : cluster_(std::in_place, cluster) {
  title_ = cluster_->name();
  wanted_ = cluster_->spelling();
}

DataSource::DataSource(const std::filesystem::path& folder)
    : folder_(weakly_canonical(absolute(folder))) {
  if (!holds_run(folder_)) {
    throw Error(
        fmt::format("{} has no metrics.jsonl; name a run's output_dir, or a cluster with --cluster",
                    folder.string()));
  }
  title_ = folder_.filename();
}

Cluster& DataSource::cluster() {
  if (!wanted_) throw Error("this needs a running cluster");
  return cluster_ ? *cluster_ : cluster_.emplace(wanted_);
}

json::object DataSource::state() {
  json::object state{{"title", title_}, {"cluster", nullptr}};
  if (wanted_) {
    try {
      const ClusterSnapshot snapshot(cluster(), ClusterSnapshot::Depth::activity);
      state["cluster"] = document_of(snapshot);
      refresh_run(*snapshot.status);
    } catch (const Error& error) {
      state["problem"] = error.what();
      cluster_.reset();
    }
  }
  if (steady_now() >= run_due_ && holds_run(folder_)) run_ = read_run(folder_);
  state["run"] = run_;
  return state;
}

/// Rereads the training run's files by requesting them from the driver's host, since the run's
/// folder may exist only on that host.
void DataSource::refresh_run(wire::Status::Reader status) {
  const TimePoint start = steady_now();
  if (start < run_due_) return;
  for (const auto driver : status.getDrivers()) {
    if (driver.getRunFolder().size() == 0) continue;
    folder_ = wire::read(driver.getRunFolder());
    if (!driver.getFiles().hasSocket()) return;
    run_ = read_run(folder_, [&](const std::filesystem::path& path, std::size_t offset) {
      const auto answer = cluster().ask(
          {wire::read(driver.getFiles()), link::Target::files, [&](wire::Builder message) {
             message.initReadFile().setPath(wire::text(path));
             message.getReadFile().setOffset(offset);
           }});
      return std::string(wire::view(answer->getFileBytes()));
    });
    // Delay the next read of the training run's files by five times this read's duration, so that
    // large files are read less often.
    run_due_ = steady_now() +
               std::max<Duration>(5 * (steady_now() - start), std::chrono::milliseconds(500));
    return;
  }
}

json::object DataSource::log(const std::string& pattern, std::optional<std::uint64_t> from) {
  if (!wanted_) return {{"lines", read_run_logs(folder_, pattern)}, {"next", nullptr}};
  logs::Query query{.from = from.value_or(0), .last = kLastLogLines};
  if (!pattern.empty()) query.patterns = {pattern};
  const logs::Part part =
      cluster_ ? read_log(*cluster_, query) : logs::read(discovery::log_folder_of(title_), query);
  json::array lines;
  for (const auto& [time, source, node, stream, text] : logs::lines_in(part.lines)) {
    lines.push_back(
        json::object{{"time", time}, {"source", source}, {"stream", stream}, {"text", text}});
  }
  return {{"lines", std::move(lines)}, {"next", part.next}};
}

std::string DataSource::timeline() { return timeline_of(cluster()); }

}  // namespace rlrun::cli
