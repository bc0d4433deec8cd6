#include "launchers/ssh/hosts.hpp"

#include <rlrun/errors.hpp>

#include <arpa/inet.h>
#include <boost/algorithm/string.hpp>
#include <fmt/format.h>

#include <algorithm>
#include <sstream>

#include "base/os/files.hpp"
#include "base/text.hpp"
#include "launchers/common/hostlist.hpp"

namespace rlrun::ssh {
namespace {

/// The most entries in a host list, counting duplicates. It is high because PBS repeats a host's
/// name for each of its cores.
constexpr std::size_t kMaxMentions = std::size_t{1} << 20U;
constexpr std::size_t kMaxWordLength = 65536;
constexpr std::size_t kMaxNameLength = 253;

bool is_ipv6(const std::string& text) {
  in6_addr address{};
  return inet_pton(AF_INET6, text.c_str(), &address) == 1;
}

/// Returns whether `word` has only letters, digits and `marks`, and cannot be mistaken for an
/// option by ssh or by the commands in its config.
bool is_plain(const std::string& word, const char* marks) {
  using namespace boost::algorithm;
  return !word.empty() && word.size() <= kMaxNameLength && word.front() != '-' &&
         all(word, is_alnum(std::locale::classic()) || is_any_of(marks));
}

/// Builds a list of distinct hosts from the entries of a host list or a hostfile.
class Roll {
 public:
  /// Adds one or more comma-separated entries.
  void add_word(const std::string& word) {
    if (word.size() > kMaxWordLength) throw Error("a word is longer than the limit of 64 KiB");
    std::string entry;
    bool in_brackets = false;
    for (const char c : word) {
      if (c == '[' || c == ']') in_brackets = c == '[';
      c == ',' && !in_brackets ? add_entry(std::exchange(entry, {})) : entry.push_back(c);
    }
    add_entry(entry);
  }

  std::vector<Host> hosts;

 private:
  void add_entry(const std::string& entry) {
    if (entry.empty()) return;
    const auto refuse = [&] {
      throw Error(fmt::format("'{}' is not [USER@]HOST[:PORT]", entry.substr(0, 100)));
    };
    Host host;
    const std::size_t at = entry.rfind('@');
    if (at != std::string::npos) host.user = entry.substr(0, at);
    if (at != std::string::npos && !is_plain(host.user, "._-@")) refuse();
    std::string names = entry.substr(at + 1);
    const std::size_t colon = names.rfind(':');
    if (colon != std::string::npos && !is_ipv6(names) && !names.ends_with(']')) {
      host.port = parse_number<std::uint16_t>(names.substr(colon + 1)).value_or(0);
      if (host.port == 0) refuse();
      names.resize(colon);
    }
    if (names.starts_with('[') && is_ipv6(names.substr(1, names.size() - 2))) {
      names = names.substr(1, names.size() - 2);
    }
    if (names.empty()) refuse();
    for (const std::string& name :
         is_ipv6(names) ? std::vector{names} : slurm::expand_hostlist(names)) {
      if (!is_ipv6(name) && !is_plain(name, "._-")) refuse();
      add({name, host.user, host.port});
    }
  }

  void add(const Host& host) {
    if (seen_.emplace(boost::algorithm::to_lower_copy(host.name), host.port).second)
      hosts.push_back(host);
    if (hosts.size() > slurm::kMaxHosts || ++mentions_ > kMaxMentions) {
      throw Error(fmt::format("there are more than the limit of {} hosts, or {} with repeats",
                              slurm::kMaxHosts, kMaxMentions));
    }
  }

  std::set<std::pair<std::string, std::uint16_t>> seen_;
  std::size_t mentions_ = 0;
};

/// Validates a hostfile's `slots=N` setting. The value is ignored because it is ambiguous: MPI
/// reads it as a number of CPUs, and DeepSpeed as a number of GPUs.
void check_setting(const std::string& setting) {
  const std::size_t sign = setting.find('=');
  const std::string key = boost::algorithm::to_lower_copy(setting.substr(0, sign));
  if (sign == std::string::npos || (key != "slots" && key != "max_slots" && key != "max-slots")) {
    throw Error(fmt::format("'{}' is not slots=N; a line has one host, or a list with commas",
                            setting.substr(0, 100)));
  }
  if (!parse_number<unsigned>(setting.substr(sign + 1))) {
    throw Error(fmt::format("'{}' needs a whole number", setting.substr(0, 100)));
  }
}

/// Returns the line without its comment, and without blanks around commas and equals signs.
std::string tidy(std::string_view line) {
  std::istringstream words(boost::algorithm::replace_all_copy(
      std::string(line.substr(0, line.find('#'))), "\u00a0", " "));
  std::string tidied;
  const auto joins = [](char c) { return c == ',' || c == '='; };
  for (std::string word; words >> word; tidied += word) {
    if (!tidied.empty() && !joins(tidied.back()) && !joins(word.front())) tidied += ' ';
  }
  return tidied;
}

}  // namespace

std::string Host::label() const {
  const bool brackets = port != 0 && is_ipv6(name);
  return fmt::format("{}{}{}", user.empty() ? "" : user + "@", brackets ? "[" + name + "]" : name,
                     port == 0 ? "" : ":" + std::to_string(port));
}

std::vector<Host> parse_hosts(const std::string& list) {
  Roll roll;
  try {
    std::istringstream words(list);
    for (std::string word; words >> word;) roll.add_word(word);
  } catch (const Error& error) {
    throw Error(std::string("--hosts: ") + error.what());
  }
  if (roll.hosts.empty()) throw Error("--hosts names no host");
  return roll.hosts;
}

std::vector<Host> read_host_file(const std::filesystem::path& path) {
  std::string text = read_file(path);
  if (text.find('\0') != std::string::npos) {
    throw Error(fmt::format("{} is saved as UTF-16, or is no text; a host file must be UTF-8",
                            path.string()));
  }
  boost::algorithm::erase_all(text, "\ufeff");
  boost::algorithm::replace_all(text, "\r\n", "\n");
  std::ranges::replace(text, '\r', '\n');

  Roll roll;
  std::istringstream lines(text);
  std::size_t number = 0;
  try {
    for (std::string line; ++number, std::getline(lines, line);) {
      if (line.empty()) continue;
      std::istringstream words(tidy(line));
      std::string word;
      if (words >> word) roll.add_word(word);
      while (words >> word) check_setting(word);
    }
  } catch (const Error& error) {
    throw Error(fmt::format("{}:{}: {}", path.string(), number, error.what()));
  }
  if (roll.hosts.empty()) throw Error(path.string() + " names no host");
  return roll.hosts;
}

}  // namespace rlrun::ssh
