#include "cli/drivers.hpp"

#include <rlrun/errors.hpp>

#include <unistd.h>

#include <set>
#include "base/child.hpp"

namespace rlrun::cli {

bool is_driver(const std::string& command) {
  return std::set<std::string>{"train", "sft", "generate", "tune", "submit", "group"}.contains(
      command);
}

void become_driver(std::vector<std::string> arguments) {
  const std::string command = arguments.front();
  const bool needs_torch = command != "group";
  const std::string program =
      own_executable().parent_path() / (needs_torch ? "rlrun-train" : "rlrun-group");
  if (!needs_torch) arguments.erase(arguments.begin());
  arguments.insert(arguments.begin(), program);
  std::vector<char*> pointers;
  pointers.reserve(arguments.size() + 1);
  for (std::string& argument : arguments) pointers.push_back(argument.data());
  pointers.push_back(nullptr);
  execv(program.c_str(), pointers.data());
  if (errno == ENOENT && needs_torch) {
    throw Error("`rlrun " + command + "` needs " + program + ", which is built only with LibTorch");
  }
  throw_errno("cannot run " + program);
}

}  // namespace rlrun::cli
