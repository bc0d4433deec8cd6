#include "base/os/environment.hpp"

#include <rlrun/errors.hpp>

#include <fmt/format.h>
#include <pwd.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "base/os/fd.hpp"
#include "base/text.hpp"

namespace rlrun {

Environment current_environment() {
  Environment environment;
  for (char** entry = environ; *entry != nullptr; ++entry) {
    const std::string_view text = *entry;
    const auto equals = text.find('=');
    if (equals != std::string_view::npos) {
      environment.emplace(text.substr(0, equals), text.substr(equals + 1));
    }
  }
  return environment;
}

void replace_environment(const Environment& environment) {
  // NOLINTBEGIN(concurrency-mt-unsafe)
  clearenv();
  for (const auto& [name, value] : environment) setenv(name.c_str(), value.c_str(), 1);
  // NOLINTEND(concurrency-mt-unsafe)
}

std::optional<std::string> variable(const Environment& environment, const std::string& name) {
  const auto found = environment.find(name);
  if (found == environment.end() || found->second.empty()) return std::nullopt;
  return found->second;
}

std::optional<std::string> variable(const std::string& name) {
  return variable(current_environment(), name);
}

std::optional<std::uint64_t> numeric_variable(const Environment& environment,
                                              const std::string& name) {
  const auto text = variable(environment, name);
  if (!text) return std::nullopt;
  const auto number = parse_number<std::uint64_t>(*text);
  if (!number) throw Error(fmt::format("{} is '{}', which is not a whole number", name, *text));
  return number;
}

std::filesystem::path home_folder() {
  if (const auto folder = variable("RLRUN_HOME")) return std::filesystem::absolute(*folder);
  if (const auto home = variable("HOME")) {
    return std::filesystem::path(*home) / ".local/state/rlrun";
  }
  throw Error("neither RLRUN_HOME nor HOME is set; set one to a folder for rlrun's records");
}

std::filesystem::path cache_folder(const Environment& environment) {
  const std::string caches = variable(environment, "XDG_CACHE_HOME")
                                 .value_or(variable(environment, "HOME").value_or("") + "/.cache");
  return std::filesystem::absolute(
      variable(environment, "RLRUN_CACHE").value_or(caches + "/rlrun"));
}

std::string default_python(const Environment& environment) {
  if (const auto named = variable(environment, "RLRUN_PYTHON")) return *named;
  const std::string set_up = cache_folder(environment) / "models/bin/python";
  return access(set_up.c_str(), X_OK) == 0 ? set_up : "python3";
}

std::string user_name() {
  passwd entry{};
  passwd* found = nullptr;
  std::array<char, 16384> texts{};
  getpwuid_r(geteuid(), &entry, texts.data(), texts.size(), &found);
  return found != nullptr ? found->pw_name : std::to_string(geteuid());
}

std::string host_name() {
  utsname system{};
  check(uname(&system), "cannot get the host's name");
  return system.nodename;
}

}  // namespace rlrun
