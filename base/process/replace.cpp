#include "base/process/replace.hpp"

#include <unistd.h>

#include "base/os/fd.hpp"

namespace rlrun {

void replace_process(std::vector<std::string> arguments) {
  std::vector<char*> pointers;
  pointers.reserve(arguments.size() + 1);
  for (std::string& argument : arguments) pointers.push_back(argument.data());
  pointers.push_back(nullptr);
  execvp(arguments.at(0).c_str(), pointers.data());
  throw_errno("cannot run " + arguments.front());
}

}  // namespace rlrun
