#include "cli/drivers.hpp"

#include <rlrun/errors.hpp>

#include <unistd.h>

#include "base/child.hpp"

namespace rlrun::cli {

bool is_driver(const std::string& command) { return command == "train" || command == "group"; }

void become_driver(std::vector<std::string> arguments) {
  const std::string command = arguments.front();
  const std::string program = arguments.front() =
      own_executable().parent_path() / ("rlrun-" + command);
  std::vector<char*> pointers;
  pointers.reserve(arguments.size() + 1);
  for (std::string& argument : arguments) pointers.push_back(argument.data());
  pointers.push_back(nullptr);
  execv(program.c_str(), pointers.data());
  if (errno == ENOENT && command == "train") {
    throw Error("`rlrun train` needs " + program + ", which is built only with LibTorch");
  }
  throw_errno("cannot run " + program);
}

}  // namespace rlrun::cli
