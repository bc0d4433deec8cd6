// An actor that does what it is told, dying included.
#pragma once

#include <unistd.h>

#include <csignal>
#include <cstdio>
#include <fstream>
#include <thread>

#include "base/os/files.hpp"
#include "driver/driver.hpp"

namespace rlrun::test {

// NOLINTBEGIN(readability-convert-member-functions-to-static)
class Probe {
 public:
  explicit Probe(std::string word = "") : word_(std::move(word)) {
    if (word_ == "refuse") throw std::runtime_error("no such model");
  }

  void note(int number) { notes_.push_back(number); }
  [[nodiscard]] const std::vector<int>& notes() const { return notes_; }
  [[nodiscard]] std::string word() const { return word_; }
  [[nodiscard]] Self whoami() const { return self(); }
  [[nodiscard]] int pid() const { return getpid(); }
  [[nodiscard]] std::string getenv(const std::string& name) const {
    return variable(name).value_or("");
  }

  [[nodiscard]] int echo(int number) const { return number; }
  [[nodiscard]] int when_released(const Channel<int>& gate) const {
    return gate.receive().value_or(-1);
  }
  void hang() const { std::this_thread::sleep_for(1h); }
  void say(const std::string& text) const { std::puts(text.c_str()); }

  [[nodiscard]] int reject(const std::string& why) const { throw std::invalid_argument(why); }
  static void lose_an_object() { throw ObjectLost("its node is gone"); }
  void leave(int status) const { _exit(status); }
  void crash(int signal, const std::string& last_words) const {
    std::fputs(last_words.c_str(), stderr);
    std::raise(signal);
  }
  /// Leaves a mark in `file` each time that it runs.
  void crash_until(int incarnation, const std::string& file) const {
    std::ofstream(file, std::ios::app) << 'x';
    if (self().incarnation < incarnation) std::raise(SIGKILL);
  }
  void until_cancelled(const Channel<int>& progress) const {
    progress.send(0);
    while (!cancelled()) std::this_thread::sleep_for(1ms);
    progress.send(1);
  }
  [[nodiscard]] std::string read(const std::string& file) const { return read_file(file); }
  void unlisted() const {}

 private:
  std::string word_;
  std::vector<int> notes_;
};
// NOLINTEND(readability-convert-member-functions-to-static)
RLRUN_ACTOR(Probe, note, notes, word, whoami, pid, getenv, echo, when_released, hang, say, reject,
            lose_an_object, leave, crash, crash_until, until_cancelled, read);

inline std::string variable_of(const Actor<Probe>& actor, const std::string& name) {
  return actor.call<&Probe::getenv>(name).get(kPatience);
}
inline std::string gpus_of(const Actor<Probe>& actor) {
  return variable_of(actor, "CUDA_VISIBLE_DEVICES");
}
inline int incarnation_of(const Actor<Probe>& actor) {
  return actor.call<&Probe::whoami>().get(kPatience).incarnation;
}

}  // namespace rlrun::test
