// The library that a job group's tasks preload, so that TASK-INDEX.GROUP is a host name. It asks
// the cluster at each lookup, and so follows a task to a new node. It uses only the C library,
// since it is loaded into every program.
#include <dlfcn.h>
#include <fcntl.h>
#include <netdb.h>
#include <spawn.h>
#include <strings.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cctype>
#include <cerrno>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <ctime>

// NOLINTBEGIN(concurrency-mt-unsafe): the C library's own resolver reads variables too
namespace {

using Text = std::array<char, 256>;

/// Returns the address that the task had when this one started, or null if `name` is no task's.
const char* first_address_of(const char* name) {
  const char* group = std::getenv("SKYPILOT_JOBGROUP_NAME");
  const char* dot = name != nullptr ? std::strchr(name, '.') : nullptr;
  if (group == nullptr || dot == nullptr || strcasecmp(dot + 1, group) != 0) return nullptr;
  Text variable{};
  std::snprintf(variable.data(), variable.size(), "RLRUN_PEER_%.*s", static_cast<int>(dot - name),
                name);
  for (char& letter : variable)
    letter = letter == '-' ? '_' : static_cast<char>(std::toupper(letter));
  return std::getenv(variable.data());
}

/// Reads the output of `rlrun resolve` into `address`, which stays empty if the task is not
/// running.
void ask_cluster(const char* name, Text& address) {
  const char* rlrun = std::getenv("RLRUN_RESOLVER");
  std::array<int, 2> ends{};
  if (rlrun == nullptr || pipe2(ends.data(), O_CLOEXEC) != 0) return;
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_adddup2(&actions, ends[1], STDOUT_FILENO);
  posix_spawn_file_actions_addopen(&actions, STDERR_FILENO, "/dev/null", O_WRONLY, 0);
  std::array<const char*, 6> words{rlrun, "resolve", "--host", "--timeout=0", name, nullptr};
  pid_t child = 0;
  const bool runs =
      posix_spawn(&child, rlrun, &actions, nullptr, const_cast<char**>(words.data()), environ) == 0;
  posix_spawn_file_actions_destroy(&actions);
  close(ends[1]);
  if (runs) {
    if (TEMP_FAILURE_RETRY(read(ends[0], address.data(), address.size() - 1)) < 0) address[0] = 0;
    TEMP_FAILURE_RETRY(waitpid(child, nullptr, 0));
  }
  close(ends[0]);
  address[std::strcspn(address.data(), "\n")] = 0;
}

/// Returns the task's address if `name` is a task's, and otherwise `name`.
const char* translate(const char* name) {
  const char* first = first_address_of(name);
  if (first == nullptr) return name;
  // An answer is used for the rest of its second, since each one starts a process.
  thread_local Text last_name{}, address{};
  thread_local std::time_t asked = 0;
  if (asked != std::time(nullptr) || std::strcmp(name, last_name.data()) != 0) {
    address = {};
    ask_cluster(name, address);
    std::snprintf(last_name.data(), last_name.size(), "%s", name);
    asked = std::time(nullptr);
  }
  return address[0] != 0 ? address.data() : first;
}

template <class Function>
Function* next(Function* /*own*/, const char* name) {
  return reinterpret_cast<Function*>(dlsym(RTLD_NEXT, name));
}

}  // namespace
// NOLINTEND(concurrency-mt-unsafe)

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): the C library's are reserved
#pragma GCC visibility push(default)
extern "C" {

int getaddrinfo(const char* name, const char* service, const addrinfo* hints, addrinfo** found) {
  const bool is_numeric = hints != nullptr && (hints->ai_flags & AI_NUMERICHOST) != 0;
  return next(getaddrinfo, __func__)(is_numeric ? name : translate(name), service, hints, found);
}

hostent* gethostbyname(const char* name) { return next(gethostbyname, __func__)(translate(name)); }

hostent* gethostbyname2(const char* name, int family) {
  return next(gethostbyname2, __func__)(translate(name), family);
}

int gethostbyname_r(const char* name, hostent* entry, char* buffer, std::size_t size,
                    hostent** found, int* error) {
  return next(gethostbyname_r, __func__)(translate(name), entry, buffer, size, found, error);
}

int gethostbyname2_r(const char* name, int family, hostent* entry, char* buffer, std::size_t size,
                     hostent** found, int* error) {
  return next(gethostbyname2_r, __func__)(translate(name), family, entry, buffer, size, found,
                                          error);
}
}
#pragma GCC visibility pop
// NOLINTEND(readability-inconsistent-declaration-parameter-name)
