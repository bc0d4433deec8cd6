#include "runtime/node/diagnostics/inspector.hpp"

#include <numeric>
#include <sstream>

#include "base/os/affinity.hpp"
#include "base/os/files.hpp"
#include "base/process/captured.hpp"
#include "base/text.hpp"

namespace rlrun::node {
namespace {

constexpr std::chrono::seconds kStacksLimit{30};

void write_ticks(wire::Load::Builder to) {
  const std::set<unsigned> own = cpus_of(getpid());
  for (const std::string& line : split(read_file("/proc/stat"), '\n')) {
    std::istringstream fields(line);
    std::string name;
    fields >> name;
    const auto cpu =
        name.starts_with("cpu") ? parse_number<unsigned>(name.substr(3)) : std::nullopt;
    if (!cpu || !own.contains(*cpu)) continue;
    // The columns of a CPU's line in /proc/stat are user, nice, system, idle, iowait, irq, softirq
    // and steal.
    std::array<std::uint64_t, 8> ticks{};
    for (std::uint64_t& count : ticks) fields >> count;
    const std::uint64_t all = std::reduce(ticks.begin(), ticks.end());
    to.setAllTicks(to.getAllTicks() + all);
    to.setBusyTicks(to.getBusyTicks() + all - ticks[3] - ticks[4]);
  }
}

void write_memory(wire::Load::Builder to) {
  const std::string text = read_file("/proc/meminfo");
  const auto bytes = [&](const std::string& key) {
    return std::stoull(text.substr(text.find(key) + key.size())) << 10U;
  };
  to.setAllMemory(bytes("MemTotal:"));
  to.setUsedMemory(to.getAllMemory() - bytes("MemAvailable:"));
}

/// Returns the stack traces of `root` and its descendants. A subprocess unwinds them, since a
/// corrupt stack may crash or hang the unwinder.
std::string stacks_of(pid_t root) {
  Command command{{"rlrun", "stacks-of", std::to_string(root)}, "/proc/self/exe"};
  // If DEBUGINFOD_URLS were set, libdw would download debug symbols from other hosts.
  command.environment.erase("DEBUGINFOD_URLS");
  return Captured("the reader of stacks", command).finish(kStacksLimit);
}

}  // namespace

void Inspector::on_message(LinkId link, wire::Reader message) {
  const link::ReplyTo asker{link, message.getRequest()};
  try {
    asker.answer(io_, [&](wire::Builder reply) {
      if (message.isGetStacks())
        return reply.setStacks(wire::text(stacks_of(message.getGetStacks())));
      write_ticks(reply.initLoad());
      write_memory(reply.getLoad());
    });
  } catch (const std::exception& error) {
    asker.fail(io_, {.text = error.what()});
  }
}

}  // namespace rlrun::node
