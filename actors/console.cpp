#include "actors/console.hpp"

#include <fcntl.h>
#include <fmt/format.h>

#include <algorithm>
#include <csignal>
#include <cstdio>

#include "base/files.hpp"
#include "base/log.hpp"
#include "base/signals.hpp"
#include "base/text.hpp"

namespace rlrun::detail {

Console::Console(Process& process)
    : process_(process), thread_(start_quiet_thread("rlrun-console", [this] { run(); })) {
  const link::Lock lock = process_.loop.lock();
  process_.on_notice = [this](wire::Reader message) {
    // Not by way of the queue, which may be held up by a terminal.
    if (message.isStop()) return static_cast<void>(::kill(getpid(), SIGTERM));
    const std::lock_guard guard(mutex_);
    queue_.push_back(wire::keep(message));
    wake_.notify_one();
  };
}

Console::~Console() {
  {
    const link::Lock lock = process_.loop.lock();
    process_.on_notice = nullptr;
  }
  const std::lock_guard guard(mutex_);
  ending_ = true;
  wake_.notify_one();
}

void Console::on_event(std::function<void(const Event&)> listener) {
  const std::lock_guard guard(mutex_);
  listeners_.push_back(std::move(listener));
}

void Console::log_to(const std::filesystem::path& folder) {
  make_folders(folder);
  const std::lock_guard guard(mutex_);
  folder_ = std::filesystem::absolute(folder);
}

void Console::run() {
  for (;;) {
    std::unique_lock guard(mutex_);
    wake_.wait(guard, [&] { return ending_ || !queue_.empty(); });
    if (queue_.empty()) return;
    const auto message = std::move(queue_.front());
    queue_.pop_front();
    guard.unlock();

    if (message->isOutput()) show(message->getOutput());
    if (message->isEvent()) {
      const auto event = message->getEvent();
      show({wire::read(event.getKind()), wire::read(event.getActor()), wire::read(event.getNode()),
            wire::read(event.getText())});
    }
  }
}

void Console::show(wire::Output::Reader output) {
  const std::string name = wire::read(output.getName());
  const std::string_view lines = wire::view(output.getLines());
  std::string marked;
  for (std::string_view rest = lines; !rest.empty();) {
    std::string_view line = rest.substr(0, rest.find('\n'));
    rest.remove_prefix(std::min(rest.size(), line.size() + 1));
    if (line.ends_with('\r')) line.remove_suffix(1);
    marked += fmt::format("[{}] {}\n", name, printable(line));
  }
  std::FILE* stream = output.getIsStderr() ? stderr : stdout;
  std::fputs(marked.c_str(), stream);
  std::fflush(stream);
  log(name, lines);

  const link::Lock lock = process_.loop.lock();
  process_.control.tell([&](wire::Builder message) {
    auto taken = message.initOutputTaken();
    taken.setActor(output.getActor());
    taken.setNode(output.getNode());
    taken.setBytes(lines.size());
  });
}

void Console::show(const Event& event) {
  const bool is_loss = event.kind == "death" || event.kind == "node_lost";
  if (is_loss) report(event.text);
  if (!event.actor.empty()) {
    log(event.actor,
        is_loss ? fmt::format("rlrun: {}\n", event.text)
                : fmt::format("rlrun: {} on {}: {}\n", event.kind, event.node, event.text));
  }
  std::unique_lock guard(mutex_);
  const auto listeners = listeners_;
  guard.unlock();
  for (const auto& listener : listeners) {
    try {
      listener(event);
    } catch (const std::exception& error) {
      report(std::string("an on_event listener threw: ") + error.what());
    }
  }
}

void Console::log(const std::string& actor, std::string_view text) {
  std::string file = actor + ".log";
  std::ranges::replace(file, '/', '-');
  std::unique_lock guard(mutex_);
  if (folder_.empty()) return;
  const std::filesystem::path path = folder_ / file;
  guard.unlock();
  try {
    // Opened each time: there can be more actors than descriptors.
    const std::string what = "cannot write " + path.string();
    const Fd out(
        check(::open(path.c_str(), O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0666), what));
    write_all(out.get(), text, what);
  } catch (const Error& error) {
    report(std::string(error.what()) + "; actors' output now goes only to the terminal");
    guard.lock();
    folder_.clear();
  }
}

}  // namespace rlrun::detail
