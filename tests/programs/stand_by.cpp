// stand_by [SECONDS [CPUS]]: starts two actors with that many CPUs each, and stays that long.
#include <rlrun/rlrun.hpp>

#include <iostream>
#include <thread>

struct Sentry {
  void report() const {
    std::cout << "on duty " << clear_screen << "\n";
    std::cerr << "unfinished line";
  }

  std::string clear_screen = "\x1b[2J";
};
RLRUN_ACTOR(Sentry, report);

int main(int argc, char** argv) {
  return rlrun::run_main(argc, argv, [&](const rlrun::Session& /*session*/) {
    const auto sentries = rlrun::spawn_group<Sentry>(
        2, {.name = "sentry", .resources = {.cpus = argc > 2 ? std::stod(argv[2]) : 0}});
    rlrun::get(sentries.call_all<&Sentry::report>());
    std::cout << "standing by\n" << std::flush;
    for (int tenths = 10 * (argc > 1 ? std::stoi(argv[1]) : 600); tenths > 0; --tenths) {
      std::this_thread::sleep_for(std::chrono::milliseconds(100));
      rlrun::nodes();  // Throws if the cluster is gone.
    }
  });
}
