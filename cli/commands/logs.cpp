#include "cli/commands/logs.hpp"

#include <rlrun/errors.hpp>

#include "base/log.hpp"
#include "base/os/environment.hpp"
#include "cli/inspect/log_query.hpp"
#include "cli/output/print.hpp"
#include "runtime/discovery/log_folders.hpp"

namespace rlrun::cli {
namespace {

constexpr std::chrono::milliseconds kFollowInterval{250};

class LogPrinter {
 public:
  explicit LogPrinter(const LogRequest& request) : request_(request) {}

  /// Prints the lines that have been logged since the last call.
  void catch_up(const std::function<logs::Part(const logs::Query&)>& read) {
    for (bool more = true; more;) {
      const logs::Part part = read(query_);
      std::string text;
      for (const auto& [time, source, node, stream, line] : logs::lines_in(part.lines)) {
        if (request_.with_times) text += fmt::format("{} {} ", time, node.empty() ? "-" : node);
        text += fmt::format("[{}] {}{}\n", source, stream == "event" ? "rlrun: " : "", line);
      }
      print(text);
      has_printed |= !text.empty();
      query_ = {query_.patterns, part.next};
      more = part.more;
    }
  }

  void catch_up_with_files(const std::string& cluster) {
    catch_up(std::bind_front(logs::read, discovery::log_folder_of(cluster)));
  }

  void start_anew() { query_ = request_.query; }

  bool has_printed = false;

 private:
  const LogRequest& request_;
  logs::Query query_ = request_.query;
};

/// Returns the names of the clusters that have logs and match `wanted`, which is a cluster name or
/// a Slurm job id. One job may have run several clusters. If no cluster is named, it returns the
/// one that logged most recently.
std::vector<std::string> logs_for(const Wanted& wanted) {
  std::vector<std::string> names = discovery::logged_clusters();
  if (!wanted) return names.empty() ? names : std::vector{names.back()};
  if (std::ranges::count(names, *wanted) > 0) return {*wanted};
  std::erase_if(names, [&](const std::string& name) {
    return logs::job_of(discovery::log_folder_of(name)) != *wanted;
  });
  return names;
}

std::string describe_missing_log(const Wanted& wanted) {
  const std::string folder = (home_folder() / "logs").string();
  const std::vector<std::string> others = discovery::logged_clusters();
  if (!wanted || others.empty()) return fmt::format("no cluster has left a log in {}", folder);
  return fmt::format("'{}' has left no log in {}; for the latest there, pass --cluster {}", *wanted,
                     folder, others.back());
}

void print_live(const Cluster& cluster, LogPrinter& printer, bool follow) {
  try {
    for (;; std::this_thread::sleep_for(kFollowInterval)) {
      printer.catch_up([&](const logs::Query& query) { return read_log(cluster, query); });
      if (!follow) return;
    }
  } catch (const Unreachable&) {
    printer.catch_up_with_files(cluster.name());
    report(fmt::format("cluster {} answers no more", cluster.name()));
  }
}

}  // namespace

void print_logs(const Wanted& wanted, const LogRequest& request) {
  LogPrinter printer(request);
  std::optional<Cluster> cluster;
  try {
    cluster.emplace(wanted);
  } catch (const Unreachable& error) {
    const Wanted named = wanted ? wanted : variable("RLRUN_CLUSTER");
    const std::vector<std::string> names = logs_for(named);
    if (names.empty())
      throw Error(fmt::format("{}\n  Also, {}", describe_missing_log(named), error.what()));
    report(
        fmt::format("{}\n  This is what {} has logged:", error.what(), fmt::join(names, " and ")));
    for (const std::string& name : names) {
      printer.start_anew();
      printer.catch_up_with_files(name);
    }
  }
  if (cluster) print_live(*cluster, printer, request.follow);
  if (printer.has_printed || request.query.last == 0) return;
  if (request.query.patterns.empty()) return report("nothing has been logged");
  throw Error(
      fmt::format("the log has no line of '{}'", fmt::join(request.query.patterns, "' or '")));
}

}  // namespace rlrun::cli
