// The built-in rewards.
#include "rl/rewards/rewards.hpp"

#include <fmt/format.h>

#include "base/process/captured.hpp"
#include "base/text.hpp"
#include "driver/driver.hpp"
#include "rl/rewards/verifier.hpp"

namespace rlrun::test {
namespace {

double reward_for(const rl::BuiltInReward& reward, const std::string& said,
                  const std::string& answer) {
  return reward.score({.answer = answer}, {{{.text = "?"}, {.from_policy = true, .text = said}}});
}

TEST(Rewards, MathsComparesMarkedResultsByTheirValue) {
  const rl::BuiltInReward reward({.sampling = {.env = "math-env"}}, {});
  const std::vector<std::tuple<std::string, std::string, double>> cases{
      {R"(So \boxed{3}. No: \boxed{\frac{1}{2}}.)", "0.5", 1},
      {"It is\n#### 1,000", "1000", 1},
      {" 42", R"(Hence $\boxed{42}$.)", 1},
      {R"(\boxed{x^2 + 2x + 1})", "(x+1)^2", 1},
      {R"(\boxed{41})", "42", 0},
      {"Perhaps 41, or else 42", "42", 0},
      {R"(\boxed{42)", "42", 0},
      {"9 * 2\n#### **18** eggs.", "18", 1},
      {"**Answer:** $18", "18", 1},
      {"The answer is 18. That took 3 steps.", "18", 1},
      {"Final Answer:\n\n$$\n18\n$$", "18", 1},
      {R"(\boxed{1\,000}, in \boxed{} as asked)", "1000", 1},
      {R"(\boxed{18 \text{ million}})", "18", 0},
      {"The answer is 18 or 20", "18", 0},
      {"#### 1. Compute the cost", "1", 0},
      {"#### 2 million", "2", 0},
      {"<think>\nhm\n</think>\n\n18", "18", 1},
      {R"(<think>Maybe \boxed{18}? No, wait)", "18", 0},
      {R"(<think>Maybe \boxed{18}?</think> The answer is 20.)", "18", 0},
      {R"(\boxed{0.00005})", "5e-05", 1},
      {R"(\boxed{45 \times 10^{32}})", "4.5e33", 1},
      {R"(\boxed{0.333333})", R"(\frac{1}{3})", 1},
      {R"(\boxed{0.0000002})", "0.0000001", 0},
      {R"(\boxed{(1, 9 \times 10^{-19})})", "(1, 1.6e-19)", 0},
      {R"(\boxed{\begin{pmatrix}1e-9\\2\end{pmatrix}})", R"(\begin{pmatrix}2e-9\\2\end{pmatrix})",
       0},
      {R"(\boxed{\frac{1}{2^{98}}})", R"(\frac{1}{2^{99}})", 0},
      {"", "42", 0}};
  for (const auto& [said, answer, wanted] : cases)
    EXPECT_EQ(reward_for(reward, said, answer), wanted) << said;
}

TEST(Rewards, ThinkingThatThePromptHasOpenedMustEnd) {
  const rl::BuiltInReward maths({.sampling = {.env = "math-env"}},
                                {.model = {.opens_thought = true}});
  EXPECT_EQ(reward_for(maths, R"(Maybe \boxed{18})", "18"), 0);
  EXPECT_EQ(reward_for(maths, R"(Hm</think>\boxed{18})", "18"), 1);
  EXPECT_EQ(reward_for(rl::BuiltInReward({}, {}), "Hm</think>\n18", "18"), 1);
}

TEST(Rewards, OutsideAHiredRoleTheBuiltInOneAsksForItsAssets) {
  EXPECT_THAT(error_of<Error>([] { std::ignore = rl::BuiltInReward(rl::Config{}); }),
              HasSubstr("run.assets(ROLE)"));
}

TEST(Rewards, APatternsGroupMustBeTheAnswerAndItsHelperMayDie) {
  const rl::BuiltInReward number({.sampling = {.env = "regex"}, .task = {.pattern = R"((\d+))"}},
                                 {});
  EXPECT_EQ(reward_for(number, "1 + 2 = 3", "3"), 1);
  ::kill(*parse_number<int>(
             split(output_of({"pgrep", "--newest", "--parent", std::to_string(getpid()), "python"}),
                   '\n')
                 .at(0)),
         SIGKILL);
  EXPECT_EQ(reward_for(number, "3 + 1 = 4 \xff", "3"), 0);
  const rl::BuiltInReward form(
      {.sampling = {.env = "regex"}, .task = {.pattern = "^<think>.*</think>"}}, {});
  EXPECT_EQ(reward_for(form, "<think>a\nb</think>", ""), 1);
  EXPECT_EQ(reward_for(rl::BuiltInReward({.sampling = {.env = "exact-match"}}, {}), " 3\n", "3"),
            1);
}

TEST(Rewards, AVerifierIsFoundAgainAfterItsDeath) {
  rl::Config config{
      .sampling = {.env = "http"},
      .task = {.url = "/", .command = {"python3", SOURCE_DIR "/examples/smollm/verifier.py"}}};
  rl::start_verifier(config.task.command, config.roles.reward.max_restarts, "");
  const rl::BuiltInReward reward(config, {});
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
  EXPECT_THAT(error_of<Error>([&] { reward_for(rl::BuiltInReward(config, {}), "", ""); }),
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
