#include <random>

#include "rl/config/role_placement.hpp"
#include "rl/search/search_state_file.hpp"
#include "rl/search/space.hpp"
#include "support/basics.hpp"

namespace rlrun::rl {
namespace {

using namespace test;

Search search_in(const std::string& text) {
  Settings settings;
  settings.merge_text(text, "s.toml");
  Search search = read_search(settings, "eval_accuracy");
  settings.reject_unknown_keys();
  return search;
}

TEST(Trial, ReservesAReferenceOnlyWithAKlTerm) {
  Config config;
  config.roles.reference.gpus = 1;
  const auto with_a_gpu = testing::Contains(testing::Field(&Resources::gpus, 1));
  config.trainer.kl = 0.1;
  EXPECT_THAT(bundles_for(RoleDemands::of(config)), with_a_gpu);
  config.trainer.kl = 0;
  EXPECT_THAT(bundles_for(RoleDemands::of(config)), Not(with_a_gpu));
}

TEST(Asha, RungsAreTheLengthOverPowersOfTheDivisor) {
  EXPECT_THAT(rungs_for(1000, 4, 5), ElementsAre(3, 15, 62, 250));
  EXPECT_THAT(rungs_for(80, 4, 5), ElementsAre(1, 5, 20));
  EXPECT_THAT(rungs_for(80, 4, 3), ElementsAre(5, 20));
  EXPECT_THAT(rungs_for(3, 4, 5), ElementsAre(1));
  EXPECT_THAT(rungs_for(80, 4, 1), IsEmpty());
}

TEST(Asha, ATrialGoesOnIfItsRankIsBelowItsRungsShare) {
  std::mt19937 random(1);
  for (const bool maximize : {true, false}) {
    SearchState search_state{"m", maximize, {1, 4}, 4};
    std::map<long, std::vector<double>> seen;
    for (long trial = 0; trial < 200; ++trial) {
      for (const long step : {1, 4}) {
        const double value = std::uniform_real_distribution(0.0, 1.0)(random);
        std::vector<double>& rung = seen[step];
        rung.push_back(value);
        std::ranges::sort(rung);
        if (maximize) std::ranges::reverse(rung);
        const long rank = std::ranges::find(rung, value) - rung.begin();
        const bool goes_on = rank < std::max(1L, std::ssize(rung) / 4);
        ASSERT_EQ(search_state.add({trial, step, value}), goes_on);
        EXPECT_EQ(search_state.add({trial, step, 1 - value}), goes_on) << "a decision stands";
        if (!goes_on) break;
      }
    }
  }
}

TEST(Asha, ACrashIsTheWorstAndCountsAtTheNextRung) {
  SearchState search_state{"m", true, {2, 8}, 2, std::vector<Choice>(5)};
  EXPECT_TRUE(search_state.add({0, 2, 0.9}));
  search_state.add_crash(1);
  EXPECT_FALSE(search_state.add({2, 2, std::nan("")}));
  EXPECT_TRUE(search_state.add({3, 2, 0.1})) << "it is the second of four";
  search_state.add_crash(0);
  EXPECT_EQ(search_state.latest_of(0)->step, 8);
  EXPECT_FALSE(search_state.add({3, 32, 0.2, true}));
  search_state.add_crash(3);
  EXPECT_FALSE(search_state.add({4, 2, 0.05}));
  const auto ranking = search_state.ranking();
  EXPECT_EQ(ranking.at(0).trial, 3);
  EXPECT_EQ(ranking.at(1).trial, 4);
}

TEST(Search, ASearchStateOfFormat1IsReadAndALaterOneIsRefused) {
  const Scratch folder;
  const std::string rest =
      R"(,"metric":"m","goal":"min","rungs":[5],"divisor":4,"trials":[{"seed":"1"}],)"
      R"("results":[{"trial":0,"step":5,"value":null,"is_last":false,"goes_on":false}]})";
  const SearchState search_state =
      read_search_state(folder.write("1.json", R"({"format":1)" + rest));
  EXPECT_FALSE(search_state.maximize);
  EXPECT_TRUE(search_state.is_over(0));
  EXPECT_EQ(search_state.trials.at(0).at("seed"), "1");
  EXPECT_THAT(
      error_of<Error>([&] { read_search_state(folder.write("2.json", R"({"format":2)" + rest)); }),
      HasSubstr("later release"));
}

TEST(Search, AGridHasEveryCombinationAndDrawsStayInTheirRanges) {
  const std::string ranges = R"(
[search.ranges]
"a.lr" = { min = 1e-4, max = 1e-2, log = true }
b.size = { min = 1, max = 2 }
c = ["x y", "007"])";
  const auto grid = search_in("search.method = 'grid'" + ranges).trials;
  ASSERT_EQ(std::set(grid.begin(), grid.end()).size(), 12);
  EXPECT_EQ(grid.at(7), (Choice{{"a.lr", "0.001"}, {"b.size", "2"}, {"c", "\"007\""}}));
  const auto drawn = search_in("search.trials = 200" + ranges).trials;
  const auto low = std::ranges::count_if(drawn, [](const Choice& each) {
    EXPECT_THAT(std::stod(each.at("a.lr")), AllOf(testing::Ge(1e-4), testing::Le(1e-2)));
    EXPECT_THAT(each.at("b.size"), testing::AnyOf("1", "2"));
    return std::stod(each.at("a.lr")) < 1e-3;
  });
  EXPECT_NEAR(low, 100, 30);
  EXPECT_EQ(search_in(ranges).trials, std::vector(drawn.begin(), drawn.begin() + 16));
}

TEST(Search, WrongRangesAreRefusedByName) {
  for (const auto& [text, cause] :
       std::map<std::string, std::string>{{"", "is needed"},
                                          {"a = []", "has no value"},
                                          {"a = { min = 2, max = 1 }", "above max"},
                                          {"a = { min = 1 }", "a.max' is missing"},
                                          {"a = { min = 0, max = 1, log = true }", "above 0"},
                                          {"output_dir = ['a']", "cannot differ"},
                                          {"max_steps = [1, 2]", "ASHA"}}) {
    EXPECT_THAT(error_of<Error>([&, &text = text] { search_in("[search.ranges]\n" + text); }),
                HasSubstr(cause));
  }
}

}  // namespace
}  // namespace rlrun::rl
