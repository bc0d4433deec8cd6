// The C++ side of tests/python/test_languages.py. It runs in that folder.
//
//   bilingual drive      calls the Python actor of peer.py, and exits with 0 if all is right
//   bilingual host       hosts the actor "mirror" until its input ends
#include <rlrun/rlrun.hpp>

#include <iostream>

#include "../api/expect.hpp"

using namespace std::chrono_literals;

enum class Mood : std::uint8_t { calm, keen };
struct Blank {
  bool operator==(const Blank&) const = default;
};
struct Tree {  // NOLINT(misc-no-recursion)
  std::string label;
  std::vector<Tree> children;
  bool operator==(const Tree&) const = default;  // NOLINT(misc-no-recursion)
};
struct Everything {
  bool flag;
  std::int8_t small;
  std::uint64_t large;
  float real;
  std::string text;
  std::vector<int> tokens;
  std::vector<bool> flags;
  std::pair<int, std::string> pair;
  std::array<double, 3> triple;
  std::map<std::string, double> weights;
  std::optional<int> maybe;
  std::variant<double, long, std::string> either;
  std::chrono::milliseconds limit;
  std::filesystem::path path;
  Mood mood;
  std::vector<Blank> blanks;
  Tree tree;
  bool operator==(const Everything&) const = default;
};
Everything sample() {
  return {.flag = true,
          .small = -128,
          .large = UINT64_MAX,
          .real = 0.5,
          .text = {"ünï\0\xff", 7},
          .tokens = {1, 2, 3},
          .flags = {true, false},
          .pair = {1, "a"},
          .triple = {1, 2, 3},
          .weights = {{"a", 1.5}},
          .maybe = std::nullopt,
          .either = 3L,
          .limit = 1500ms,
          .path = "/a/b",
          .mood = Mood::keen,
          .blanks = std::vector<Blank>(2),
          .tree = {"r", {{"c", {}}}}};
}

struct Score {
  double points;
  std::vector<std::string> notes;
};

struct Tally {
  int add(int amount) { return total += amount; }
  int total = 0;
};
RLRUN_ACTOR(Tally, add);

struct Peer {
  Everything echo(const Everything& everything);
  Score score(const std::string& how);
  rlrun::Generator<int> count(int end);
  rlrun::Async<std::string> drain(rlrun::Channel<int> numbers, rlrun::Actor<Tally> tally,
                                  rlrun::Ref<rlrun::Buffer> boxed);
};
RLRUN_INTERFACE(Peer, echo, score, count, drain);

struct Stranger {
  void absent();
};
RLRUN_INTERFACE(Stranger, absent);

struct Mirror {
  static Everything example() { return sample(); }
  static bool is_example(const Everything& everything) { return everything == sample(); }
  static rlrun::Buffer same(const rlrun::Buffer& buffer) { return buffer; }
  static rlrun::Channel<int> open() { return rlrun::channel<int>({.name = "numbers"}); }
  static rlrun::Generator<int> count(int end) {
    if (end < 0) throw std::runtime_error("a negative end");
    for (int number = 0; number < end; ++number) co_yield number;
  }
  static int count_of(const std::string& name, int end) {
    int sum = 0;
    const auto peer = rlrun::find<Peer>(name).value_or(rlrun::Actor<Peer>());
    for (const int number : peer.call<&Peer::count>(end)) sum += number;
    return sum;
  }
};
RLRUN_ACTOR(Mirror, example, is_example, same, open, count, count_of);

void check_values(const rlrun::Actor<Peer>& peer) {
  expect(peer.call<&Peer::echo>(rlrun::put(sample())).get() == sample());
  const Score score = peer.call<&Peer::score>("dataclass").get();
  expect(score.points == 2.5 && score.notes == std::vector<std::string>{"hello"});
  for (const auto& [how, message] : std::map<std::string, std::string>{
           {"missing", "the result of score lacks the field 'notes'"},
           {"extra", "the result of score has 'pionts', but its fields are points, notes"},
           {"deep", "the result of score: its field notes[1] is None, but must be a str"},
           {"unknown", "peer.py\", line"}}) {
    expect_error<rlrun::RemoteError>(message,
                                     [&, &how = how] { peer.call<&Peer::score>(how).get(); });
  }
}

void check_handles(const rlrun::Actor<Peer>& peer) {
  const auto numbers = rlrun::channel<int>({});
  const auto tally = rlrun::spawn<Tally>({});
  rlrun::MutableBuffer draft = rlrun::allocate(100'000);
  std::ranges::fill(draft.bytes(), std::byte{'x'});
  const auto drained = peer.call<&Peer::drain>(numbers, tally, std::move(draft).seal());
  for (const int number : peer.call<&Peer::count>(5)) numbers.send(number);
  numbers.close();
  expect(drained.get() == std::string(100'000, 'x'));
  expect(tally.call<&Tally::add>(0).get() == 10);
}

void check_mistakes() {
  const auto ask = [](const std::string& target) {
    rlrun::spawn_python<Stranger>({}, {target}).call<&Stranger::absent>().get();
  };
  expect_error<rlrun::ActorDied>("lacks 'absent', which RLRUN_INTERFACE(Stranger) lists",
                                 [&] { ask("peer.py:Peer"); });
  expect_error<rlrun::ActorDied>("has no class 'Pear'", [&] { ask("peer:Pear"); });
  expect_error<rlrun::ActorDied>("there is no file", [&] { ask("pear.py:Peer"); });
  expect_error<rlrun::Error>("neither FILE.py:Class nor MODULE:Class", [&] { ask("peer.py"); });
  expect_error<rlrun::Error>("only spawn_python", [] { rlrun::spawn<Stranger>({}); });
  expect_error<rlrun::Error>("RLRUN_INTERFACE", [] {
    rlrun::find<Tally>("peers/0").value_or(rlrun::Actor<Tally>()).call<&Tally::add>(1).get();
  });
}

int main(int argc, char** argv) {
  return rlrun::run_main(argc, argv, [&](const rlrun::Session& /*session*/) {
    if (std::string(argv[argc - 1]) == "host") {
      rlrun::spawn<Mirror>({.name = "mirror"});
      std::cout << "hosting\n" << std::flush;
      std::cin.ignore();
      return;
    }
    const auto peers = rlrun::spawn_python_group<Peer>(2, {.name = "peers"}, {"peer:Peer"}, "hello",
                                                       rlrun::put(2.5));
    check_values(peers[0]);
    check_handles(peers[1]);
    check_mistakes();
  });
}
