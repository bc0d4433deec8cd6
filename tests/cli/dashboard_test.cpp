#include "support/dashboard.hpp"

#include "base/os/files.hpp"
#include "cli/office.hpp"

namespace rlrun::test {
namespace {

using LiveDashboard = Office;
using testing::StartsWith;

const std::string kMarkup = "<img src=x onerror=alert(1)>\"'&";

TEST_F(LiveDashboard, A1_NoRouteAnswersWithoutItsToken) {
  const Dashboard dashboard(user_, {});
  EXPECT_THAT(dashboard.server.output(),
              HasSubstr(fmt::format("ssh -N -L {0}:127.0.0.1:{0} ", dashboard.port)));
  EXPECT_THAT(read_file(user_.folder / "home/token"), Not(HasSubstr(dashboard.token)));
  const std::string almost = dashboard.token.substr(1);
  for (const std::string path :
       {"/", "/state", "/logs", "/samples", "/timeline", "/metrics", "/other"}) {
    for (const auto& [query, header] : std::vector<std::pair<std::string, std::string>>{
             {"", ""},
             {"?token=", ""},
             {"?token=" + almost, ""},
             {"", "Authorization: Bearer " + almost}}) {
      EXPECT_THAT(dashboard.ask(path + query, header),
                  AllOf(StartsWith("HTTP/1.1 401"), Not(HasSubstr("office"))));
    }
    EXPECT_THAT(dashboard.ask(path + "?token=" + dashboard.token, ""),
                StartsWith(path == "/other" ? "HTTP/1.1 404" : "HTTP/1.1 200"));
  }
  EXPECT_THAT(user_.run({"ss", "-Hltn", fmt::format("sport = {}", dashboard.port)}),
              ExitsWith(0, "127.0.0.1:"));
  EXPECT_THAT(rlrun({"dashboard", "--port", std::to_string(dashboard.port)}),
              ExitsWith(1, "taken"));
}

TEST_F(LiveDashboard, ThePageDrawsCallsAndKeepsNamesAndLogsAsTextAndPromtoolTakesTheMetrics) {
  ASSERT_THAT(rlrun({"attach", "--", desk_, "leave", kMarkup}), ExitsWith(0));
  ASSERT_THAT(rlrun({"call", kMarkup, "say", "</div><b id=bold>\x1b[31m"}), ExitsWith(0));
  const Dashboard dashboard(user_, {});
  ASSERT_TRUE(eventually([&] { return dashboard.get("/logs").find("bold") != std::string::npos; }));

  const std::string page = dashboard.page();
  for (const char* text :
       {">live<", "driver calls clerk\nedition ", "desk calls clerk\nadd ", "0.5 of 2 CPUs taken",
        "&lt;img src=x onerror=alert(1)&gt;", "&lt;/div&gt;&lt;b id=bold&gt;"}) {
    EXPECT_THAT(page, HasSubstr(text));
  }
  for (const char* text : {"<img", "<b id", "\x1b", "NaN", "undefined"})
    EXPECT_THAT(page, Not(HasSubstr(text)));

  const std::string metrics = dashboard.get("/metrics");
  EXPECT_THAT(metrics, HasSubstr("rlrun_calls_total{actor=\"desk\",method=\"forward\"} 1"));
  EXPECT_THAT(
      user_.run({"sh", "-c", R"("$0" check metrics <"$1")", in_cache("prometheus/usr/bin/promtool"),
                 user_.folder.write("metrics", metrics)}),
      ExitsWith(0));

  close();
  EXPECT_THAT(dashboard.get("/metrics"), HasSubstr("rlrun_cluster_up 0"));
  EXPECT_THAT(dashboard.get("/logs"), HasSubstr("bold"));
}

TEST(FolderDashboard, ItDrawsCurvesWithRestartsAndCountsWhatItCannotRead) {
  const User user;
  EXPECT_THAT(user.run({kRlrun, "dashboard", "."}), ExitsWith(1, "has no metrics.jsonl"));
  user.folder.write(
      "metrics.jsonl",
      "\xef\xbb\xbf{\"step\":1,\"reward_mean\":0.25,\"loss\":null,\"time_train\":3}\r\n\r\noops\r\n"
      "{\"step\":2,\"reward_mean\":0.75,\"loss\":1,\"time_sample\":1}\r\n{\"step\":3,");
  user.folder.write(
      "events.jsonl",
      R"({"time":1,"step":1,"kind":"restart","actor":"a/0","node":"n","text":"<i id=x>"})"
      "\n");
  make_folders(user.folder / "logs");
  user.folder.write("logs/a-0.log", "a line\n");
  const std::string page = Dashboard(user, {"."}).page();
  for (const char* text :
       {"from its folder", "<b>0.75</b>", "<polyline", "Step 1\nrestart of a/0: &lt;i id=x&gt;",
        "train 75%", "a line", "not JSON objects: 1"}) {
    EXPECT_THAT(page, HasSubstr(text));
  }
  EXPECT_THAT(page, AllOf(Not(HasSubstr("NaN")), Not(HasSubstr("<i id"))));
}

TEST(FolderDashboard, ItShowsAGroupBestFirstAndKeepsAnswersAsText) {
  const User user;
  user.folder.write("metrics.jsonl", "{\"step\":2,\"reward_mean\":0.5}\n");
  make_folders(user.folder / "batches");
  const auto episode = [](const char* reward, const char* reply) {
    return fmt::format(
        R"({{"reward":{},"truncated":false,"length":1,"figures":{{}},"turns":[)"
        R"({{"messages":[{{"role":"user","content":"Say it."}}]}},{{"reply":"{}"}}]}})",
        reward, reply);
  };
  for (const int step : {1, 2}) {
    user.folder.write(
        fmt::format("batches/step_{}.jsonl", step),
        fmt::format(R"({{"prompt_id":"abc","format":1,"step":{},"env":"e","prompt":"Say it.",)"
                    R"("answer":"","episodes":[{},{}]}})"
                    "\n{{\"prompt_id\":\"torn",
                    step, episode("null", "worse"), episode("1", "<img src=x>\\u001b[2J")));
  }
  const Dashboard dashboard(user, {"."});
  const std::string page = dashboard.page();
  EXPECT_THAT(page, AllOf(HasSubstr("newest (step 2)"), HasSubstr("&lt;img src=x&gt;␛[2J"),
                          Not(HasSubstr("<img")), Not(HasSubstr("NaN"))));
  EXPECT_LT(page.find("reward 1"), page.find("reward none"));
  EXPECT_THAT(page, HasSubstr("reward none"));
}

}  // namespace
}  // namespace rlrun::test
