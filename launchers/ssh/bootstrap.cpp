#include "launchers/ssh/bootstrap.hpp"

#include <fmt/format.h>
#include <sys/utsname.h>

#include "base/hash.hpp"
#include "base/os/libraries.hpp"
#include "base/process/child.hpp"
#include "base/text.hpp"

namespace rlrun::ssh {
namespace {

/// This path opens the executable that this process started from, even after a rebuild replaces it.
constexpr const char* kOwnFile = "/proc/self/exe";

constexpr const char* kFunctions = R"sh(
say() { printf '\n%s%s\n' "$mark" "$1"; }
fail() { echo "$1" >&2; exit 1; }
holds() { [ -f "$1" ] && [ "$(sha256sum <"$1")" = "$2  -" ]; }

set_up() {
  [ ! -e "$cache/set-up-$1" ] || return 0
  finished=$cache/set-up-$1
  shift
  # sshd answers before cloud-init has finished with the package manager.
  ! command -v cloud-init >/dev/null || cloud-init status --wait >/dev/null 2>&1 </dev/null
  for command; do
    sh -c "$command" </dev/null >&2 || { say "$set_up_failed"; fail "this failed: $command"; }
  done
  : >"$finished"
}

# INDEX NAME PATH SHA256 BYTES. It sets $place.
bring() {
  place=$3
  holds "$place" "$4" && return
  place=$cache/copies/$4
  if ! holds "$place" "$4"; then
    draft=$(mktemp "$place.XXXXXX") || fail "cannot write in $cache"
    say "$wants$1"
    head -c "$5" >"$draft" && holds "$draft" "$4" && chmod 700 "$draft" && mv "$draft" "$place" ||
      { rm -f "$draft"; fail "cannot copy $3 to $cache"; }
  fi
  touch -a "$place"
  place=$names/$2
  ln -s "../$4" "$place" 2>/dev/null || [ -h "$place" ] || fail "cannot write in $names"
}

[ "$(uname -sm)" = "$system" ] || fail "it is $(uname -sm), and this rlrun is for $system"
cache=${RLRUN_CACHE:-${XDG_CACHE_HOME:-$HOME/.cache}/rlrun}
if ! mkdir -p -m 700 "$cache/copies" 2>/dev/null || [ ! -w "$cache/copies" ]; then
  cache=${TMPDIR:-/tmp}/rlrun-$(id -u)
  mkdir -p -m 700 "$cache" && [ -O "$cache" ] && [ ! -h "$cache" ] && mkdir -p "$cache/copies" ||
    fail "neither the home folder nor $cache can take rlrun's files"
fi
)sh";

}  // namespace

std::filesystem::path source_of(const Payload& payload, std::size_t index) {
  return index == 0 ? kOwnFile : payload.at(index).path;
}

Payload pack_rlrun() {
  Payload payload{{"rlrun", own_executable(), {}}};
  for (const auto& path : loaded_libraries()) payload.push_back({path.filename(), path, {}});
  for (std::size_t index = 0; index < payload.size(); ++index) {
    payload[index].sha256 = sha256_of_file(source_of(payload, index));
    payload[index].bytes = std::filesystem::file_size(source_of(payload, index));
  }
  return payload;
}

std::string set_up_script(const std::vector<std::string>& set_up, const std::string& identity) {
  utsname system{};
  uname(&system);
  std::string script = fmt::format(
      "mark={} wants={} set_up_failed={} system={}\n{}", shell_word(kMark), shell_word(kWants),
      kSetUpFailed, shell_word(fmt::format("{} {}", system.sysname, system.machine)), kFunctions);
  if (set_up.empty()) return script;
  return script + fmt::format("set_up {} {}\n", hex_sha256(identity + shell_line(set_up)),
                              shell_line(set_up));
}

std::string bootstrap_script(const Payload& payload, const std::vector<std::string>& set_up,
                             const std::string& identity) {
  std::string bring;
  Paths libraries;
  for (std::size_t index = 0; const auto& [name, path, sum, bytes] : payload) {
    bring += shell_line({"bring", std::to_string(index), name, path, sum, std::to_string(bytes)});
    bring += index == 0 ? "; rlrun=$place\n" : "\n";
    if (index++ > 0) libraries.push_back(path);
  }
  const std::string script =
      fmt::format("{}names=$cache/copies/{}\nmkdir -p \"$names\" && touch -a \"$names\"\n",
                  set_up_script(set_up, identity), hex_sha256(bring));
  // Wrap the script in braces, so that the shell reads the whole script before it runs any of it.
  return fmt::format(
      "{{\n{}{}RLRUN_CACHE=$cache LD_LIBRARY_PATH=$names:{} exec \"$rlrun\" remote-agent\n}}\n",
      script, bring, shell_word(library_path(libraries)));
}

}  // namespace rlrun::ssh
