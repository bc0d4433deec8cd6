#include "runtime/node/programs/executables.hpp"

#include <rlrun/errors.hpp>

#include <fcntl.h>
#include <fmt/format.h>
#include <unistd.h>

#include "base/hash.hpp"
#include "base/os/files.hpp"
#include "base/text.hpp"
#include "objectstore/mapping/mapping.hpp"
#include "runtime/node/programs/file_cache.hpp"

namespace rlrun::node {
namespace {

timespec modified_at(const Fd& file) {
  struct stat about{};
  fstat(file.get(), &about);
  return about.st_mtim;
}

bool is_program(const Fd& file, wire::Program::Reader program) {
  try {
    return file && access(file.path().c_str(), X_OK) == 0 &&
           sha256(read_file(file.path(), program.getSize())) == wire::view(program.getSha256());
  } catch (const Error&) {
    return false;  // The file is unreadable, or larger than the driver's executable.
  }
}

void keep_if_possible(const std::filesystem::path& path, std::string_view program) {
  try {
    make_room_for_copies();
    Draft draft(path, 0700);
    draft.add(program);
    draft.replace_target();
  } catch (const std::exception&) {
    // Ignore the error: the disk cache is optional, since workers start from the copy in memory.
    return;
  }
}

}  // namespace

bool Executables::Entry::is_usable() const {
  const timespec now = modified_at(file);
  return file && now.tv_sec == modified.tv_sec && now.tv_nsec == modified.tv_nsec;
}

Executables::Executable Executables::Entry::executable() const { return {file.path(), is_copy}; }

void Executables::obtain(DriverId driver, wire::Program::Reader program, bool cached,
                         Waiter waiter) {
  const auto [found, is_new] = entries_.try_emplace(driver);
  Entry& entry = found->second;
  if (is_new) {
    const auto take = [&](const char* path) {
      entry.file = Fd(open(path, O_RDONLY | O_CLOEXEC));
      entry.modified = modified_at(entry.file);
      if (!is_program(entry.file, program)) entry.file.reset();
    };
    take(program.getPath().cStr());
    if (!entry.file && cached) {
      entry.cache = copy_with(fmt::format("{:02x}", fmt::join(program.getSha256(), "")));
      entry.is_copy = true;
      take(entry.cache.c_str());
    }
  }
  if (entry.is_usable()) return waiter(entry.executable());

  entry.waiters.push_back(std::move(waiter));
  if (entry.waiters.size() > 1) return;
  store_.ask(
      [&](wire::Builder message) {
        message.initOpen().setId(program.getObject());
        message.getOpen().setSize(program.getSize());
      },
      [this, driver, object = program.getObject(), size = program.getSize()](wire::Reader answer) {
        on_opened(driver, size, answer);
        store_.tell([&](wire::Builder message) { message.setUnpin(object); });
      });
}

void Executables::on_opened(DriverId driver, std::size_t size, wire::Reader answer) {
  const auto found = entries_.find(driver);
  if (found == entries_.end()) return;
  Entry& entry = found->second;
  std::variant<Executable, Failure> outcome;
  try {
    if (answer.isFailure()) wire::read(answer.getFailure()).raise();
    const auto stored = objectstore::Mapping::of_segment(wire::read(answer.getPath()), size,
                                                         objectstore::Mapping::Access::read);
    entry.file = make_memory_program("rlrun-program", text_of(stored.bytes()));
    entry.modified = modified_at(entry.file);
    entry.is_copy = true;
    outcome = entry.executable();
    if (!entry.cache.empty()) keep_if_possible(entry.cache, text_of(stored.bytes()));
  } catch (const Error& error) {
    outcome = Failure{.text = error.what()};
  }
  for (const Waiter& waiter : std::exchange(entry.waiters, {})) waiter(outcome);
}

void Executables::forget(const HasEnded& has_ended) {
  std::erase_if(entries_, [&](const auto& entry) { return has_ended(entry.first); });
}

}  // namespace rlrun::node
