// Brings 50 MB from the last node, while an actor there writes without end. Exits with 0 if that
// actor and all nodes are still the same afterwards.
#include <rlrun/rlrun.hpp>

#include <algorithm>
#include <iostream>

// NOLINTBEGIN(readability-convert-member-functions-to-static)
struct Source {
  void chatter() const {
    while (!rlrun::cancelled()) std::cout << std::string(1000, 'x') << "\n";
  }
  // NOLINTNEXTLINE(bugprone-string-constructor): it is meant to be long
  [[nodiscard]] std::string make() const { return std::string(50'000'000, 'w'); }
};
// NOLINTEND(readability-convert-member-functions-to-static)
RLRUN_ACTOR(Source, chatter, make);

int main(int argc, char** argv) {
  return rlrun::run_main(argc, argv, [](const rlrun::Session& /*session*/) {
    const auto before = rlrun::nodes();
    const auto source = rlrun::spawn<Source>({.on = before.back(), .concurrency = 2}).pinned();
    const auto chatter = source.call<&Source::chatter>();
    const std::size_t size = source.call<&Source::make>().get().size();
    if (!std::ranges::equal(before, rlrun::nodes(), {}, &rlrun::Node::id, &rlrun::Node::id) ||
        !rlrun::wait(std::vector{chatter}, 1, {}).ready.empty()) {
      throw std::runtime_error("something has died");
    }
    // Not std::cerr, which would first wait for standard output.
    std::clog << size << " bytes arrived\n" << std::flush;
  });
}
