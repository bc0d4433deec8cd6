#include "launchers/remote/connection.hpp"

#include <boost/algorithm/string/replace.hpp>
#include <fmt/format.h>
#include <unistd.h>

#include "base/process/captured.hpp"
#include "launchers/ssh/bootstrap.hpp"
#include "launchers/ssh/ssh_session.hpp"

namespace rlrun::remote {
namespace {

std::string output_for(const std::string& name, const Words& words, const std::string& input,
                       Duration limit) {
  const Fd file = make_memory_file("input", input);
  lseek(file.get(), 0, SEEK_SET);
  return Captured(name, {.arguments = words, .descriptors = {{STDIN_FILENO, file.get()}}})
      .finish(limit);
}

}  // namespace

Words Connection::ssh() const { return ssh::ssh_words(host, options, std::chrono::seconds(20)); }

Words Connection::running(const std::string& command) const {
  Words words = ssh();
  words.insert(words.end(), {"--", host.name, command});
  return words;
}

std::string Connection::run(const std::string& script, Duration limit) const {
  // With the braces, the shell reads the whole script before a command can take any of it.
  return output_for("ssh to " + host.label(), running("exec sh"), "{\n" + script + "\n}\n", limit);
}

std::string Connection::at(const std::string& path) const {
  const bool is_ipv6 = host.name.find(':') != std::string::npos;
  return fmt::format("{}:{}", is_ipv6 ? "[" + host.name + "]" : host.name, path);
}

void Connection::copy(const Words& arguments, const std::string& input) const {
  // rsync splits its --rsh itself, and there a quote is escaped by doubling it.
  std::string shell;
  for (const std::string& word : ssh())
    shell += "'" + boost::replace_all_copy(word, "'", "''") + "' ";
  Words words{"sh",
              "-c",
              R"(rsync "$@"; status=$?; [ $status = 24 ] || exit $status)",
              "sh",
              "--archive",
              "--no-owner",
              "--no-group",
              "--protect-args",
              "--rsh=" + shell};
  words.insert(words.end(), arguments.begin(), arguments.end());
  output_for("rsync with " + host.label(), words, input, forever);
}

std::string after_mark(const std::string& output) {
  const std::size_t mark = output.rfind(ssh::kMark);
  return mark == std::string::npos ? "" : output.substr(mark + ssh::kMark.size());
}

}  // namespace rlrun::remote
