#include "python/native/values.hpp"

#include <rlrun/rlrun.hpp>

#include <nanobind/ndarray.h>

#include "actors/core/access.hpp"
#include "actors/core/process.hpp"
#include "actors/core/store_client.hpp"
#include "base/parallel.hpp"
#include "base/text.hpp"
#include "runtime/refs/value_wire.hpp"

namespace rlrun::python {
namespace {

using Bytes = nb::ndarray<nb::ro, nb::c_contig, nb::device::cpu>;

/// Returns a memoryview of `bytes` that keeps `owner` alive. It is read-only if `Byte` is const.
template <class Byte>
nb::object view_of(std::span<Byte> bytes, std::shared_ptr<const void> owner) {
  using Number = std::conditional_t<std::is_const_v<Byte>, const std::uint8_t, std::uint8_t>;
  using Owner = std::shared_ptr<const void>;
  const nb::capsule keeper(new Owner(std::move(owner)),
                           [](void* kept) noexcept { delete static_cast<Owner*>(kept); });
  return nb::ndarray<nb::memview, Number, nb::ndim<1>>(reinterpret_cast<Number*>(bytes.data()),
                                                       {bytes.size()}, keeper)
      .cast();
}

/// Waits until all the futures have values, and throws the error of the first that fails.
void await_values(std::span<const refs::FuturePtr> futures, TimePoint deadline) {
  try {
    const Blocking blocking;
    detail::await_all(futures, deadline);
  } catch (const RemoteError& error) {
    for (const refs::FuturePtr& future : futures) {
      const Failure* failure = future->settled() ? future->failure() : nullptr;
      if (failure != nullptr && failure->text.c_str() == std::string_view(error.what())) {
        throw RemoteFailure{*failure};
      }
    }
    throw;
  }
}

nb::tuple read(const Future& future, std::optional<double> timeout) try {
  const refs::FuturePtr& shared = future.shared;
  const TimePoint deadline = timeout ? deadline_after(duration_of(timeout)) : kNever;
  if (!shared->settled() || shared->failure() != nullptr) await_values({&shared, 1}, deadline);
  shared->use.store(refs::Future::Use::read, std::memory_order_relaxed);
  return contents_of(shared->value(), deadline);
} catch (...) {
  detail::give_up({&future.shared, 1});
  throw;
}

/// Returns a copy-on-write view of a future's raw bytes.
nb::object private_view(const Future& future, std::optional<double> timeout) {
  const TimePoint deadline = deadline_after(duration_of(timeout));
  const auto view = [&] {
    const Blocking blocking;
    const refs::Value holder{std::string(sizeof(std::uint32_t), '\0'), {}, {future.shared}};
    return std::make_shared<PrivateView>(
        detail::Access::reader_of(holder, deadline).read<Buffer>().private_view());
  }();
  return view_of(view->bytes(), view);
}

/// Copies `parts` to their offsets in one new object of `size` bytes.
Future store(const std::vector<Bytes>& parts, const std::vector<std::size_t>& offsets,
             std::size_t size) {
  const Blocking blocking;
  if (parts.size() == 1 && parts[0].nbytes() == size) {
    const std::span whole(static_cast<const std::byte*>(parts[0].data()), size);
    return {std::make_shared<refs::Future>(detail::copy_into_store(whole)), size};
  }
  detail::UnsealedObject object(size);
  for (std::size_t index = 0; index < parts.size(); ++index) {
    copy_in_parallel({static_cast<const std::byte*>(parts[index].data()), parts[index].nbytes()},
                     object.bytes().subspan(offsets.at(index)));
  }
  return {std::make_shared<refs::Future>(std::move(object).seal()), size};
}

std::uint64_t identity_of(const Future& future) {
  if (future.shared->id == RefId{}) {
    auto& process = detail::Process::get();
    const link::Lock lock = process.loop.lock();
    if (future.shared->id == RefId{}) future.shared->id = process.ids.next<RefId>();
  }
  return raw(future.shared->id.load());
}

void abandon(const Future& future) {
  auto& process = detail::Process::get();
  const link::Lock lock = process.loop.lock();
  detail::mark_race_end(future.shared, false);
  refs::abandon(future.shared);
  process.loop.network().flush();
}

/// Settles a future that Python code supplies, such as a promise's.
void settle(const Future& future, const std::function<void(const refs::FuturePtr&)>& how) {
  auto& process = detail::Process::get();
  const link::Lock lock = process.loop.lock();
  how(future.shared);
  process.loop.notify();
}

void resolve(const Future& future, const Future& like) {
  const refs::Value& value = like.shared->value();
  settle(future, [&](const refs::FuturePtr& shared) {
    refs::when_ready(value, [shared, value] { shared->resolve(value); });
  });
}

/// An object that Python fills in place. Its views keep it alive, and sealing cuts them off.
class UnsealedBuffer {
 public:
  explicit UnsealedBuffer(std::size_t size) {
    const Blocking blocking;
    object_ = std::make_shared<detail::UnsealedObject>(size);
  }

  [[nodiscard]] nb::object bytes() const { return view_of(checked().bytes(), object_); }
  Future seal() {
    detail::UnsealedObject& object = checked();
    if (object_.use_count() > 1) {
      throw Error("a MutableBuffer cannot be sealed while a view of it exists, such as an array");
    }
    const auto last = std::move(object_);
    const Blocking blocking;
    return {std::make_shared<refs::Future>(std::move(object).seal())};
  }

 private:
  [[nodiscard]] detail::UnsealedObject& checked() const {
    if (!object_) throw Error("this MutableBuffer was sealed already");
    return *object_;
  }

  std::shared_ptr<detail::UnsealedObject> object_;
};

/// Returns whether `value` holds only numbers, strings and built-in containers, which need no more
/// than plain pickle. It gives up on a value that is deep or large, or that refers to itself.
bool is_plain(PyObject* value, int depth, std::size_t& budget) {
  if (value == Py_None || PyBool_Check(value) || PyLong_CheckExact(value) ||
      PyFloat_CheckExact(value) || PyUnicode_CheckExact(value) || PyBytes_CheckExact(value)) {
    return true;
  }
  if (depth == 0 || budget == 0) return false;
  --budget;
  const auto is_plain_part = [&](PyObject* part) { return is_plain(part, depth - 1, budget); };
  if (PyDict_CheckExact(value)) {
    PyObject* key = nullptr;
    PyObject* item = nullptr;
    for (Py_ssize_t position = 0; PyDict_Next(value, &position, &key, &item) != 0;) {
      if (!is_plain_part(key) || !is_plain_part(item)) return false;
    }
    return true;
  }
  const bool is_list = PyList_CheckExact(value);
  if (!is_list && !PyTuple_CheckExact(value)) return false;
  for (Py_ssize_t index = 0; index < Py_SIZE(value); ++index) {
    if (!is_plain_part(is_list ? PyList_GetItem(value, index) : PyTuple_GetItem(value, index))) {
      return false;
    }
  }
  return true;
}

void bind_future(nb::module_& module) {
  nb::class_<Future>(module, "Future")
      .def_static("pending", [] { return Future{refs::Future::pending("a Promise")}; })
      .def("read", read, nb::arg("timeout").none())
      .def("peek", [](const Future& future) { return contents_of(future.shared->value()); })
      .def("mark_read", [](const Future& future) { future.shared->use = refs::Future::Use::read; })
      .def("private_view", private_view, nb::arg("timeout").none())
      .def("copy", [](const Future& future) { return Future{future.shared}; })
      .def("identity", identity_of)
      .def("is_settled", [](const Future& future) { return future.shared->settled(); })
      .def("has_objects",
           [](const Future& future) { return refs::has_objects(future.shared->value()); })
      .def("cancel", [](const Future& future) { detail::cancel(future.shared); })
      .def("abandon", abandon)
      .def("resolve", resolve)
      .def("fail",
           [](const Future& future, const nb::bytes& why) {
             settle(future, [&](const auto& shared) { shared->fail({.text = string_of(why)}); });
           })
      .def("fail_like",
           [](const Future& future, const Future& other) {
             const Failure* failure = other.shared->failure();
             if (failure == nullptr) return false;
             settle(future, [&](const auto& shared) { shared->fail(*failure); });
             return true;
           })
      .def("next_item",
           [](const Future& stream) { return Future{detail::next_item(stream.shared)}; })
      .def("drop_stream", [](const Future& stream) { detail::drop_stream(stream.shared); });
}

}  // namespace

std::vector<refs::FuturePtr> shared_of(const Futures& futures) {
  std::vector<refs::FuturePtr> all;
  all.reserve(futures.size());
  for (const Future& future : futures) all.push_back(future.shared);
  return all;
}

Writer writer_of(const nb::bytes& data, const Futures& refs, std::vector<std::uint32_t> needed) {
  std::size_t stored = 0;
  for (const Future& ref : refs) {
    stored += ref.stored;
    ref.shared->use = refs::Future::Use::read;
  }
  return detail::Access::writer_of(string_of(data), shared_of(refs), std::move(needed), stored);
}

refs::Value value_of(std::span<const std::byte> data, const Futures& refs) {
  refs::Value value = detail::copy_into_store(data);
  value.refs = shared_of(refs);
  for (const refs::FuturePtr& ref : value.refs) ref->use = refs::Future::Use::read;
  return value;
}

nb::tuple contents_of(const refs::Value& value, TimePoint deadline) {
  nb::list refs;
  for (const refs::FuturePtr& ref : value.refs) refs.append(Future{ref});
  if (!value.object) return nb::make_tuple(python_bytes(value.bytes), refs);
  const auto view = [&] {
    const Blocking blocking;
    return detail::view_of(value.object, deadline);
  }();
  return nb::make_tuple(view_of(std::span<const std::byte>(view->mapping.bytes()), view), refs);
}

void bind_values(nb::module_& module) {
  bind_future(module);
  nb::class_<UnsealedBuffer>(module, "UnsealedBuffer")
      .def(nb::init<std::size_t>())
      .def("bytes", &UnsealedBuffer::bytes)
      .def("seal", &UnsealedBuffer::seal);
  module.def("store", store);
  module.def("give_up", [](const Futures& futures) { detail::give_up(shared_of(futures)); });
  module.def("is_usable", [] {
    return detail::Process::has_started() && !detail::Process::get().loop.is_forked_copy();
  });
  module.def("put", [](const nb::bytes& data, const Futures& refs) {
    const auto bytes = span_of(data);
    const Blocking blocking;
    return Future{std::make_shared<refs::Future>(value_of(bytes, refs))};
  });
  module.def(
      "await_all",
      [](const Futures& futures, std::optional<double> timeout) {
        const std::vector<refs::FuturePtr> all = shared_of(futures);
        try {
          await_values(all, deadline_after(duration_of(timeout)));
        } catch (...) {
          detail::give_up(all);
          throw;
        }
      },
      nb::arg("futures"), nb::arg("timeout").none());
  module.def(
      "await_some",
      [](const Futures& futures, std::size_t count, std::optional<double> timeout) {
        return detail::await_some(shared_of(futures), count, duration_of(timeout));
      },
      nb::arg("futures"), nb::arg("count"), nb::arg("timeout").none(), MayWait());
  module.def("sleep", [](double seconds) { return Future{sleep(duration_of(seconds)).future()}; });
  module.def(
      "is_plain",
      [](nb::handle value) {
        std::size_t budget = 100'000;
        return is_plain(value.ptr(), 16, budget);
      },
      nb::arg("value").none());
}

}  // namespace rlrun::python
