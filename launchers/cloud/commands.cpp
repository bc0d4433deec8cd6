// A cloud provider that works with any cloud, by running the user's shell commands to create, list
// and delete VMs. Parameters are passed to those commands only as environment variables.
#include <rlrun/errors.hpp>

#include <fmt/format.h>

#include <list>
#include <sstream>

#include "base/process/captured.hpp"
#include "base/text.hpp"
#include "launchers/cloud/provider.hpp"

namespace rlrun::cloud {
namespace {

std::vector<std::vector<std::string>> rows_of(const std::string& output) {
  std::vector<std::vector<std::string>> rows;
  for (const std::string& line : split(output, '\n')) {
    std::istringstream words(line);
    std::vector<std::string> row{std::istream_iterator<std::string>(words), {}};
    if (!row.empty()) rows.push_back(std::move(row));
  }
  return rows;
}

class Commands final : public Provider {
 public:
  explicit Commands(const Cloud& cloud) : cloud_(cloud) {}

  std::vector<std::string> create(const Pool& pool, std::size_t count) override {
    std::vector<std::string> ids;
    for (const std::string& output :
         run("commands.create", cloud_.commands.create, std::vector(count, variables_of(pool)))) {
      const auto rows = rows_of(output);
      if (rows.empty() || rows.back().size() != 1) {
        throw Error("commands.create must print the new VM's id as its last line");
      }
      ids.push_back(rows.back().front());
    }
    return ids;
  }

  std::vector<Vm> list() override {
    std::vector<Vm> vms;
    for (const auto& row :
         rows_of(run("commands.list", cloud_.commands.list, {Environment{}}).front())) {
      // Fail on a malformed line instead of skipping it: it might describe a VM, which would then
      // never be deleted.
      if (row.size() < 2 || row.size() > 3) {
        throw Error(fmt::format("commands.list must print lines of ID POOL [ADDRESS], not '{}'",
                                fmt::join(row, " ")));
      }
      vms.push_back({row[0], row[1], row.size() == 3 ? row[2] : ""});
    }
    return vms;
  }

  void remove(const std::vector<std::string>& ids) override {
    std::vector<Environment> each;
    each.reserve(ids.size());
    for (const std::string& id : ids) each.push_back({{"RLRUN_VM", id}});
    run("commands.delete", cloud_.commands.remove, each);
  }

  [[nodiscard]] std::string describe_creation(const Pool& pool,
                                              std::size_t /*count*/) const override {
    std::string text = "RLRUN_TAG=" + shell_word(cloud_.tag());
    for (const auto& [name, value] : variables_of(pool))
      text += fmt::format(" {}={}", name, shell_word(value));
    return fmt::format("{} sh -c {}", text, shell_word(cloud_.commands.create));
  }

 private:
  static Environment variables_of(const Pool& pool) {
    return {{"RLRUN_POOL", pool.name},
            {"RLRUN_IMAGE", pool.image},
            {"RLRUN_TYPE", pool.type},
            {"RLRUN_NETWORK", pool.network},
            {"RLRUN_SPOT", pool.spot ? "1" : ""}};
  }

  /// Runs `script` once for each set of variables, in parallel, and returns the outputs. The first
  /// failure is thrown after all runs have ended.
  std::vector<std::string> run(const char* name, const std::string& script,
                               const std::vector<Environment>& each) {
    constexpr std::size_t kMostAtOnce = 16;
    std::list<Captured> running;
    std::vector<std::string> outputs;
    std::optional<Error> failure;
    for (auto next = each.begin(); next != each.end() || !running.empty(); running.pop_front()) {
      for (; next != each.end() && running.size() < kMostAtOnce; ++next) {
        Command command{.arguments = {"sh", "-c", script},
                        .folder = cloud_.source.path.parent_path()};
        if (!std::filesystem::exists(command.folder)) command.folder.clear();
        command.environment["RLRUN_TAG"] = cloud_.tag();
        for (const auto& [key, value] : *next) command.environment[key] = value;
        running.emplace_back(name, command);
      }
      try {
        outputs.push_back(running.front().finish(cloud_.timeouts.boot));
      } catch (const Error& error) {
        if (!failure) failure = error;
      }
    }
    if (failure) throw Error(*failure);
    return outputs;
  }

  const Cloud& cloud_;
};

}  // namespace

std::unique_ptr<Provider> make_commands(const Cloud& cloud) {
  return std::make_unique<Commands>(cloud);
}

}  // namespace rlrun::cloud
