#include "runtime/node/programs/libraries.hpp"

#include <rlrun/errors.hpp>

#include <fmt/format.h>
#include <sys/stat.h>

namespace rlrun::node {
namespace {

/// Returns whether the file at the library's path on this host has the same size and mtime as on
/// the driver's host. This detects a shared file system, or the same package on both hosts, without
/// reading the file.
bool looks_the_same(wire::File::Reader library) {
  struct stat here{};
  return stat(library.getPath().cStr(), &here) == 0 &&
         std::cmp_equal(here.st_size, library.getSize()) && here.st_mtime == library.getModified();
}

}  // namespace

void Libraries::obtain(wire::Kept<wire::WorkerSpec> spec, Waiter waiter) {
  io_.post([this, job = Job{std::move(spec), std::move(waiter)}] {
    jobs_.push_back(job);
    if (jobs_.size() == 1) attempt([this] { go_on(); });
  });
}

void Libraries::forget(HasEnded has_ended) {
  io_.post([this, has_ended = std::move(has_ended)] {
    std::erase_if(folders_, [&](const auto& entry) { return has_ended(entry.first.first); });
  });
}

void Libraries::attempt(const Action& step) {
  try {
    step();
  } catch (const std::exception& error) {
    const auto all = start().getProgram().getLibraries();
    const unsigned next = jobs_.front().next;
    finish(Failure{.text = fmt::format("cannot copy {} into this host's RLRUN_CACHE: {}",
                                       next < all.size() ? all[next].getPath().cStr() : "libraries",
                                       error.what())});
  }
}

void Libraries::ask(const link::RpcClient::Build& build,
                    void (Libraries::*on_answer)(wire::Reader)) {
  const Address origin = wire::read(start().getOrigin());
  if (origin.socket.empty())
    return do_without_origin("no one serves the files of the driver's host");
  if (std::exchange(origins_socket_, origin.socket) != origin.socket || origin_.is_lost()) {
    origin_.move_to(origin);
  }
  origin_.ask(build, [this, on_answer](wire::Reader answer) {
    // Handle the answer outside the RPC client's callback. Handling it may start copying the next
    // driver's libraries, which may reconnect this same RPC client to another host.
    io_.post([this, on_answer, kept = wire::keep(answer)] {
      attempt([&] {
        if (kept->isFailure()) {
          const Failure failure = wire::read(kept->getFailure());
          if (failure.kind != Failure::Kind::unreachable || download_) failure.raise();
          return do_without_origin(failure.text);
        }
        (this->*on_answer)(*kept);
      });
    });
  });
}

void Libraries::do_without_origin(const std::string& why) {
  Job& job = jobs_.front();
  for (; job.next < start().getProgram().getLibraries().size(); ++job.next) {
    if (access(library().getPath().cStr(), R_OK) != 0) throw Error(why);
  }
  go_on();
}

void Libraries::go_on() {
  Job& job = jobs_.front();
  const std::pair key(DriverId{start().getDriver()}, start().getProgram().getLibraries().size());
  if (folders_.contains(key)) return finish(folders_.at(key));
  for (; job.next < start().getProgram().getLibraries().size(); ++job.next) {
    if (looks_the_same(library())) continue;
    return ask([&](wire::Builder message) { message.setDescribeFile(library().getPath()); },
               &Libraries::on_described);
  }
  const std::string folder = job.lacking.empty() ? "" : folder_of_copies(job.lacking).string();
  finish(folders_[key] = folder);
}

void Libraries::on_described(wire::Reader answer) {
  const std::string sum = wire::read(answer.getFile().getSha256());
  const std::filesystem::path path = wire::read(library().getPath());
  const auto has_its_size = [&](const std::filesystem::path& file) {
    std::error_code absent;
    return std::filesystem::file_size(file, absent) == answer.getFile().getSize();
  };
  if (!has_its_size(path) || sums_.of(path) != sum) {
    jobs_.front().lacking[path.filename()] = sum;
    if (!has_its_size(copy_with(sum))) {
      make_room_for_copies();
      download_.emplace(sum);
      return ask_for_bytes();
    }
  }
  ++jobs_.front().next;
  go_on();
}

void Libraries::ask_for_bytes() {
  ask(
      [&](wire::Builder message) {
        message.initReadFile().setPath(library().getPath());
        message.getReadFile().setOffset(download_->bytes);
      },
      &Libraries::on_bytes);
}

void Libraries::on_bytes(wire::Reader answer) {
  const std::string_view bytes = wire::view(answer.getFileBytes());
  if (!bytes.empty()) {
    download_->bytes += bytes.size();
    download_->draft.add(bytes);
    download_->checksum.add(bytes);
    return ask_for_bytes();
  }
  if (std::move(download_->checksum).finish() != download_->expected) {
    throw Error("it changed meanwhile");
  }
  download_->draft.replace_target();
  download_.reset();
  ++jobs_.front().next;
  go_on();
}

void Libraries::finish(const std::variant<std::string, Failure>& outcome) {
  download_.reset();
  jobs_.front().waiter(outcome);
  jobs_.pop_front();
  if (!jobs_.empty()) io_.post([this] { attempt([this] { go_on(); }); });
}

}  // namespace rlrun::node
