// fatal_role CRASHES: a role on the last node makes a named group, and then crashes so many times,
// each in its own way. Its supervisor allows two restarts.
#include <rlrun/rlrun.hpp>

#include <unistd.h>

#include <iostream>

struct Helper {};
RLRUN_ACTOR(Helper);

struct Role {
  void work(int crashes) const {
    std::ignore = helpers.pinned();
    const int life = rlrun::self().incarnation;
    if (life >= crashes) return;
    std::cerr << "crash number " << life + 1 << "\n";
    _exit(10 + life);
  }

  rlrun::Group<Helper> helpers = rlrun::spawn_group<Helper>(2, {.name = "helper"});
};
RLRUN_ACTOR(Role, work);

int main(int argc, char** argv) {
  return rlrun::run_main(argc, argv, [&](const rlrun::Session& /*session*/) {
    rlrun::spawn<Role>({.name = "role",
                        .on = rlrun::nodes().back(),
                        .supervisor = rlrun::supervise({.max_restarts = 2}),
                        .retry = true})
        .call<&Role::work>(std::stoi(argv[1]))
        .get();
  });
}
