#include <deque>
#include <list>
#include <map>
#include <set>
#include <unordered_map>

#include "actors/probe.hpp"
#include "support/property.hpp"

namespace rlrun::test {
namespace {

/// Not an aggregate, and without a default constructor.
class Angle {
 public:
  explicit Angle(double radians) : radians_(radians) {}
  [[nodiscard]] double radians() const { return radians_; }
  bool operator==(const Angle&) const = default;

 private:
  double radians_;
};

struct Greedy {};

}  // namespace
}  // namespace rlrun::test

template <>
struct rlrun::Codec<rlrun::test::Angle> {
  static void write(Writer& to, const test::Angle& angle) { to.write(angle.radians()); }
  static test::Angle read(Reader& from) { return test::Angle(from.read<double>()); }
};

template <>
struct rlrun::Codec<rlrun::test::Greedy> {
  static void write(Writer& to, const test::Greedy& /*value*/) {
    to.write(std::uint64_t{1} << 60U);
  }
  static test::Greedy read(Reader& from) { return from.read<std::vector<int>>(), test::Greedy{}; }
};

namespace rlrun::test {
namespace {

enum class Mood : std::uint8_t { calm, wild };

struct Tree {
  int value = 0;
  std::vector<Tree> children;
  bool operator==(const Tree&) const = default;
};

struct Everything {
  Angle angle;
  Mood mood;
  std::optional<std::string> note;
  std::variant<std::monostate, int, Angle> choice;
  std::array<short, 3> triple;
  std::map<std::string, std::optional<Tree>> forest;
  std::chrono::milliseconds time;
  std::filesystem::path path;
  bool operator==(const Everything&) const = default;
};

Everything mirror(Everything everything) { return everything; }
RLRUN_TASK(mirror);

struct Bundle {
  Actor<Probe> actor;
  Group<Probe> group;
  std::vector<Ref<int>> refs;
  Ref<Ref<std::string>> nested;
};

Bundle use(const Bundle& bundle) {
  bundle.actor.call<&Probe::note>(bundle.refs[0]).get();
  get(bundle.group.call_all<&Probe::note>(static_cast<int>(bundle.nested.get().get().size())));
  return bundle;
}
RLRUN_TASK(use);

template <class T>
void check_round_trips() {
  check_property([](const T& value) { RC_ASSERT((put(value).get() == value)); });
}

TEST(Codec, StandardContainersComeBackEqual) {
  check_round_trips<
      std::tuple<std::string, std::vector<bool>, std::vector<double>, std::deque<char>>>();
  check_round_trips<std::map<std::string, std::list<std::pair<int, bool>>>>();
  check_round_trips<std::unordered_map<int, std::multiset<std::string>>>();
}

TEST(Codec, AggregatesAndUsersOwnTypesTravel) {
  const Everything everything{
      Angle(1.5), Mood::wild, std::string("a\0b", 3),
      Angle(2),   {1, 2, 3},  {{"oak", Tree{1, {{2, {}}, {3, {{4, {}}}}}}}, {"none", {}}},
      250ms,      "/a b"};
  EXPECT_TRUE(task<&mirror>(everything).get() == everything);
}

TEST(Codec, HandlesAndRefsTravelAndKeepTheirIdentity) {
  const auto probe = spawn<Probe>({});
  const Bundle sent{probe,
                    spawn_group<Probe>(2, {}),
                    {probe.call<&Probe::echo>(7), probe.call<&Probe::reject>("inside")},
                    put(put(std::string(kMiB, 'x')))};
  const Bundle back = task<&use>(sent).get();
  EXPECT_THAT(back.actor.call<&Probe::notes>().get(), ElementsAre(7));
  EXPECT_THAT(back.group[1].call<&Probe::notes>().get(), ElementsAre(kMiB));
  EXPECT_TRUE(back.refs == sent.refs);
  EXPECT_FALSE(back.refs[0] == sent.refs[1]);
  EXPECT_THAT(error_of<RemoteError>([&] { back.refs[1].get(); }), HasSubstr("inside"));
}

TEST(Codec, ACodecThatReadsMoreThanItWroteIsCaught) {
  EXPECT_THAT(error_of<Error>([] { put(Greedy{}).get(); }), HasSubstr("write and read agree"));
}

TEST(Codec, C6_BytesThatAreLeftOverAreAnError) {
  const auto pair = put(std::pair(1.5, 2.5));
  EXPECT_THAT(error_of<Error>([&] { Ref<double>(pair.future()).get(); }), HasSubstr("8 bytes"));
}

struct Chain {
  std::vector<Ref<Chain>> next;
};
bool is_end(const Chain& chain) { return chain.next.empty(); }
RLRUN_TASK(is_end);

struct Nest {
  std::vector<Nest> rest;
};

TEST(Codec, ContainersThatNestPastTheLimitAreRefused) {
  Nest chain;
  for (int depth = 1; depth < 1024; ++depth) {
    Nest longer;
    longer.rest.push_back(std::move(chain));
    chain = std::move(longer);
  }
  EXPECT_EQ(put(chain).get().rest.size(), 1);
  EXPECT_THAT(error_of<Error>([&] { std::ignore = put(std::vector{chain}); }),
              HasSubstr("limit of 1024"));
  // Bytes that no writer made: each level says that it has one more.
  const auto forged = put(std::vector<std::uint64_t>(100'000, 1));
  EXPECT_THAT(error_of<Error>([&] { Ref<Nest>(forged.future()).get(); }),
              HasSubstr("limit of 1024"));
}

TEST(Codec, RefsThatNestPastTheLimitAreRefused) {
  Chain chain;
  for (int depth = 0; depth < 64; ++depth) chain = {{put(chain)}};
  EXPECT_FALSE(task<&is_end>(chain).get());
  EXPECT_THAT(error_of<Error>([&] { task<&is_end>(Chain{{put(chain)}}).get(); }),
              HasSubstr("limit of 64"));
}

}  // namespace
}  // namespace rlrun::test
