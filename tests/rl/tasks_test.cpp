// Prompts from files, and the built-in rewards.
#include <fmt/format.h>

#include "base/captured.hpp"
#include "base/text.hpp"
#include "driver/driver.hpp"
#include "rl/tasks/prompts.hpp"
#include "rl/tasks/rewards.hpp"
#include "rl/tasks/verifier.hpp"

namespace rlrun::test {
namespace {

class Prompts : public testing::Test {
 protected:
  [[nodiscard]] static rl::Dataset load(const rl::TaskConfig& task) {
    return rl::load_prompts({.sampling = {.env = "exact-match"}, .task = task});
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
       "a.jsonl:3: the row has nothing under answer or solution or completion or "
       "response; it has prompt, label"},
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
  setenv("HF_DATASETS_CACHE", (folder_ / "cache").c_str(), 1);  // NOLINT(*-mt-unsafe)
  const std::string key = "reward_model.ground_truth";
  const rl::Dataset set =
      load({.dataset_name = folder_ / "set", .eval_split = "test", .answer_key = key});
  EXPECT_EQ(lines_of(set.training).at(4), "train 4|4|1");
  EXPECT_THAT(lines_of(set.held_out), testing::UnorderedElementsAre("test 0|0|1", "test 1|1|1"));

  const rl::Dataset file = load({.dataset_name = folder_ / "set/data/train-00000-of-00001.parquet",
                                 .held_out = 2,
                                 .answer_key = key});
  EXPECT_EQ(file.held_out.size(), 2);
  EXPECT_THAT(lines_of(file.training) + lines_of(file.held_out),
              testing::UnorderedElementsAreArray(lines_of(set.training)));
}

double reward_for(const rl::BuiltInReward& reward, const std::string& said,
                  const std::string& answer) {
  return reward.score({.answer = answer}, {{{.text = "?"}, {.from_policy = true, .text = said}}});
}

TEST(Rewards, MathsComparesMarkedResultsByTheirValue) {
  const rl::BuiltInReward reward({.sampling = {.env = "math-env"}});
  const std::vector<std::tuple<std::string, std::string, double>> cases{
      {R"(So \boxed{3}. No: \boxed{\frac{1}{2}}.)", "0.5", 1},
      {"It is\n#### 1,000", "1000", 1},
      {" 42", R"(Hence $\boxed{42}$.)", 1},
      {R"(\boxed{x^2 + 2x + 1})", "(x+1)^2", 1},
      {R"(\boxed{41})", "42", 0},
      {"Perhaps 41, or else 42", "42", 0},
      {R"(\boxed{42)", "42", 0},
      {"", "42", 0}};
  for (const auto& [said, answer, wanted] : cases)
    EXPECT_EQ(reward_for(reward, said, answer), wanted) << said;
}

TEST(Rewards, APatternsGroupMustBeTheAnswerAndItsHelperMayDie) {
  const rl::BuiltInReward number({.sampling = {.env = "regex"}, .task = {.pattern = R"((\d+))"}});
  EXPECT_EQ(reward_for(number, "1 + 2 = 3", "3"), 1);
  ::kill(*parse_number<int>(
             split(output_of({"pgrep", "--newest", "--parent", std::to_string(getpid()), "python"}),
                   '\n')
                 .at(0)),
         SIGKILL);
  EXPECT_EQ(reward_for(number, "3 + 1 = 4 \xff", "3"), 0);
  const rl::BuiltInReward form(
      {.sampling = {.env = "regex"}, .task = {.pattern = "^<think>.*</think>"}});
  EXPECT_EQ(reward_for(form, "<think>a\nb</think>", ""), 1);
  EXPECT_EQ(reward_for(rl::BuiltInReward({.sampling = {.env = "exact-match"}}), " 3\n", "3"), 1);
}

TEST(Rewards, AVerifierIsFoundAgainAfterItsDeath) {
  rl::Config config{
      .sampling = {.env = "http"},
      .task = {.url = "/", .command = {"python3", SOURCE_DIR "/examples/smollm/verifier.py"}}};
  rl::prepare_reward(config);
  const rl::BuiltInReward reward(config);
  EXPECT_EQ(reward_for(reward, "It is 3.", "3"), 1);
  ::kill(
      child_of(live_actor(boost::json::parse(output_of({kRlrun, "status", "--json"})), "verifier")
                   ->at("pid")
                   .to_number<int>()),
      SIGKILL);
  EXPECT_EQ(reward_for(reward, "It is 33.", "3"), 0);
  EXPECT_EQ(resolve("verifier").incarnation, 1);

  const Endpoint other =
      serve({}, {{"python3", "-m", "http.server", "${RLRUN_PORT}", "--bind", "${RLRUN_HOST}"},
                 {.http = "/"}})
          .endpoint();
  config.task = {.url = fmt::format("http://{}:{}/score", other.host, other.port)};
  EXPECT_THAT(error_of<Error>([&] { reward_for(rl::BuiltInReward(config), "", ""); }),
              HasSubstr("/score answered 501"));
}

TEST(Rewards, AVerifierOverTlsMustBeTrusted) {
  const Scratch folder;
  output_of({"openssl", "req", "-x509", "-newkey", "ed25519", "-nodes", "-subj", "/CN=test",
             "-addext", "subjectAltName=IP:127.0.0.1", "-keyout", folder / "key", "-out",
             folder / "certificate"});
  const Endpoint server = serve({}, {{"python3", "-c", R"(
import http.server, os, ssl, sys
class Half(http.server.BaseHTTPRequestHandler):
    def do_POST(self):
        self.rfile.read(int(self.headers["Content-Length"]))
        self.wfile.write(b"HTTP/1.1 200 OK\r\nContent-Length: 3\r\n\r\n0.5")
os.chdir(sys.argv[1])
context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
context.load_cert_chain("certificate", "key")
server = http.server.HTTPServer(("127.0.0.1", ${RLRUN_PORT}), Half)
server.socket = context.wrap_socket(server.socket, server_side=True)
server.serve_forever()
)",
                                      folder.path()}})
                              .endpoint();
  rl::Verifier verifier({.url = fmt::format("https://127.0.0.1:{}", server.port)}, 1ms);
  EXPECT_TRUE(eventually([&] {
    return error_of<Unreachable>([&] { verifier.score({}, {}); }).find("verify failed") !=
           std::string::npos;
  }));
  setenv("SSL_CERT_FILE", (folder / "certificate").c_str(), 1);  // NOLINT(*-mt-unsafe)
  EXPECT_EQ(verifier.score({}, {}), 0.5);
}

}  // namespace
}  // namespace rlrun::test
