#include "base/process/captured.hpp"

#include <rlrun/errors.hpp>

#include <fcntl.h>
#include <fmt/format.h>
#include <unistd.h>

#include "base/clock.hpp"
#include "base/os/files.hpp"
#include "base/text.hpp"

namespace rlrun {
namespace {

Child spawn_into(Command command, const Fd& output, const Fd& errors) {
  const Fd nothing = open_nothing();
  command.descriptors.insert({{STDIN_FILENO, nothing.get()},
                              {STDOUT_FILENO, output.get()},
                              {STDERR_FILENO, errors.get()}});
  return Child::spawn(command);
}

}  // namespace

Captured::Captured(std::string name, Command command)
    : name_(std::move(name)), child_(spawn_into(std::move(command), output_, errors_)) {}

std::string Captured::finish(Duration limit) {
  constexpr auto kAll = std::numeric_limits<std::size_t>::max();
  const auto status = child_.wait_for(limit);
  if (status && status->as_code() == 0) return read_file(output_.path(), kAll);
  std::string errors = read_file(errors_.path(), kAll);
  if (!errors.empty() && !errors.ends_with('\n')) errors += '\n';
  std::string last;
  add_to_last_lines(last, errors);
  throw Error(fmt::format(
      "{} {}{}", name_,
      status ? status->describe() : fmt::format("did not end within {:g} s", in_seconds(limit)),
      quote_last_lines(last)));
}

}  // namespace rlrun
