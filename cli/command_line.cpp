#include "cli/command_line.hpp"

#include <CLI/CLI.hpp>
#include <fmt/format.h>

#include <algorithm>

#include "base/log.hpp"
#include "base/process/child.hpp"
#include "base/text.hpp"
#include "cli/commands/commands.hpp"
#include "cli/commands/doctor.hpp"
#include "cli/commands/down.hpp"
#include "cli/commands/drivers.hpp"
#include "cli/commands/forwarding.hpp"
#include "cli/commands/launch_flags.hpp"
#include "cli/commands/runs.hpp"
#include "cli/commands/samples.hpp"
#include "cli/commands/up.hpp"
#include "cli/output/print.hpp"
#include "cli/shell/completion.hpp"
#include "launchers/local/attach.hpp"
#include "launchers/local/local.hpp"
#include "launchers/remote/on_head.hpp"
#include "launchers/ssh/remote_agent.hpp"
#include "launchers/task_entry/task_entry.hpp"

namespace rlrun::cli {
namespace {

constexpr int kUsageError = 2;

constexpr const char* kUsage = R"(An actor runtime for reinforcement learning.

  rlrun [NODE FLAGS] -- PROGRAM ARGS...               a one-node cluster, while PROGRAM runs
  rlrun --symmetric [NODE FLAGS] -- PROGRAM ARGS...   a cluster of all the job's nodes
  rlrun --hosts LIST | --hostfile FILE | --cloud FILE [NODE FLAGS] -- PROGRAM ARGS...
  rlrun attach -- PROGRAM ARGS...                     one more program on a running cluster
  rlrun COMMAND [--help]
)";

struct HelpFormat : CLI::Formatter {
  /// Leaves the generated usage line out of the top-level help, which shows `kUsage` instead.
  std::string make_usage(const CLI::App* app, std::string name) const override {
    return app->get_parent() == nullptr ? "" : Formatter::make_usage(app, std::move(name));
  }
  /// Leaves a positional argument's type and range, such as "UINT:INT in [1 - 65536] REQUIRED", out
  /// of the help text.
  std::string make_option_opts(const CLI::Option* option) const override {
    return option->nonpositional() ? Formatter::make_option_opts(option) : "";
  }
};

std::string describe_stray(const CLI::App& app, const std::string& argument) {
  std::vector<std::string> known;
  if (!argument.starts_with('-')) {
    if (app.get_parent() != nullptr) {
      if (app.get_name() == "attach") return "write `rlrun attach -- " + argument + "`";
      return fmt::format("`rlrun {}` takes no argument '{}'", app.get_name(), argument);
    }
    return fmt::format("unknown command '{0}'; to run it as a program, write `rlrun -- {0}`",
                       argument);
  }
  for (const CLI::Option* option : app.get_options()) known.push_back(option->get_name());
  const std::string flag = argument.substr(0, argument.find('='));
  return fmt::format("unknown flag '{}'; did you mean '{}'?", flag, nearest(flag, known));
}

int refuse(const std::string& problem) {
  report(problem);
  return kUsageError;
}

class Invocation : Commands {
 public:
  explicit Invocation(const launchers::CommandLine& line)
      : Commands{CLI::App{kUsage, "rlrun"}}, line_(line) {
    app.formatter(std::make_shared<HelpFormat>())->allow_extras()->require_subcommand(0, 1);
    app.set_version_flag("--version", "rlrun " RLRUN_VERSION);
    add_launching_commands();
    add_cluster_commands(*this);
    // Commands that run as a separate executable, such as `train`, parse their own arguments. They
    // are added here only for the help text and tab completion.
    for (const auto& [name, summary] : kDriverCommands) add(name, summary, [] {});
    add("runs", "Compare the runs in some folders", [this] { print_runs(run_folders_); })
        ->add_option("FOLDER", run_folders_, "A run's output_dir, or a folder above several")
        ->required();
    add_samples_command(*this);
    add_hidden_commands();
    add_launch_flags(app, request_);
    actions[&app] = [this] { return run_program(); };
  }

  int run() {
    const std::vector<std::string>& arguments = line_.arguments;
    if (!arguments.empty() && arguments.front() == "complete") return print_choices();
    // Everything after the first `--` is the command line of the user's program, even if it looks
    // like an rlrun flag.
    const auto dashes = std::ranges::find(arguments, "--");
    if (dashes != arguments.end()) request_.launch.program.assign(dashes + 1, arguments.end());
    std::vector<std::string> reversed(std::make_reverse_iterator(dashes), arguments.rend());
    std::erase_if(reversed, is_flag_left_empty);
    try {
      app.parse(reversed);
    } catch (const CLI::Success& success) {
      return app.exit(success);
    } catch (const CLI::ParseError& error) {
      return refuse(error.what());
    }

    const CLI::App* chosen = app.get_subcommands().empty() ? &app : app.get_subcommands().front();
    const std::string& name = chosen->get_name();
    if (is_driver(name)) {
      return refuse(fmt::format(
          "node flags do not go before `{0}`; write `rlrun FLAGS -- rlrun {0} ...`", name));
    }
    for (const CLI::App* command : {&std::as_const(app), chosen}) {
      for (const std::string& stray : command->remaining()) {
        if (command->get_name() == "call" && !stray.starts_with("--")) continue;
        return refuse(describe_stray(*command, stray));
      }
    }
    if (chosen != &app && name != arguments.front())
      return refuse(fmt::format("flags go after `{}`", name));
    if (chosen != &app && name != "attach" && dashes != arguments.end())
      return refuse(fmt::format("`rlrun {}` runs no program", name));
    try {
      const auto status = forward_if_remote(*chosen, cluster, arguments, request_.launch.program);
      return status ? *status : actions.at(chosen)();
    } catch (const UsageError& error) {
      return refuse(error.what());
    }
  }

 private:
  void add_launching_commands() {
    add_up_flags(*add("up", "Start a cluster that stays", [this] { return up(); }), request_);
    add_join_flags(
        *with_cluster(
            add("join", "Add this host, or this Slurm job's nodes, to a cluster",
                [this] { return launchers::join_cluster(request_.launch, cluster, line_); })),
        request_.launch);
    with_cluster(add("attach", "Run `-- PROGRAM ARGS...` on a running cluster, from any host",
                     [this] { return attach(); }))
        ->add_option("--interface", request_.launch.interface,
                     "By which nodes reach this host. Default: the one that reaches the head")
        ->type_name("NAME");
    CLI::App* down = with_cluster(add("down", "End a cluster, and delete its VMs", [this] {
      take_down(cluster, request_.launch.cloud_file, discards_, from_seconds(grace_seconds_));
    }));
    down->add_option("NAME", cluster, "The same as --cluster");
    down->add_option("--name", cluster, "The same as --cluster")->type_name("NAME");
    down->add_option("--cloud", request_.launch.cloud_file, "Find its VMs by this file alone")
        ->type_name("FILE");
    down->add_flag("--discard", discards_, "Do without the results of a remote head");
    add_timeout(down, grace_seconds_, "How long drivers get to checkpoint and stop")
        ->capture_default_str();
    with_cluster(add("fetch", "Copy a remote head's results to this host", [this] {
      fetch(cluster);
    }))->add_option("NAME", cluster, "The same as --cluster");
    add_launch_flags(
        *with_cluster(add("doctor", "Check, from every node, what a job will need",
                          [this] { return doctor(); }),
                      "A running one. Default: RLRUN_CLUSTER, else it starts one for the purpose"),
        request_);
  }

  /// Adds the hidden commands that rlrun runs itself: `stay`, which `rlrun up` starts; `host-for`,
  /// which rlrun::init starts when there is no launcher; and `remote-agent`, which runs over ssh.
  void add_hidden_commands() {
    add_up_flags(*add("stay", "", [this] { return start_on_all(request_, line_); }), request_);
    add("host-for", "", [this] { return launchers::host_for(driver_); })
        ->add_option("pid", driver_)
        ->required();
    add("remote-agent", "", ssh::run_remote_agent);
  }

  int run_program() {
    if (request_.launch.program.empty() && !request_.dry_run) {
      return refuse("there is no program to run; write `rlrun -- PROGRAM ARGS...`, or see --help");
    }
    if (request_.launch.min_nodes && !request_.symmetric && !request_.goes_elsewhere()) {
      return refuse("--min-nodes requires --symmetric, --hosts, --hostfile or --cloud");
    }
    return start(request_, line_);
  }

  int attach() {
    if (request_.launch.program.empty()) return refuse("write `rlrun attach -- PROGRAM ARGS...`");
    const Cluster running(cluster);
    return launchers::run_attached(request_.launch, running.contact(), running.spelling());
  }

  /// Prints the tab completions for completion.bash. The command line is incomplete, so it is not
  /// parsed with CLI11.
  int print_choices() {
    const std::vector<std::string> words(line_.arguments.begin() + 1, line_.arguments.end());
    for (const std::string& choice : complete(app, std::nullopt, words)) print(choice + "\n");
    return 0;
  }

  int up() {
    if (request_.dry_run || request_.remote_head) return start(request_, line_);
    if (request_.symmetric && !request_.as_job && !variable("SLURM_JOB_ID")) {
      return refuse(
          "outside Slurm, use `rlrun up --interface NAME` on one host, and `rlrun join` on the "
          "others");
    }
    return bring_up(request_.launch, {line_.arguments.begin() + 1, line_.arguments.end()},
                    request_.as_job ? std::optional(request_.sbatch_options) : std::nullopt);
  }

  int doctor() {
    const bool is_told = request_.symmetric || request_.goes_elsewhere();
    if (cluster || (!is_told && variable("RLRUN_CLUSTER"))) return examine_cluster(cluster) ? 0 : 1;
    request_.launch.program = {own_executable(), "doctor"};
    request_.launch.goes_on_short = true;
    return start_on_all(request_, line_);
  }

  const launchers::CommandLine& line_;
  std::vector<std::string> run_folders_;
  LaunchRequest request_;
  pid_t driver_ = 0;
  bool discards_ = false;
  double grace_seconds_ = in_seconds(launchers::kCheckpointGrace);
};

}  // namespace

int run(const std::vector<std::string>& arguments) {
  const std::string command = arguments.empty() ? "" : arguments.front();
  // rlrun runs these two itself, with arguments that may look like flags.
  if (command == "on-head") return remote::run_on_head({arguments.begin() + 1, arguments.end()});
  if (command == "enter-task") task_entry::enter_task({arguments.begin() + 1, arguments.end()});
  if (is_driver(command)) {
    if (const auto status = attach_if_remote(arguments)) return *status;
    become_driver(arguments);
  }
  const launchers::CommandLine line(arguments);
  return Invocation(line).run();
}

}  // namespace rlrun::cli
