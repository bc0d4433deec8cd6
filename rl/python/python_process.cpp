#include "rl/python/python_process.hpp"

#include <rlrun/errors.hpp>

#include <boost/json/parse.hpp>
#include <boost/json/serialize.hpp>
#include <fmt/format.h>
#include <sys/socket.h>
#include <unistd.h>

asm(".pushsection .rodata\n"
    "rlrun_helper_begin: .incbin \"" RLRUN_HELPER_ZIP
    "\"\n"
    "rlrun_helper_end:\n"
    ".popsection");
// NOLINTNEXTLINE(modernize-avoid-c-arrays): their length is known only to the assembler
extern "C" [[gnu::visibility("hidden")]] const char rlrun_helper_begin[], rlrun_helper_end[];

namespace rlrun::rl {
namespace {

constexpr int kHelperSocket = 3;
/// The Python code that starts the helper subprocess. The zip archive of the helper's code becomes
/// the package `_rlrun`, so the user's environment needs no rlrun. The working folder leaves
/// sys.path, or a user's `datasets/` folder could shadow Hugging Face's `datasets` package.
constexpr const char* kHelperMain =
    "import sys; sys.path[:] = filter(None, sys.path); "
    "sys.modules.setdefault('_rlrun', type(sys)('_rlrun')).__path__ = [sys.argv.pop()]; "
    "from _rlrun._formats.serve import main; main()";

}  // namespace

void PythonProcess::start() {
  static const Fd archive =
      make_memory_file("rlrun-helper", {rlrun_helper_begin, rlrun_helper_end});
  Fd theirs;
  std::tie(socket_, theirs) = make_socket_pair(SOCK_STREAM);
  const Fd nothing = open_nothing();
  // Tasks that are generated from sets of strings must come out the same in each process.
  Environment environment = current_environment();
  environment.insert_or_assign("PYTHONHASHSEED", std::string("0"));
  try {
    process_.emplace(Child::spawn(
        {.arguments = {default_python(), "-u", "-Xutf8", "-c", kHelperMain, archive.path()},
         .environment = environment,
         .descriptors = {{STDIN_FILENO, nothing.get()}, {kHelperSocket, theirs.get()}}}));
  } catch (const Error& error) {
    throw Error(
        fmt::format("{}; this run needs Python, which RLRUN_PYTHON can name", error.what()));
  }
}

std::optional<boost::json::value> PythonProcess::ask(const Call& call) {
  const std::string request = boost::json::serialize(boost::json::object{
                                  {"call", call.function}, {"with", call.arguments}}) +
                              "\n";
  for (std::string_view left = request; !left.empty();) {
    const ssize_t count =
        TEMP_FAILURE_RETRY(send(socket_.get(), left.data(), left.size(), MSG_NOSIGNAL));
    if (count < 0) return std::nullopt;
    left.remove_prefix(count);
  }
  std::string line;
  while (!line.ends_with('\n')) {
    if (!wait_readable(socket_.get(), call.limit)) {
      process_.reset();
      throw Error(fmt::format("{} did not answer within {:g} s in {}", default_python(),
                              in_seconds(call.limit), call.function));
    }
    if (!read_more(socket_.get(), line)) return std::nullopt;
  }
  boost::json::value answer = boost::json::parse(line);
  if (const auto* error = answer.as_object().if_contains("error"))
    throw Error(std::string(error->as_string()));
  return std::move(answer.at("value"));
}

boost::json::value PythonProcess::call(const Call& call) {
  const std::lock_guard lock(mutex_);
  for (bool is_fresh = !process_;; is_fresh = true) {
    try {
      if (is_fresh) start();
      if (is_fresh && first_) ask(*first_);
    } catch (const Error&) {
      process_.reset();
      throw;
    }
    if (auto value = ask(call)) return std::move(*value);
    const ExitStatus status = process_->wait();
    process_.reset();
    if (is_fresh)
      throw Error(fmt::format("{} {} in {}", default_python(), status.describe(), call.function));
  }
}

}  // namespace rlrun::rl
