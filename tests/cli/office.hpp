// A one-node cluster in which tests/programs/desk.cpp stays.
#pragma once

#include <fmt/format.h>

#include "support/running.hpp"

namespace rlrun::test {

class Office : public testing::Test {
 protected:
  void SetUp() override { ASSERT_TRUE(launcher_.says("ready")) << launcher_.output(); }

  [[nodiscard]] Outcome rlrun(const Words& arguments) const {
    return user_.run(Words{kRlrun} + arguments);
  }
  [[nodiscard]] Running start(const Words& arguments) const {
    return user_.start(Words{kRlrun} + arguments);
  }
  void close() {
    launcher_.signal(SIGTERM);
    launcher_.finish();
  }

  const std::string desk_ = test_program("desk");
  User user_;
  Running launcher_ = start({"--name=office", "--num-cpus=2", "--", desk_, "stay"});
};

}  // namespace rlrun::test
