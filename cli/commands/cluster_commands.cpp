#include <CLI/CLI.hpp>

#include "base/log.hpp"
#include "base/os/files.hpp"
#include "cli/call/call.hpp"
#include "cli/commands/commands.hpp"
#include "cli/commands/control.hpp"
#include "cli/commands/list.hpp"
#include "cli/commands/logs.hpp"
#include "cli/commands/resolve.hpp"
#include "cli/commands/stack.hpp"
#include "cli/commands/status.hpp"
#include "cli/commands/tmux.hpp"
#include "cli/dashboard/dashboard.hpp"
#include "cli/inspect/timeline.hpp"
#include "cli/inspect/unwinder.hpp"
#include "cli/output/assets.hpp"
#include "cli/output/print.hpp"
#include "cli/shell/shell.hpp"

namespace rlrun::cli {
namespace {

constexpr const char* kActorHelp = "A name such as rollout/0, a group's name, or a glob";

/// The parsed flags and arguments of the commands in this file. They last as long as the process.
struct Given {
  bool as_json = false;
  bool in_tmux = false;
  std::string name;
  std::uint32_t size = 0;
  pid_t process = 0;
  std::optional<double> seconds;
  std::string file = "timeline.json";
  Inquiry inquiry;
  LogRequest log;
  DashboardRequest dashboard;
};

void add_looking_commands(Commands& all, Given& given) {
  all.add("list", "Show your clusters", [&] { print_clusters(given.as_json); })
      ->add_flag("--json", given.as_json, "As one line of JSON");
  all.with_cluster(all.add("status", "Show a cluster's nodes, actors, restarts and waits",
                           [&] { print_status(all.cluster, given.as_json); }))
      ->add_flag("--json", given.as_json, "As one line of JSON");

  CLI::App* logs = all.with_cluster(
      all.add("logs", "Show what actors have written, also after their cluster has ended", [&] {
        if (given.in_tmux) return open_log_panes(all.cluster, given.log.query.patterns);
        print_logs(all.cluster, given.log);
      }));
  logs->add_option("ACTOR", given.log.query.patterns, kActorHelp);
  logs->add_flag("-f,--follow", given.log.follow, "Go on as lines come");
  logs->add_flag("--tmux", given.in_tmux, "Follow each role, or each ACTOR, in a pane of tmux");
  logs->add_flag("-t,--times", given.log.with_times, "With each line's time and node");
  logs->add_option("-n,--lines", given.log.query.last, "Only the last so many")
      ->type_name("N")
      ->check(CLI::Range(0, 1'000'000).description(""));

  all.with_cluster(all.add("stack", "Show where each thread of an actor is",
                           [&] { return print_stacks(all.cluster, given.name) ? 0 : 1; }))
      ->add_option("ACTOR", given.name, kActorHelp)
      ->required();
  all.add("stacks-of", "", [&] { print(describe_stacks(given.process)); })
      ->add_option("pid", given.process)
      ->required();

  all.with_cluster(all.add("timeline", "Write the last calls to a file that Perfetto opens",
                           [&] {
                             Cluster cluster(all.cluster);
                             replace_file(given.file, timeline_of(cluster));
                             report("open " + given.file + " in https://ui.perfetto.dev");
                           }))
      ->add_option("FILE", given.file, "Where to write. Default: timeline.json");

  CLI::App* dashboard =
      all.with_cluster(all.add("dashboard", "Serve a web page of a cluster, or of a run's folder",
                               [&] { serve_dashboard(all.cluster, given.dashboard); }));
  dashboard
      ->add_option("FOLDER", given.dashboard.folder, "A run's output_dir, in place of a cluster")
      ->excludes("--cluster");
  dashboard
      ->add_option("--port", given.dashboard.port,
                   "The page's port on loopback. Default: a free one")
      ->type_name("N");

  CLI::App* resolve =
      all.with_cluster(all.add("resolve", "Wait until a service is ready, and show its HOST:PORT",
                               [&] { print_endpoint(all.cluster, given.inquiry); }));
  resolve
      ->add_option("NAME", given.inquiry.name,
                   "A service such as engine/0, or a job group's TASK-INDEX.GROUP")
      ->required();
  resolve->add_flag("--host", given.inquiry.only_host, "Leave out the port");
  add_timeout(resolve, given.inquiry.seconds, "Give up after so long. Default: 600");
}

void add_changing_commands(Commands& all, Given& given) {
  // `rlrun call` takes its arguments from what CLI11 leaves unparsed, since CLI11 would split a
  // JSON array such as [1,2] into several values.
  CLI::App* call = all.with_cluster(all.add("call", "Call a method, with JSON in and out", [&] {
    const std::vector<std::string> words = all.app.get_subcommand("call")->remaining();
    if (words.empty()) throw UsageError("write `rlrun call ACTOR METHOD [JSON...]`");
    call_actors(all.cluster, words, given.seconds ? from_seconds(*given.seconds) : forever);
  }));
  call->footer(
      "rlrun call ACTOR METHOD [JSON...]   a string needs no quotes\n"
      "rlrun call ACTOR                    lists the methods");
  add_timeout(call, given.seconds, "Cancel the call after so long");

  all.with_cluster(all.add("restart", "Restart actors, at no charge to their supervisors",
                           [&] { restart_actors(all.cluster, given.name); }))
      ->add_option("ACTOR", given.name, kActorHelp)
      ->required();

  CLI::App* scale = all.with_cluster(all.add("scale", "Grow or shrink a group of actors", [&] {
    scale_group(all.cluster, given.name, given.size);
  }));
  scale->add_option("GROUP", given.name, "Its name, such as rollout")->required();
  scale->add_option("N", given.size, "Its new size")->required()->check(CLI::Range(1, 65536));

  all.with_cluster(all.add("stop", "Ask a cluster's drivers to end; training checkpoints first",
                           [&] { stop_drivers(all.cluster); }));
}

}  // namespace

void add_cluster_commands(Commands& commands) {
  static Given given;
  add_looking_commands(commands, given);
  add_changing_commands(commands, given);
  commands.with_cluster(commands.add("shell", "A prompt for these commands, or a script of them",
                                     [&] { return run_shell(commands.app, commands.cluster); }));
  commands.add("completion", "Print the script that completes rlrun in bash and zsh",
               [] { print(rlrun_completion); });
}

}  // namespace rlrun::cli
