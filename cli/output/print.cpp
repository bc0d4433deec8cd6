#include "cli/output/print.hpp"

#include <unistd.h>

#include "base/os/fd.hpp"
#include "base/text.hpp"

namespace rlrun::cli {

void print(const std::string& text) {
  write_all(STDOUT_FILENO, printable(text), "cannot write the output");
}

}  // namespace rlrun::cli
