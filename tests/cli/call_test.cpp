#include "cli/office.hpp"

namespace rlrun::test {
namespace {

class Call : public Office {
 protected:
  /// What it prints, if it ends well.
  [[nodiscard]] std::string result_of(const Words& words) const {
    const Outcome outcome = rlrun(Words{"call"} + words);
    EXPECT_THAT(outcome, ExitsWith(0));
    return outcome.output;
  }
};

TEST_F(Call, TakesAndGivesJson) {
  EXPECT_EQ(result_of({"desk", "add", "44"}), "44\n");
  EXPECT_EQ(result_of({"desk", "add", "-2"}), "42\n");
  EXPECT_EQ(result_of({"desk", "say", "no quotes"}), "null\n");
  const std::string order =
      R"({"items":[{"name":"é\u001b[2J","count":255,"price":0.1}],"taxes":{"a":0.5,"b":"inf"},)"
      R"("flags":[[1,true]],"place":[-9223372036854775808,[1,2]],"note":"x","wait":5,"parts":[]})";
  EXPECT_EQ(result_of({"desk", "echo", order}), order + "\n");
  EXPECT_THAT(result_of({"desk", "echo", R"({"parts": [{"items": [{"name": "pen"}]}]})"}),
              HasSubstr(R"("parts":[{"items":[{"name":"pen","count":1,"price":null}])"));
}

TEST_F(Call, TakesActorsByNameAndCallsAllOfAGroup) {
  EXPECT_EQ(result_of({"desk", "forward", "clerk/1", "5"}), "5\n");
  EXPECT_EQ(result_of({"clerk", "add", "1"}), "{\"clerk/0\":1,\"clerk/1\":6}\n");
  EXPECT_EQ(result_of({"c*/1", "add", "1"}), "{\"clerk/1\":7}\n");
}

TEST_F(Call, ShowsBytesAndTypesWithoutAJsonFormAsHex) {
  EXPECT_EQ(result_of({"desk", "fill", "2"}), "{\"bytes\":2,\"hex\":\"0707\"}\n");
  EXPECT_EQ(result_of({"desk", "fill", "1000000"}), "{\"bytes\":1000000}\n");
  EXPECT_EQ(result_of({"desk", "count", R"("\u0007a\u0007")"}), "2\n");
  EXPECT_EQ(result_of({"desk", "seal"}), "{\"type\":\"Sealed\",\"hex\":\"2a\"}\n");
  EXPECT_THAT(rlrun({"call", "desk", "unseal", "42"}), ExitsWith(1, "has no `Encoded`"));
}

TEST_F(Call, WrongArgumentsShowTheCauseAndTheSignatureAndCallNothing) {
  const std::vector<std::pair<Words, std::string>> cases{
      {{"add"}, "it takes 1 argument, not 0\n  add(int) -> int"},
      {{"add", "1.5"}, "argument 1 is 1.5, which is no int\n  add(int) -> int"},
      {{"add", "4294967296"}, "which is no int"},
      {{"add", "five"}, R"(argument 1 is "five", which is no int)"},
      {{"echo", "{"}, "argument 1 is not JSON"},
      {{"echo", R"({"item": []})"}, "has no field 'item'; did you mean 'items'?"},
      {{"echo", R"({"items": [{"count": -1}]})"}, "argument 1.items[0].count is -1"},
      {{"echo", std::string(100, '[')}, "too deep"},
      {{"forward", "nobody", "1"}, "the cluster has nothing of that name"},
      {{"ad", "1"}, "has no method 'ad'; it has: "}};
  for (const auto& [words, message] : cases) {
    EXPECT_THAT(rlrun(Words{"call", "desk"} + words), ExitsWith(1, message));
  }
  EXPECT_THAT(rlrun({"call", "dsk", "add", "1"}), ExitsWith(1, "did you mean 'desk'?"));
  EXPECT_EQ(result_of({"desk", "add", "0"}), "0\n");
  EXPECT_THAT(result_of({"desk"}), HasSubstr("forward(actor's name, int) -> int\n"));
}

TEST_F(Call, AnExceptionIsAnErrorAndATimeoutCancels) {
  EXPECT_THAT(rlrun({"call", "desk", "fail"}), ExitsWith(1, "out of ink"));
  EXPECT_THAT(rlrun({"call", "--timeout=0.5", "desk", "hang"}), ExitsWith(1, "timed out"));
  EXPECT_EQ(result_of({"desk", "add", "1"}), "1\n");
}

}  // namespace
}  // namespace rlrun::test
