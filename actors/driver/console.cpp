#include "actors/driver/console.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <csignal>
#include <cstdio>

#include "base/log.hpp"
#include "base/os/files.hpp"
#include "base/process/signals.hpp"
#include "base/text.hpp"

namespace rlrun::detail {

namespace {

constexpr std::size_t kMaxOwnLineBytes = std::size_t{64} << 10U;
constexpr std::size_t kLogFileBytes = std::size_t{32} << 20U;
constexpr int kOldLogFiles = 3;

/// Rotates a log file: NAME.log becomes NAME.log.1, and so on.
void rotate(const std::string& path) {
  for (int age = kOldLogFiles; age > 0; --age) {
    const std::string from = age == 1 ? path : fmt::format("{}.{}", path, age - 1);
    std::rename(from.c_str(), fmt::format("{}.{}", path, age).c_str());
  }
}

}  // namespace

Console::Console(Process& process)
    : process_(process), thread_(start_quiet_thread("rlrun-console", [this] { run(); })) {
  const link::Lock lock = process_.loop.lock();
  process_.on_notice = [this](wire::Reader message) {
    // Handle a stop request at once instead of queueing it, since a blocked terminal can stall the
    // queue.
    if (message.isStop()) return static_cast<void>(::kill(getpid(), SIGTERM));
    if (message.isTimeIsShort()) return record_job_signal(SIGTERM);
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

void Console::log_own(std::string_view text) {
  const link::Lock lock = process_.loop.lock();
  process_.control.tell([&](wire::Builder message) {
    auto output = message.initOutput();
    output.setName(wire::text(fmt::format("driver/{}", raw(process_.driver))));
    if (!process_.is_remote) output.setNode(raw(process_.node()));
    output.setLines(wire::data(std::string(text.substr(0, kMaxOwnLineBytes)) + "\n"));
  });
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
  for (const std::string_view line : split_lines(lines)) {
    marked += fmt::format("[{}] {}\n", name, printable(without_secrets(line)));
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
    // Open the file for each write: there can be more actors than file descriptors.
    std::error_code absent;
    if (const auto size = file_size(path, absent); !absent && size >= kLogFileBytes) rotate(path);
    write_all(open_to_append(path).get(), without_secrets(text), "cannot write " + path.string());
  } catch (const Error& error) {
    report(std::string(error.what()) + "; actors' output now goes only to the terminal");
    guard.lock();
    folder_.clear();
  }
}

}  // namespace rlrun::detail
