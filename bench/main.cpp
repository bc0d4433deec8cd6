// bench_rlrun PART: rlrun's side of scripts/bench. It uses only the public API.
#include <rlrun/rlrun.hpp>

#include <functional>
#include <map>
#include <stdexcept>
#include <string>

#include "parts.hpp"

int main(int argc, char** argv) {
  const auto start = std::chrono::steady_clock::now();
  return rlrun::run_main(argc, argv, [&](const rlrun::Session& /*session*/) {
    using namespace bench;
    const std::map<std::string, std::function<void()>> parts{{"calls", calls},
                                                             {"coroutines", coroutines},
                                                             {"stream_across", stream_across},
                                                             {"churn", churn},
                                                             {"objects", objects},
                                                             {"lives", [&] { lives(start); }},
                                                             {"idle", idle},
                                                             {"crowds", crowds},
                                                             {"calls_across", calls_across},
                                                             {"objects_across", objects_across},
                                                             {"pipeline", pipeline},
                                                             {"growth", growth},
                                                             {"all_nodes", all_nodes},
                                                             {"soak", soak},
                                                             {"broadcast", broadcast},
                                                             {"recovery", recovery}};
    if (argc != 2 || !parts.contains(argv[1])) throw std::runtime_error("name a part of parts.hpp");
    parts.at(argv[1])();
  });
}
