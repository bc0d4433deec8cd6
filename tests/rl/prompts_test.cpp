// Prompts from files.
#include "rl/data/prompts.hpp"

#include <rlrun/errors.hpp>

#include <fmt/format.h>

#include "base/os/files.hpp"
#include "base/process/captured.hpp"
#include "support/running.hpp"

namespace rlrun::test {
namespace {

class Prompts : public testing::Test {
 protected:
  Prompts() {
    // NOLINTBEGIN(*-mt-unsafe)
    setenv("HF_DATASETS_CACHE", (folder_ / "cache").c_str(), 1);
    unsetenv("PYTHONDONTWRITEBYTECODE");  // Or each `import datasets` would compile it anew.
    // NOLINTEND(*-mt-unsafe)
  }

  [[nodiscard]] static rl::Dataset load(const rl::TaskConfig& task) {
    const rl::PromptSets sets = rl::load_prompts({.task = task, .env = "exact-match"});
    return {sets.training.to_vector(), sets.held_out};
  }

  [[nodiscard]] static Words lines_of(const std::vector<rl::Prompt>& prompts) {
    Words lines;
    for (const rl::Prompt& prompt : prompts)
      lines.push_back(fmt::format("{}|{}|{}", prompt.text, prompt.answer, prompt.messages.size()));
    return lines;
  }

  [[nodiscard]] Words read(const std::string& name, const std::string& content) const {
    return lines_of(load({folder_.write(name, content)}).training);
  }

  Scratch folder_;
  Words clean_{"Où, \"2\"\n+ 2?|4|0", "Half?|0.50|0"};
};

TEST_F(Prompts, AFileAsPeopleSaveItGivesTheCleanOnes) {
  const std::map<std::string, std::string> files{
      {"a.jsonl", R"({"prompt": "Où, \"2\"\n+ 2?", "answer": 4})"
                  "\n"
                  R"({"prompt": "Half?", "answer": 0.50})"},
      {"b.JSONL",
       "\xef\xbb\xbf"
       R"({"Question": "O\u00f9, \"2\"\n+ 2?", "answer": "2 + 2 is 4.\n#### 4"})"
       "\r\n\r\n"
       R"({"problem": "Half?", "solution": "0.50"})"
       "\r\n"},
      {"c.json",
       "[\n"
       R"({"prompt": "Où, \"2\"\n+ 2?", "answer": "4"},)"
       "\n"
       R"({"prompt": "Half?", "answer": "0.50"}])"},
      {"d.csv", ",prompt,answer\n0,\"Où, \"\"2\"\"\n+ 2?\",4\n1,Half?,0.50\n"},
      {"e f.csv",
       "\xef\xbb\xbfMy sums;;\r\n;;\r\n Question ;ANSWER;\r\n\"Où, \"\"2\"\"\r\n+ "
       "2?\";4;\r\n;;\r\nHalf?; 0.50;\r\n"},
      {"g.tsv", "answer\tprompt\n4\t\"Où, \"\"2\"\"\n+ 2?\"\n0.50\tHalf?"}};
  for (const auto& [name, content] : files) EXPECT_EQ(read(name, content), clean_) << name;
  EXPECT_THAT(read("chat.csv",
                   "prompt,answer\n\"[{'role': 'system', 'content': 'a'}\n {'role': 'User', "
                   "'content': 'b'}]\",c"),
              ElementsAre("b|c|2"));
  EXPECT_THAT(
      read(
          "chat.jsonl",
          R"({"messages": [{"role": "user", "content": "b"}, {"role": "assistant", "content": "c"}]})"),
      ElementsAre("b|c|1"));
}

TEST_F(Prompts, ABadRowIsReportedWithItsLine) {
  const std::string good = R"({"prompt": "a", "answer": "b"})"
                           "\n\n";
  const std::vector<std::tuple<std::string, std::string, std::string>> cases{
      {"a.jsonl", good + R"({"prompt": "a")", "a.jsonl:3: this is not JSON"},
      {"a.jsonl", good + R"({"prompt": "a", "label": 1})",
       "a.jsonl:3: the row has nothing under reward_model.ground_truth or answer or solution or "
       "completion or response; it has prompt, label"},
      {"a.jsonl", good + R"({"prompt": [{"role": "user", "content": [{"type": "image"}]}]})",
       "a.jsonl:3: a message has a part of type 'image'"},
      {"a.jsonl", good + R"({"prompt": [{"role": "user"}], "answer": 1})",
       "a.jsonl:3: each of its messages needs"},
      {"a.jsonl", good + std::string(17 * kMiB, ' '),
       "a.jsonl:3: the line is longer than the limit"},
      {"a.jsonl", R"({"prompt": [{"role": "user.", "content": "a"}]})", "'user.' is not a role"},
      {"a.jsonl", "\n", "has no prompts"},
      {"a.csv", "prompt,answer\n\"a\nb\",1\nc, d,2\n", "a.csv:4: the row has 3 cells"},
      {"a.csv", "prompt,answer\na,1\n\"b,2\nc,3\n", "a.csv:3: its quotes do not pair up"},
      {"a.csv", "prompt,answer\nO\xf9,1\n", "a.csv:2: this is not UTF-8"},
      {"a.csv", "a,1\n", "has no header with a column prompt"},
      {"a.parquet", "text", "as Parquet"},
      {"a.xlsx", "PK", "must end in .jsonl"}};
  for (const auto& each : cases) {
    EXPECT_THAT(error_of<Error>([&] { std::ignore = read(std::get<0>(each), std::get<1>(each)); }),
                HasSubstr(std::get<2>(each)));
  }
}

TEST_F(Prompts, ParquetAndDatasetsAreReadByTheirOwnLibraries) {
  output_of({in_cache("models/bin/python"), "-c", R"(
import os, sys, pyarrow, pyarrow.parquet
os.chdir(sys.argv[1])
os.makedirs("set/data")
for split, count in ("train", 5), ("test", 2):
    rows = [{"prompt": [{"role": "user", "content": f"{split} {n}"}], "reward_model": {"ground_truth": float(n)}} for n in range(count)]
    pyarrow.parquet.write_table(pyarrow.Table.from_pylist(rows), f"set/data/{split}-00000-of-00001.parquet")
)",
             folder_.path()});
  const std::string key = "reward_model.ground_truth";
  const rl::Dataset set = load({.dataset_name = folder_ / "set", .eval_split = "test"});
  EXPECT_EQ(lines_of(set.training).at(4), "train 4|4|1");
  EXPECT_THAT(lines_of(set.held_out), testing::UnorderedElementsAre("test 0|0|1", "test 1|1|1"));

  const rl::Dataset file = load({.dataset_name = folder_ / "set/data/train-00000-of-00001.parquet",
                                 .held_out = 2,
                                 .answer_key = key});
  EXPECT_EQ(file.held_out.size(), 2);
  EXPECT_THAT(lines_of(file.training) + lines_of(file.held_out),
              testing::UnorderedElementsAreArray(lines_of(set.training)));
}

TEST_F(Prompts, R9_RandomTablesGiveTheSameRowsInEachFormatAndUnderEachName) {
  output_of(
      {in_cache("models/bin/python"), SOURCE_DIR "/tests/rl/random_tables.py", folder_.path()});
  const boost::json::value tables = boost::json::parse(read_file(folder_ / "expected.json"));
  for (const auto& table : tables.as_array()) {
    for (const auto& source : table.at("sources").as_array()) {
      const auto [name, split] = boost::json::value_to<std::pair<std::string, std::string>>(source);
      const rl::PromptSets sets = rl::load_prompts(
          {.task = {.dataset_name = folder_ / name, .dataset_split = split}, .env = "http"});
      ASSERT_EQ(sets.training.size(), table.at("rows").as_array().size()) << name;
      for (std::size_t index = 0; const auto& row : table.at("rows").as_array()) {
        const rl::Prompt prompt = sets.training[index++];
        const boost::json::value found{{"prompt", prompt.text},
                                       {"answer", prompt.answer},
                                       {"Note", boost::json::parse(prompt.columns).at("Note")}};
        ASSERT_EQ(found, row) << name;
      }
    }
  }
}

TEST_F(Prompts, OtherColumnsKeepTheirTypes) {
  const std::string others =
      R"("reward_model": {"ground_truth": [1, "a"]}, "big": 123456789012345678901, "solution": 0.5, "y": null})";
  const std::string file = folder_.write("a.jsonl", R"({"prompt": 0, )" + others);
  const rl::Prompt prompt = rl::load_prompts({.task = {file}, .env = "http"}).training[0];
  EXPECT_EQ(prompt.text, "0");
  EXPECT_EQ(prompt.answer, R"([1, "a"])");
  EXPECT_EQ(prompt.columns, "{" + others);
}

TEST_F(Prompts, ChatsAndColumnsThatDatasetsHasSavedWithJsonTypesAreTheOriginals) {
  const std::string file = folder_.write(
      "a.jsonl",
      R"({"prompt": [{"role": "user", "content": "a"}], "tools": [{"b": null}], "more": {"c": 1}})"
      "\n"
      R"({"prompt": [{"role": "user", "content": "d", "name": "e"}], "tools": [{"f": 2}], "more": {"g": "h"}})");
  output_of({in_cache("models/bin/python"), "-c", R"(
import datasets, sys
table = datasets.load_dataset("json", data_files=sys.argv[1], split="train")
assert "json" in str(table.data.schema)
table.to_parquet(sys.argv[1] + ".parquet")
table.save_to_disk(sys.argv[1] + ".saved"))",
             file});
  const auto sum_of = [](const std::string& name) {
    return rl::load_prompts({.task = {name}, .env = "http"}).fingerprint;
  };
  EXPECT_EQ(sum_of(file + ".parquet"), sum_of(file));
  EXPECT_EQ(sum_of(file + ".saved"), sum_of(file));
}

TEST_F(Prompts, NoHeldOutPromptIsTrainedOnAndAnEvaluationSetsOverlapIsCounted) {
  std::string text;
  for (int row = 0; row < 60; ++row) {
    text += row < 30
                ? fmt::format(R"({{"prompt": "q{} ", "answer": {}}})"
                              "\n",
                              row % 6, row)
                : fmt::format(R"({{"prompt": [{{"role": "user", "content": "q{}"}}], "answer": 1}})"
                              "\n",
                              row % 6);
  }
  const std::string file = folder_.write("a.jsonl", text);
  const auto digits_of = [](const std::vector<rl::Prompt>& prompts) {
    std::set<char> digits;
    for (const rl::Prompt& prompt : prompts) digits.insert(prompt.text.at(1));
    return digits;
  };
  const rl::Dataset data = load({.dataset_name = file, .held_out = 4});
  std::set<char> all = digits_of(data.held_out);
  EXPECT_EQ(all.size(), 4);
  EXPECT_EQ(data.training.size(), 20);
  all.merge(digits_of(data.training));
  EXPECT_EQ(all.size(), 6);
  EXPECT_THAT(error_of<Error>([&] { std::ignore = load({.dataset_name = file, .held_out = 6}); }),
              HasSubstr("none of the 6 different prompts"));

  const std::string test = folder_.write("test.csv", "prompt,answer\nq1,1\nq7,1\nq2,1\n");
  EXPECT_THAT(
      rl::load_prompts({.task = {.dataset_name = file, .eval_dataset_name = test}, .env = "http"})
          .notes,
      ElementsAre("2 of the 3 prompts that are evaluated are also trained on"));
}

}  // namespace
}  // namespace rlrun::test
