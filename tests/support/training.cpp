#include "support/training.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/file.h>

#include <cmath>
#include <numeric>

#include "base/hash.hpp"
#include "base/os/files.hpp"
#include "base/text.hpp"

namespace rlrun::test {

Words set(const Words& assignments) {
  Words words;
  for (const std::string& each : assignments) words.insert(words.end(), {"--set", each});
  return words;
}

std::vector<long> steps_to(long last) {
  std::vector<long> steps(last + 1);
  std::iota(steps.begin(), steps.end(), 0);
  return steps;
}

int pid_of_actor(const User& user, const std::string& name) {
  int pid = 0;
  const bool alive = eventually([&] {
    const auto status = user.status();
    if (const auto* actor = live_actor(status, name)) pid = actor->at("pid").to_number<int>();
    return pid != 0;
  });
  // A signal to process 0 would go to the test's own group.
  if (!alive) throw std::runtime_error(name + " is not alive");
  return pid;
}

bool maps_libtorch(int pid) {
  const std::string maps = read_file(fmt::format("/proc/{}/maps", pid));
  EXPECT_THAT(maps, HasSubstr("librlrun_rl.so"));
  return maps.find("libtorch") != std::string::npos;
}

std::vector<long> TrainingRun::steps() const {
  std::vector<long> steps;
  for (const auto& line : read_json_lines(folder_ / "metrics.jsonl")) {
    steps.push_back(line.at("step").as_int64());
  }
  return steps;
}

bool TrainingRun::reaches_step(long step) const {
  return eventually([&] { return std::ssize(steps()) > step; }, 2 * kPatience);
}

std::vector<double> TrainingRun::figures(const std::string& name) const {
  std::vector<double> figures;
  for (const auto& line : read_json_lines(folder_ / "metrics.jsonl")) {
    if (const auto* figure = line.as_object().if_contains(name)) {
      figures.push_back(figure->is_null() ? NAN : figure->to_number<double>());
    }
  }
  return figures;
}

double TrainingRun::total(const std::string& name) const {
  const std::vector<double> all = figures(name);
  EXPECT_FALSE(all.empty()) << "no step has the metric " << name;
  return std::accumulate(all.begin(), all.end(), 0.0);
}

std::vector<std::string> TrainingRun::events(const std::string& kind) const {
  std::vector<std::string> events;
  for (const auto& line : read_json_lines(folder_ / "events.jsonl")) {
    const auto text = [&](const char* key) { return std::string(line.at(key).as_string()); };
    if (text("kind") == kind) {
      events.push_back(fmt::format("{} on {}: {}", text("actor"), text("node"), text("text")));
    }
  }
  return events;
}

std::string TrainingRun::weights() const {
  Checksum sum;
  sum.add(read_file(folder_ / "final/model.safetensors"));
  return std::move(sum).finish();
}

std::set<std::string> TrainingRun::checkpoints() const {
  std::set<std::string> names;
  for (const auto& entry : std::filesystem::directory_iterator(folder_ / "checkpoints")) {
    names.insert(entry.path().filename());
  }
  return names;
}

long TrainingRun::turns_with_several_versions() const {
  long count = 0;
  const auto check = [&](const boost::json::object& turn) {
    if (!turn.contains("version_changes")) return;
    ++count;
    std::pair<long, long> last{0, turn.at("version").as_int64()};
    for (const auto& change : turn.at("version_changes").as_array()) {
      const auto own = boost::json::value_to<std::pair<long, long>>(change);
      EXPECT_TRUE(own.first > last.first && own.second > last.second) << turn;
      last = own;
    }
    EXPECT_LT(last.first, turn.at("tokens").as_array().size());
  };
  for (const auto& file : std::filesystem::directory_iterator(folder_ / "batches")) {
    for (const boost::json::value& group : read_json_lines(file.path())) {
      if (!group.as_object().contains("episodes")) continue;
      for (const auto& episode : group.at("episodes").as_array())
        check(episode.at("turns").at(1).as_object());
    }
  }
  return count;
}

std::map<long, boost::json::array> TrainingRun::batches() const {
  std::map<long, boost::json::array> batches;
  for (const auto& line : read_json_lines(folder_ / "batches.jsonl")) {
    batches[line.at("step").as_int64()] = line.at("groups").as_array();
  }
  return batches;
}

Outcome ask_transformers(const Words& arguments) {
  return User().run(Words{in_cache("transformers/bin/python"),
                          SOURCE_DIR "/tests/rl/transformers/references.py"} +
                    arguments);
}

std::filesystem::path references() {
  std::string folder = BUILD_DIR "/tests/references-" +
                       sha256_of_file(SOURCE_DIR "/tests/rl/transformers/references.py");
  const Fd lock(
      check(open((folder + ".lock").c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0666), folder));
  flock(lock.get(), LOCK_EX);
  if (!std::filesystem::exists(folder + "/expected.json")) {
    EXPECT_THAT(ask_transformers({"make", folder}), ExitsWith(0));
  }
  return folder;
}

std::string unbroken_weights(const Words& settings) {
  std::string inputs = shell_line(settings);
  for (const std::string& file :
       {kRlrun + "-train", kReverseToml, std::string(BUILD_DIR "/lib/librlrun_rl.so"),
        std::string(BUILD_DIR "/lib/librlrun_torch.so")}) {
    inputs += sha256_of_file(file);
  }
  const std::string path = BUILD_DIR "/tests/unbroken-" + hex_sha256(inputs);
  const Fd file(check(open(path.c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0666), path));
  flock(file.get(), LOCK_EX);
  if (read_file(path).empty()) {
    const User user;
    EXPECT_THAT(user.run(kTrain + settings), ExitsWith(0));
    write_all(file.get(), TrainingRun(user.folder / "outputs/reverse").weights(), path);
  }
  return read_file(path);
}

}  // namespace rlrun::test
