#include "actors/core/store_client.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/resource.h>
#include <unistd.h>

#include "actors/core/process.hpp"
#include "actors/core/remote_store.hpp"
#include "base/parallel.hpp"
#include "base/text.hpp"

namespace rlrun::detail {
namespace {

using objectstore::Mapping;

/// A pending request to pin an object in the store. It outlives a caller that times out, so that a
/// pin which is granted too late is still released.
struct PinRequest {
  std::shared_ptr<Pin> pin;
  std::optional<Failure> failure;

  [[nodiscard]] bool answered() const { return pin || failure; }
};

std::shared_ptr<PinRequest> request_pin(Process& process, const refs::HoldPtr& object,
                                        bool create) {
  if (process.has_closed) throw Error("the session has ended, and its stored objects with it");
  // Reconnect to a remote object store: the connection may have broken although the store is alive.
  if (process.is_remote && process.store.is_lost()) process.store.move_to(process.daemon());
  auto request = std::make_shared<PinRequest>();
  process.store.ask(
      [&](wire::Builder message) {
        auto body = create ? message.initCreate() : message.initOpen();
        body.setId(raw(object->id));
        body.setSize(object->size);
        body.setHome(raw(object->home));
      },
      [&process, request, object](wire::Reader answer) {
        if (answer.isFailure()) {
          request->failure = wire::read(answer.getFailure());
        } else {
          request->pin = std::make_shared<Pin>(process, object, wire::read(answer.getPath()));
        }
      });
  return request;
}

/// Returns `ulimit -f`, which applies to a `write` into shared memory too.
std::size_t file_size_limit() {
  rlimit limit{};
  getrlimit(RLIMIT_FSIZE, &limit);
  return limit.rlim_cur;
}

}  // namespace

void Pin::use_copy() {
  copy_ = make_memory_file("rlrun-object");
  check(ftruncate(copy_.get(), static_cast<off_t>(hold_->size)), "cannot make room for an object");
  path_ = copy_.path();
}

Pin::~Pin() {
  process_.loop.network().post([&process = process_, id = hold_->id] {
    process.store.tell([&](wire::Builder message) { message.setUnpin(raw(id)); });
  });
}

UnsealedObject::UnsealedObject(std::size_t size, Place place) {
  if (size <= refs::kMaxInlineBytes && place == Place::by_size) {
    value_.bytes.resize(size);
    return;
  }
  Process& process = Process::get();
  link::Lock lock = process.loop.lock();
  std::shared_ptr<PinRequest> request;
  for (bool again = true; again;) {
    const NodeId home = process.node();
    // Register the object before sealing it, so that it is freed whenever this process dies.
    value_.object = process.holds.announce(process.ids.next<ObjectId>(), size, home);
    request = request_pin(process, value_.object, true);
    process.wait(
        lock, kNever, [&] { return request->answered(); },
        [&] { return fmt::format("{} in {}", format_bytes(size), process.store.peer()); });
    if (request->pin) process.await_recorded(lock, {value_.object});
    again = process.await_new_store(lock, home, kNever);
  }
  lock.unlock();
  if (request->failure) request->failure->raise();
  if (process.is_remote) request->pin->use_copy();
  pin_ = request->pin;
}

std::span<std::byte> UnsealedObject::bytes() {
  if (!pin_) return std::as_writable_bytes(std::span(value_.bytes));
  if (mapping_.bytes().empty()) mapping_ = pin_->map(Mapping::Access::write);
  return mapping_.bytes();
}

void UnsealedObject::fill(std::span<const std::byte> from) {
  if (!pin_ || from.size() >= kHugePage || from.size() > file_size_limit()) {
    return copy_in_parallel(from, bytes());
  }
  // To map and unmap small pages takes longer than to fill them.
  const Fd file(check(::open(pin_->path().c_str(), O_WRONLY | O_CLOEXEC),
                      "cannot open an object in the store"));
  write_all(file.get(), text_of(from), "cannot write an object in the store");
}

refs::Value UnsealedObject::seal() && {
  if (pin_) {
    Process& process = Process::get();
    if (process.is_remote) upload(process, value_.object->id, bytes());
    mapping_ = {};
    const link::Lock lock = process.loop.lock();
    process.store.tell([&](wire::Builder message) { message.setSeal(raw(value_.object->id)); });
    pin_.reset();
  }
  return std::move(value_);
}

refs::Value copy_into_store(std::span<const std::byte> bytes, UnsealedObject::Place place) {
  UnsealedObject unsealed(bytes.size(), place);
  unsealed.fill(bytes);
  return std::move(unsealed).seal();
}

std::shared_ptr<const View> view_of(const refs::HoldPtr& object, TimePoint deadline) {
  Process& process = Process::get();
  link::Lock lock = process.loop.lock();
  if (const auto shared = object->view.lock()) return std::static_pointer_cast<const View>(shared);
  const auto describe = [&] {
    return fmt::format("an object of {} to reach {}", format_bytes(object->size),
                       process.self().node.hostname);
  };
  std::shared_ptr<PinRequest> request;
  for (bool again = true; again;) {
    const NodeId node = process.node();
    request = request_pin(process, object, false);
    if (!process.wait(lock, deadline, [&] { return request->answered(); }, describe)) {
      throw Timeout("timed out waiting for " + describe());
    }
    again = process.await_new_store(lock, node, deadline);
  }
  if (request->failure) request->failure->raise();
  if (process.is_remote) {
    lock.unlock();
    request->pin->use_copy();
    if (!download(process, object->id, request->pin->map(Mapping::Access::write).bytes(),
                  deadline)) {
      throw Timeout(fmt::format("timed out copying an object of {} to this host",
                                format_bytes(object->size)));
    }
    lock.lock();
  }
  auto view =
      std::make_shared<const View>(View{request->pin, request->pin->map(Mapping::Access::read)});
  object->view = view;
  return view;
}

}  // namespace rlrun::detail
