#include "actors/worker/daemon_link.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <cstdio>

#include "base/text.hpp"

namespace rlrun::detail {

link::RpcClient::Build DaemonLink::report(Fill fill) const {
  return [this, fill = std::move(fill)](wire::Builder message) {
    auto body = message.initWorkerReport();
    body.setActor(raw(process_.role.actor));
    body.setIncarnation(process_.role.incarnation);
    fill(body);
  };
}

std::string DaemonLink::last_lines() {
  std::fflush(stderr);
  const auto answer = process_.ask(daemon_, report([](auto to) { to.setRunning(); }));
  return quote_last_lines(wire::read(answer->getLastLines()));
}

void DaemonLink::die_of(const std::string& why) {
  std::fflush(nullptr);
  process_.ask(daemon_, report([&](auto to) { to.setFailing(wire::text(why)); }));
  _exit(1);
}

void DaemonLink::must(const char* otherwise, const Action& step) {
  try {
    step();
  } catch (...) {
    die_of(fmt::format("{}: {}", otherwise, exception_text()));
  }
}

}  // namespace rlrun::detail
