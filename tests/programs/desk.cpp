// For the tests of interactive work. It is built twice, as EDITION 1 and 2.
//
//   desk stay [NAME]    supervises desk (or NAME), clerk/0 and clerk/1, and stays
//   desk leave NAME     leaves that actor detached
//   desk rates NAME     sends it a struct whose fields differ between the editions
//   desk orphan         dies with an actor, beside a forked child that stays until a file `end`
//   desk hold NAME      the same, then makes one of everything, and goes on calling
//   desk visit          makes one of everything, and ends
//   desk ask NAME       calls that actor and a new one, with large objects too
#include <rlrun/rlrun.hpp>

#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <fstream>
#include <iostream>
#include <thread>

using namespace std::chrono_literals;

struct Item {
  std::string name;
  std::uint8_t count = 1;
  std::optional<float> price{};
};

struct Order {
  std::vector<Item> items{};
  std::map<std::string, double> taxes{};
  std::map<int, bool> flags{};
  std::pair<std::int64_t, std::array<int, 2>> place{};
  std::variant<int, std::string> note{};
  std::chrono::milliseconds wait{};
  std::vector<Order> parts{};
};

/// The second edition has the same fields in the other order.
struct Rates {
#if EDITION == 1
  double lr = 0, clip = 0;
#else
  double clip = 0, lr = 0;
#endif
};

class Sealed {
 public:
  explicit Sealed(std::uint8_t content) : content_(content) {}
  [[nodiscard]] std::uint8_t content() const { return content_; }

 private:
  std::uint8_t content_;
};

template <>
struct rlrun::Codec<Sealed> {
  static void write(Writer& to, const Sealed& sealed) { to.write(sealed.content()); }
  static Sealed read(Reader& from) { return Sealed(from.read<std::uint8_t>()); }
};

rlrun::Ref<rlrun::Buffer> sevens(std::size_t size) {
  rlrun::MutableBuffer buffer = rlrun::allocate(size);
  std::ranges::fill(buffer.bytes(), std::byte{7});
  return std::move(buffer).seal();
}

long count_sevens(const rlrun::Buffer& buffer) {
  return std::ranges::count(buffer.bytes(), std::byte{7});
}
RLRUN_TASK(count_sevens);

void wait_for_the_post() {
  std::cout << "waiting for the post\n" << std::flush;
  while (!rlrun::cancelled()) std::this_thread::sleep_for(10ms);
}

// NOLINTBEGIN(*-convert-member-functions-to-static)
struct Desk {
  [[nodiscard]] int edition() const { return EDITION; }
  int add(int amount) { return total += amount; }
  [[nodiscard]] Order echo(const Order& order) const { return order; }
  void say(const std::string& text) const { std::cout << text << "\n" << std::flush; }
  void hang() const { wait_for_the_post(); }
  rlrun::Async<> doze() const { co_await rlrun::sleep(600s); }
  rlrun::Generator<int> numbers(int end) const {
    for (int number = 0; number < end; ++number) co_yield number;
  }
  void fail() const { throw std::runtime_error("out of ink"); }
  [[nodiscard]] long count(const rlrun::Buffer& buffer) const { return count_sevens(buffer); }
  [[nodiscard]] rlrun::Buffer fill(std::size_t size) const { return sevens(size).get(); }
  [[nodiscard]] int forward(const rlrun::Actor<Desk>& to, int amount) const;
  [[nodiscard]] Sealed seal() const { return Sealed(42); }
  [[nodiscard]] int unseal(const Sealed& sealed) const { return sealed.content(); }

  [[nodiscard]] double lr_of(const Rates& rates) const { return rates.lr; }

  int total = 0;
};
// NOLINTEND(*-convert-member-functions-to-static)
RLRUN_ACTOR(Desk, edition, add, echo, say, hang, fail, count, fill, forward, seal, unseal, lr_of,
            doze, numbers);

int Desk::forward(const rlrun::Actor<Desk>& to, int amount) const {  // NOLINT(*-to-static)
  return to.call<&Desk::add>(amount).get();
}

namespace {

constexpr std::size_t kLarge = 5'000'000;

void stay() {
  std::cout << "ready\n" << std::flush;
  std::this_thread::sleep_for(600s);
}

void supervise_desks(const std::string& name) {
  const auto top = rlrun::supervise({.max_restarts = 9});
  const auto desk =
      rlrun::spawn<Desk>({.name = name, .resources = {.cpus = 0.5}, .supervisor = top});
  const auto clerks = rlrun::spawn_group<Desk>(
      2,
      {.name = "clerk",
       .supervisor = rlrun::supervise({.strategy = rlrun::Restart::rest_for_one, .parent = top})});
  rlrun::get(clerks.call_all<&Desk::edition>());
  desk.call<&Desk::forward>(clerks[0], 0).get();
}

void make_everything(bool holds) {
  const auto group = rlrun::reserve({.bundles = {{.cpus = 0.01}}});
  const auto own = rlrun::spawn<Desk>({.on = group, .supervisor = rlrun::supervise({})});
  const auto made = own.call<&Desk::fill>(100'000);
  const auto kept = sevens(100'000);
  made.get();
  rlrun::task<count_sevens>({.resources = {}}, kept).get();
  if (!holds) return;
  std::cout << "ready\n" << std::flush;
  for (int calls = 0; calls < 6000; ++calls) {
    own.call<&Desk::edition>().get();
    std::this_thread::sleep_for(100ms);
  }
}

void die_beside_a_forked_child() {
  rlrun::spawn<Desk>({.name = "orphan"}).call<&Desk::edition>().get();
  if (fork() != 0) std::raise(SIGKILL);
  for (int tenths = 0; tenths < 900 && access("end", F_OK) != 0; ++tenths) {
    std::this_thread::sleep_for(100ms);
  }
  const std::ofstream marker("ended");
  _exit(0);
}

void ask(const std::string& name) {
  const auto old = rlrun::find<Desk>(name);
  if (!old) throw rlrun::Error("there is no " + name);
  std::cout << "old " << old->call<&Desk::edition>().get() << ", new "
            << rlrun::spawn<Desk>({}).call<&Desk::edition>().get() << ", sent "
            << old->call<&Desk::count>(sevens(kLarge)).get() << ", got "
            << count_sevens(old->call<&Desk::fill>(kLarge).get()) << "\n";
}

}  // namespace

int main(int argc, char** argv) {
  return rlrun::run_main(argc, argv, [&](const rlrun::Session& /*session*/) {
    const std::string mode = argv[1];
    const std::string name = argc > 2 ? argv[2] : "desk";
    if (mode == "leave" || mode == "hold") rlrun::spawn<Desk>({.name = name, .detached = true});
    if (mode == "hold" || mode == "visit") make_everything(mode == "hold");
    if (mode == "ask") ask(name);
    if (mode == "rates") rlrun::find<Desk>(name)->call<&Desk::lr_of>(Rates{}).get();
    if (mode == "orphan") die_beside_a_forked_child();
    if (mode == "stay") {
      supervise_desks(name);
      stay();
    }
  });
}
