// What `bench_rlrun PART` runs. ray_peer.py and monarch_peer.py do the work of the first group too.
#pragma once

#include <chrono>

namespace bench {

void calls();
void coroutines();
void objects();
/// `start` is from before `init`.
void lives(std::chrono::steady_clock::time_point start);
/// For footprint.py: says "ready", and keeps one actor until its input ends.
void idle();
void crowds();
/// These three have their actor on the last of several nodes.
void calls_across();
void stream_across();
void objects_across();
/// It needs four nodes.
void pipeline();

void growth();
void all_nodes();
void soak();
void churn();
void broadcast();
void recovery();

}  // namespace bench
