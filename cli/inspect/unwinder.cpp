#include "cli/inspect/unwinder.hpp"

#include <rlrun/errors.hpp>

#include <boost/core/demangle.hpp>
#include <elfutils/libdwfl.h>
#include <fcntl.h>
#include <fmt/format.h>
#include <sys/ptrace.h>
#include <sys/wait.h>

#include <fstream>

#include "base/clock.hpp"
#include "base/process/process_tree.hpp"
#include "base/text.hpp"

namespace rlrun::cli {
namespace {

constexpr std::size_t kMaxFrames = 128;
constexpr std::size_t kMaxFunctionBytes = 160;

std::string first_line_of(const std::filesystem::path& path) {
  std::string line;
  std::getline(std::ifstream(path), line);
  return line;
}

/// A guard that keeps one thread stopped. It uses PTRACE_SEIZE, since PTRACE_ATTACH would leave a
/// SIGSTOP behind if this process died.
class Halt {
 public:
  explicit Halt(pid_t thread) : thread_(thread) {
    check(ptrace(PTRACE_SEIZE, thread, nullptr, nullptr), "it cannot be traced");
    ptrace(PTRACE_INTERRUPT, thread, nullptr, nullptr);
    int status = 0;
    for (const TimePoint limit = deadline_after(std::chrono::seconds(1));
         waitpid(thread, &status, __WALL | WNOHANG) == 0;
         std::this_thread::sleep_for(std::chrono::microseconds(200))) {
      if (steady_now() > limit) throw Error("it sleeps in the kernel, and cannot be stopped");
    }
    // The thread may have stopped for a signal that was sent to it. Keep the signal to deliver
    // later.
    if (WIFSTOPPED(status) && status >> 16 == 0) signal_ = WSTOPSIG(status);
  }
  Halt(const Halt&) = delete;
  ~Halt() { ptrace(PTRACE_DETACH, thread_, nullptr, signal_); }

 private:
  pid_t thread_;
  long signal_ = 0;
};

/// libdwfl's callback for opening a module. It opens the executable through /proc/PID/exe, which
/// works even if the file has since been rebuilt or exists only in memory.
int find_elf(Dwfl_Module* module, void** data, const char* name, Dwarf_Addr base, char** file,
             Elf** elf) {
  const auto& executable = *static_cast<const std::filesystem::path*>(*data);
  std::error_code gone;
  if (read_symlink(executable, gone) == name) return open(executable.c_str(), O_RDONLY | O_CLOEXEC);
  return dwfl_linux_proc_find_elf(module, data, name, base, file, elf);
}

class Unwinder {
 public:
  explicit Unwinder(pid_t process) : executable_(fmt::format("/proc/{}/exe", process)) {
    dwfl_linux_proc_report(dwfl_.get(), process);
    dwfl_report_end(dwfl_.get(), nullptr, nullptr);
    dwfl_getmodules(
        dwfl_.get(),
        [](Dwfl_Module*, void** data, const char*, Dwarf_Addr, void* executable) {
          *data = executable;
          return static_cast<int>(DWARF_CB_OK);
        },
        &executable_, 0);
    dwfl_linux_proc_attach(dwfl_.get(), process, true);
  }

  [[nodiscard]] std::string frames_of(pid_t thread) const {
    std::string text;
    bool was_glue = false;
    for (std::size_t depth = 0; const Dwarf_Addr address : addresses_of(thread)) {
      // Collapse the template frames through which a worker dispatches to an actor's method. Keep
      // the innermost one, since the method may be inlined into it.
      const bool is_glue = symbol_at(address).find("add_method") != std::string_view::npos;
      if (!std::exchange(was_glue, is_glue) || !is_glue) {
        text += fmt::format("    #{:<3}{}\n", depth++, describe(address));
      }
    }
    if (text.empty()) throw Error(fmt::format("its frames cannot be read: {}", dwfl_errmsg(-1)));
    return text;
  }

 private:
  [[nodiscard]] std::vector<Dwarf_Addr> addresses_of(pid_t thread) const {
    std::vector<Dwarf_Addr> addresses;
    const Halt halt(thread);
    dwfl_getthread_frames(
        dwfl_.get(), thread,
        [](Dwfl_Frame* frame, void* out) {
          auto& all = *static_cast<std::vector<Dwarf_Addr>*>(out);
          Dwarf_Addr address = 0;
          bool is_exact = false;
          // Subtract one from a return address: it points past the call instruction, and so may lie
          // in the next function.
          if (dwfl_frame_pc(frame, &address, &is_exact))
            all.push_back(address - (is_exact ? 0 : 1));
          return static_cast<int>(all.size() < kMaxFrames ? DWARF_CB_OK : DWARF_CB_ABORT);
        },
        &addresses);
    return addresses;
  }

  /// Returns the mangled symbol at `address`, or an empty string if there is none.
  [[nodiscard]] std::string_view symbol_at(Dwarf_Addr address) const {
    const char* symbol = dwfl_module_addrname(dwfl_addrmodule(dwfl_.get(), address), address);
    return symbol != nullptr ? symbol : "";
  }

  [[nodiscard]] std::string describe(Dwarf_Addr address) const {
    Dwfl_Module* module = dwfl_addrmodule(dwfl_.get(), address);
    if (module == nullptr) return fmt::format("{:#x}", address);
    Dwarf_Addr start = 0;
    const char* path =
        dwfl_module_info(module, nullptr, &start, nullptr, nullptr, nullptr, nullptr, nullptr);
    const std::string symbol(symbol_at(address));
    std::string function = !symbol.empty() ? boost::core::demangle(symbol.c_str())
                                           : fmt::format("+{:#x}", address - start);
    if (function.size() > kMaxFunctionBytes)
      function.replace(kMaxFunctionBytes, function.size(), "...");
    int line = 0;
    const char* source = dwfl_lineinfo(dwfl_module_getsrc(module, address), nullptr, &line, nullptr,
                                       nullptr, nullptr);
    return source != nullptr ? fmt::format("{}  at {}:{}", function, source, line)
                             : fmt::format("{}  in {}", function,
                                           std::filesystem::path(path).filename().string());
  }

  static constexpr Dwfl_Callbacks kCallbacks{find_elf, dwfl_standard_find_debuginfo, nullptr,
                                             nullptr};

  std::filesystem::path executable_;
  std::unique_ptr<Dwfl, void (*)(Dwfl*)> dwfl_{dwfl_begin(&kCallbacks), dwfl_end};
};

/// Returns the stack traces of one process. Threads with the same stack are shown once.
std::string describe_process(pid_t process) {
  const std::filesystem::path folder = fmt::format("/proc/{}", process);
  const Unwinder unwinder(process);
  std::vector<std::pair<std::string, std::vector<std::string>>> stacks;
  std::error_code gone;
  for (const std::filesystem::path& task :
       std::filesystem::directory_iterator(folder / "task", gone)) {
    const pid_t thread = std::stoi(task.filename());
    std::string frames;
    try {
      frames = unwinder.frames_of(thread);
    } catch (const Error& error) {
      frames =
          fmt::format("    {} (in the kernel: {})\n", error.what(), first_line_of(task / "wchan"));
    }
    auto same = std::ranges::find(stacks, frames, &decltype(stacks)::value_type::first);
    if (same == stacks.end()) same = stacks.insert(same, {frames, {}});
    same->second.push_back(fmt::format("{} ({})", thread, first_line_of(task / "comm")));
  }
  std::string text;
  for (const auto& [frames, threads] : stacks) {
    text += fmt::format("  process {}, thread {}\n{}", process, fmt::join(threads, ", "), frames);
  }
  return text;
}

}  // namespace

std::string describe_stacks(pid_t root) {
  std::string text;
  for (const pid_t process : list_tree(root)) text += describe_process(process);
  if (text.empty()) throw Error(fmt::format("process {} has ended", root));
  return text;
}

}  // namespace rlrun::cli
