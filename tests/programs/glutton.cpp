// One actor takes memory until the kernel ends it, and another is called afterwards. Run it only
// under a memory limit.
#include <rlrun/rlrun.hpp>

#include <iostream>

struct Glutton {
  std::size_t eat(int mebibytes) {
    for (int i = 0; i < mebibytes; ++i) meals.emplace_back(std::size_t{1} << 20U, 'x');
    return meals.size();
  }

  std::vector<std::string> meals;
};
RLRUN_ACTOR(Glutton, eat);

int main(int argc, char** argv) {
  return rlrun::run_main(argc, argv, [](const rlrun::Session& /*session*/) {
    const auto modest = rlrun::spawn<Glutton>({});
    modest.call<&Glutton::eat>(1).get();
    try {
      rlrun::spawn<Glutton>({}).call<&Glutton::eat>(1024).get();
    } catch (const rlrun::ActorDied& death) {
      std::cout << "caught: " << death.what() << "\n";
    }
    if (modest.call<&Glutton::eat>(1).get() == 2) std::cout << "the other actor answers\n";
  });
}
