#include "base/toml/settings.hpp"

#include <rlrun/errors.hpp>

#include "support/basics.hpp"

namespace rlrun::test {
namespace {

std::int64_t batch_size_in(const std::string& content) {
  const Scratch folder;
  Settings settings;
  settings.merge_file(folder.write("run.toml", content));
  std::int64_t size = 0;
  settings.read("orchestrator.batch_size", size, 1, 1000);
  settings.reject_unknown_keys();
  return size;
}

std::string problem_with(const std::string& content) {
  return error_of<Error>([&] { batch_size_in(content); });
}

TEST(Settings, FilesAsEditorsSaveThemReadAlike) {
  for (const char* content :
       {"[orchestrator]\nbatch_size = 128\n",
        "\xef\xbb\xbf[orchestrator]\r\n\tbatch_size=128 # a note", "orchestrator.batch_size = 1_28",
        "orchestrator = { batch_size = 128 }"}) {
    EXPECT_EQ(batch_size_in(content), 128) << content;
  }
}

TEST(Settings, EachProblemNamesTheFileAndTheLine) {
  EXPECT_THAT(problem_with("\n[orchestrator]\nbatchsize = 1"),
              HasSubstr("run.toml:3: unknown key 'orchestrator.batchsize'; did you mean "
                        "'orchestrator.batch_size'?"));
  EXPECT_THAT(problem_with("[orchestrator]\nbatch_size = '1'"),
              HasSubstr("run.toml:2: 'orchestrator.batch_size' must be a whole number"));
  EXPECT_THAT(problem_with("[orchestrator]\nbatch_size = 0"), HasSubstr("from 1 to 1000"));
  EXPECT_THAT(problem_with("\n[orchestrator\n"), HasSubstr("run.toml:2: "));
}

TEST(Settings, RealsAreWrittenWithTheirFewestDigits) {
  Settings settings;
  for (auto [key, value] : {std::pair("a", 0.3), std::pair("b", 1e-6), std::pair("c", 2.0)}) {
    settings.read(key, value, 0, 9);
  }
  std::string text = "is 0.30";
  settings.read("d", text);
  EXPECT_EQ(settings.resolved(), "a = 0.3\nb = 1e-06\nc = 2.0\nd = \"is 0.30\"\n");
}

TEST(Settings, DeepNestingIsRefusedWithoutACrash) {
  std::string key;
  for (int i = 0; i < 100'000; ++i) key += "a.";
  EXPECT_THAT(problem_with(key + "a = 1"), HasSubstr("limit of 64"));
  EXPECT_THAT(problem_with("a = " + std::string(100'000, '[')), HasSubstr("run.toml:1: "));
  EXPECT_THAT(error_of<Error>([&] { Settings().assign("a={" + key + "a=1}"); }),
              HasSubstr("limit of 64"));
}

TEST(Settings, AssignmentsOverrideAndTextNeedsNoQuotes) {
  const Scratch folder;
  Settings settings;
  settings.merge_file(folder.write("run.toml", "name = 'old'\nlr = 1.0"));
  settings.assign("name=2026");
  settings.assign("lr=3e-4");
  std::string name;
  double lr = 0;
  settings.read("name", name);
  settings.read("lr", lr, 0, 1);
  EXPECT_EQ(name, "2026");
  EXPECT_EQ(lr, 3e-4);
}

}  // namespace
}  // namespace rlrun::test
