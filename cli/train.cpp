#include "cli/train.hpp"

#include <rlrun/errors.hpp>

#include <unistd.h>

#include "base/child.hpp"

namespace rlrun::cli {

void become_trainer(std::vector<std::string> arguments) {
  std::string program = own_executable().parent_path() / "rlrun-train";
  std::vector<char*> pointers{program.data()};
  for (std::string& argument : arguments) pointers.push_back(argument.data());
  pointers.push_back(nullptr);
  execv(program.c_str(), pointers.data());
  if (errno == ENOENT) {
    throw Error("`rlrun train` needs " + program + ", which is built only with LibTorch");
  }
  throw_errno("cannot run " + program);
}

}  // namespace rlrun::cli
