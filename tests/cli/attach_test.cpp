#include "cli/office.hpp"

namespace rlrun::test {
namespace {

namespace fs = std::filesystem;

class Attach : public Office {
 protected:
  [[nodiscard]] Outcome attach(const Words& program) const {
    return rlrun(Words{"attach", "--"} + program);
  }

  /// All that drivers can make, as text.
  [[nodiscard]] std::string inventory() const {
    const auto status = user_.status();
    std::string text;
    for (const auto& actor : status.at("actors").as_array()) {
      text += actor.at("name").as_string().c_str() + std::string(" ");
    }
    for (const char* key : {"drivers", "supervisors", "workers", "placement_groups", "waiting"}) {
      text += fmt::format("{}={} ", key, status.at(key).as_array().size());
    }
    const auto& node = status.at("nodes").at(0);
    // A detached actor keeps its executable in the store.
    const auto detached =
        std::ranges::count_if(status.at("actors").as_array(),
                              [](const auto& actor) { return actor.at("detached").as_bool(); });
    return text + serialize(node.at("taken")) +
           std::to_string(node.at("store").at("objects").as_int64() - detached);
  }

  void expect_inventory(const std::string& expected) const {
    EXPECT_TRUE(eventually([&] { return inventory() == expected; })) << inventory();
  }
};

TEST_F(Attach, ARebuiltDriverRunsItsNewCodeAndADetachedActorKeepsItsOwn) {
  const std::string path = user_.folder / "driver";
  fs::copy_file(desk_, path);
  ASSERT_THAT(attach({path, "leave", "keeper"}), ExitsWith(0));
  fs::remove(path);
  fs::copy_file(test_program("desk_rebuilt"), path);
  EXPECT_THAT(attach({path, "ask", "keeper"}), ExitsWith(0, "old 1, new 2"));
  EXPECT_THAT(attach({path, "ask", "desk"}), ExitsWith(0, "old 1, new 2"));
}

TEST_F(Attach, C6_AStructWithItsFieldsInAnotherOrderIsRefused) {
  EXPECT_THAT(attach({desk_, "rates", "desk"}), ExitsWith(0));
  EXPECT_THAT(attach({test_program("desk_rebuilt"), "rates", "desk"}),
              ExitsWith(1, "argument 1.clip (float64) here, and argument 1.lr (float64) there"));
}

TEST_F(Attach, C6_AForkedChildDoesNotKeepItsDeadParentsActorsAlive) {
  const std::string name(user_.status().at("name").as_string());
  const Running driver = user_.start({"env", "RLRUN_CLUSTER=" + name, desk_, "orphan"});
  ASSERT_TRUE(eventually([&] { return !is_running(driver.pid()); })) << driver.output();
  EXPECT_TRUE(eventually([&] { return live_actor(user_.status(), "orphan") == nullptr; }));
  user_.folder.write("end", "");
  EXPECT_TRUE(eventually([&] { return fs::exists(user_.folder / "ended"); }));
}

TEST_F(Attach, S5_AnInterruptedOrKilledDriverTakesAlongAllButWhatItDetached) {
  for (const int signal : {SIGINT, SIGHUP, SIGKILL}) {
    const std::string name = fmt::format("keeper{}", signal);
    std::string expected = inventory();
    expected.insert(expected.find("drivers="), name + " ");
    Running driver = start({"attach", "--", desk_, "hold", name});
    ASSERT_TRUE(driver.says("ready")) << driver.output();
    driver.signal(signal);
    EXPECT_THAT(driver.finish(), ExitsWith(128 + signal));
    EXPECT_TRUE(eventually([&] {
      std::string now = inventory();
      return std::ranges::is_permutation(now, expected);
    })) << inventory();
    EXPECT_THAT(rlrun({"call", name, "add", "1"}), ExitsWith(0, "1\n"));
  }
}

TEST_F(Attach, S5_TwoHundredDriversLeaveNothingBehind) {
  const std::string before = inventory();
  const auto descriptors = [status = user_.status()] {
    long count = 0;
    for (const auto& pid : {status.at("head_pid"), status.at("nodes").at(0).at("pid")}) {
      count += std::ranges::distance(fs::directory_iterator("/proc/" + serialize(pid) + "/fd"));
    }
    return count;
  };
  const auto visit = [&](int count) {
    const char* script = R"(seq "$0" | xargs -P 4 -I {} "$1" attach -- "$2" visit)";
    EXPECT_THAT(user_.run({"sh", "-c", script, std::to_string(count), kRlrun, desk_}),
                ExitsWith(0));
    expect_inventory(before);
  };
  visit(20);
  // The store keeps some files for reuse.
  const long most = descriptors() + 16;
  visit(180);
  EXPECT_TRUE(eventually([&] { return descriptors() <= most; })) << descriptors() << " " << most;
}

TEST_F(Attach, ItEndsWithItsProgramsStatus) {
  EXPECT_THAT(attach({"sh", "-c", "echo $RLRUN_CLUSTER; exit 3"}), ExitsWith(3, "office"));
  EXPECT_THAT(attach({"no-such-program"}), ExitsWith(127, "no-such-program"));
  EXPECT_THAT(rlrun({"attach"}), ExitsWith(2, "PROGRAM"));
}

}  // namespace
}  // namespace rlrun::test
