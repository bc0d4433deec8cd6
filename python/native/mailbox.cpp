#include "python/native/mailbox.hpp"

#include <sys/eventfd.h>

#include "actors/core/process.hpp"
#include "python/native/values.hpp"

namespace rlrun::python {
namespace {

void watch(const SharedMailbox& mailbox, const Future& future, std::uint64_t token) {
  const link::Lock lock = detail::Process::get().loop.lock();
  if (future.shared->settled()) return mailbox.shared->post(token);
  future.shared->on_settled([shared = mailbox.shared, token] { shared->post(token); });
}

nb::list take(const SharedMailbox& mailbox) {
  nb::list items;
  for (const Mailbox::Item& item : mailbox.shared->take()) {
    if (const auto* event = std::get_if<Event>(&item)) {
      items.append(
          nb::make_tuple(event->kind, event->actor, event->node, python_text(event->text)));
    } else {
      items.append(std::get<std::uint64_t>(item));
    }
  }
  return items;
}

/// Lends a task's CPUs back to the scheduler while an asyncio loop of the task's own waits.
class Loan {
 public:
  Loan() {
    const link::Lock lock = process_.loop.lock();
    loan_.emplace(process_);
    process_.loop.network().flush();
  }
  Loan(const Loan&) = delete;
  ~Loan() { end(); }

  void end() {
    if (!loan_) return;
    const link::Lock lock = process_.loop.lock();
    loan_.reset();
  }

 private:
  detail::Process& process_ = detail::Process::get();
  std::optional<detail::Process::Loan> loan_;
};

}  // namespace

Mailbox::Mailbox()
    : bell_(check(eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK), "cannot make an event descriptor")) {}

void Mailbox::post(Item item) {
  const std::lock_guard guard(mutex_);
  items_.push_back(std::move(item));
  if (items_.size() == 1) eventfd_write(bell_.get(), 1);
}

std::vector<Mailbox::Item> Mailbox::take() {
  const std::lock_guard guard(mutex_);
  eventfd_t rings = 0;
  eventfd_read(bell_.get(), &rings);
  return std::exchange(items_, {});
}

void bind_mailbox(nb::module_& module) {
  nb::class_<Loan>(module, "Loan").def(nb::init<>()).def("end", &Loan::end);
  nb::class_<SharedMailbox>(module, "Mailbox")
      .def(nb::init<>())
      .def("fileno", [](const SharedMailbox& mailbox) { return mailbox.shared->fd(); })
      .def("watch", watch)
      .def("take", take);
}

}  // namespace rlrun::python
