// Leaves an actor in the cluster, and ends.
#include "notebook.hpp"

int main(int argc, char** argv) {
  return rlrun::run_main(argc, argv, [](const rlrun::Session& /*session*/) {
    const auto notebook = rlrun::spawn<Notebook>({.name = "notebook", .detached = true});
    notebook.call<&Notebook::add>("opened").get();
  });
}
