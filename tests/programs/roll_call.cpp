// roll_call compare [ANY]...: each node's actor must have the driver's arguments and variables.
// roll_call load LIBRARY: an actor must be able to load it by its file name.
// roll_call hold N RESTARTS: supervises N actors of one "slot" each, and says where they are.
//   Once there is a file `release` it ends them, and keeps an object of the first until `forget`.
//   It ends with the file `end`.
#include <rlrun/rlrun.hpp>

#include <dlfcn.h>
#include <unistd.h>

#include <algorithm>
#include <fstream>
#include <iostream>
#include <thread>

using Texts = std::vector<std::string>;

struct Caller {
  static Texts surroundings() {
    Texts all;
    std::ifstream arguments("/proc/self/cmdline");
    for (std::string each; std::getline(arguments, each, '\0');) all.push_back(each);
    for (const char* name : {"ODD", "LD_LIBRARY_PATH", "RLRUN_CACHE", "HOME"}) {
      const char* value = std::getenv(name);  // NOLINT(concurrency-mt-unsafe): nothing sets any
      all.emplace_back(value != nullptr ? value : "(unset)");
    }
    return all;
  }
  static bool loads(const std::string& name) { return dlopen(name.c_str(), RTLD_NOW) != nullptr; }
  static std::string host() { return rlrun::self().node.hostname; }
  static std::string bulk() { return std::string(std::size_t{1} << 20U, 'x'); }
};
RLRUN_ACTOR(Caller, surroundings, loads, host, bulk);

void compare() {
  for (const rlrun::Node& node : rlrun::nodes()) {
    const auto caller = rlrun::spawn<Caller>({.on = node});
    if (caller.call<&Caller::surroundings>().get() != Caller::surroundings()) {
      throw rlrun::Error("it is different on " + node.hostname);
    }
    std::cout << "the same on " << node.hostname << ", which sent "
              << caller.call<&Caller::bulk>().get().size() << std::endl;
  }
}

void load(const rlrun::Session& session, const std::filesystem::path& library) {
  // A node that has started a worker already must get the library too.
  rlrun::spawn<Caller>({}).call<&Caller::surroundings>().get();
  session.bring_library(library);
  const auto caller = rlrun::spawn<Caller>({});
  if (!caller.call<&Caller::loads>(library.filename().string()).get())
    throw rlrun::Error("it does not load");
}

void until_there_is(const char* file, const std::function<void()>& meanwhile) {
  for (int tenths = 0; tenths < 3000 && access(file, F_OK) != 0; ++tenths) {
    meanwhile();
    std::this_thread::sleep_for(std::chrono::milliseconds(100));
  }
}

void hold(int count, int max_restarts) {
  const auto callers = rlrun::spawn_group<Caller>(
      count, {.name = "caller",
              .resources = {.custom = {{"slot", 1}}},
              .supervisor = rlrun::supervise({.max_restarts = max_restarts}),
              .retry = true});
  Texts last;
  until_there_is("release", [&] {
    Texts hosts = rlrun::get(callers.call_all<&Caller::host>());
    std::ranges::sort(hosts);
    if (std::exchange(last, hosts) == hosts) return;
    std::cout << "held on";
    for (const std::string& host : hosts) std::cout << " " << host;
    std::cout << "." << std::endl;
  });
  std::optional kept = callers[0].call<&Caller::bulk>();
  std::cout << "an object is on " << callers[0].call<&Caller::host>().get() << std::endl;
  for (int rank = 0; rank < count; ++rank) callers[rank].kill();
  until_there_is("forget", [] { rlrun::nodes(); });
  std::cout << "it has " << std::exchange(kept, {})->get().size() << " bytes" << std::endl;
  until_there_is("end", [] { rlrun::nodes(); });
}

int main(int argc, char** argv) {
  return rlrun::run_main(argc, argv, [&](const rlrun::Session& session) {
    const Texts words(argv + 1, argv + argc);
    if (words.at(0) == "load") return load(session, words.at(1));
    words.at(0) == "compare" ? compare() : hold(std::stoi(words.at(1)), std::stoi(words.at(2)));
  });
}
