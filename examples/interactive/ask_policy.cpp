// ask_policy PROMPT...: has the policy that is being trained answer, and keeps that in the notebook
// if there is one.
#include <rlrun/rl/trainer.hpp>

#include <iostream>

#include "notebook.hpp"

using rlrun::rl::Prompt;
using rlrun::rl::Trainer;

int main(int argc, char** argv) {
  return rlrun::run_main(argc, argv, [&](const rlrun::Session& /*session*/) {
    const auto trainer = rlrun::find<Trainer>("trainer/0");
    if (!trainer) throw rlrun::Error("nothing is being trained in this cluster");
    std::vector<Prompt> prompts;
    for (const char* text : std::span(argv + 1, argv + argc)) prompts.push_back({.text = text});

    const auto notebook = rlrun::find<Notebook>("notebook");
    for (const auto& episode : trainer->call<&Trainer::complete>(prompts).get()) {
      const std::string line = episode.turns.front().text + episode.turns.back().text;
      std::cout << line << "\n";
      if (notebook) notebook->call<&Notebook::add>(line).get();
    }
  });
}
