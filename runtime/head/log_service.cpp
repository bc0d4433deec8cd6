#include "runtime/head/log_service.hpp"

#include "base/log.hpp"
#include "base/text.hpp"

namespace rlrun::head {
namespace {

constexpr std::size_t kMaxQueuedBytes = std::size_t{32} << 20U;

std::size_t weight_of(const logs::Entry& entry) { return entry.text.size() + 256; }

}  // namespace

void LogService::add(logs::Entry entry) {
  if (queued_bytes_ > kMaxQueuedBytes) {
    dropped_bytes_ += entry.text.size();
    return;
  }
  queued_bytes_ += weight_of(entry);
  io_.post([this, entry = std::move(entry)] {
    write(entry);
    queued_bytes_ -= weight_of(entry);
    if (queued_bytes_ > kMaxQueuedBytes / 2 || dropped_bytes_ == 0) return;
    write({"rlrun", "", logs::Stream::event,
           format_bytes(dropped_bytes_.exchange(0)) + " came faster than they could be logged"});
  });
}

void LogService::write(const logs::Entry& entry) {
  try {
    writer_.add(entry);
  } catch (const std::exception& error) {
    if (std::exchange(has_failed_, true)) return;
    report(std::string(error.what()) + "; `rlrun logs` will lack lines");
  }
}

void LogService::on_message(LinkId link, wire::Reader message) {
  const link::ReplyTo reply_to{link, message.getRequest()};
  const auto asked = message.getReadLog();
  logs::Query query{wire::read(asked.getPatterns()), asked.getFrom()};
  if (asked.getLast() >= 0) query.last = asked.getLast();
  try {
    const logs::Part part = logs::read(folder_, query);
    reply_to.answer(io_, [&](wire::Builder reply) {
      reply.initLogPart().setLines(wire::data(part.lines));
      reply.getLogPart().setNext(part.next);
      reply.getLogPart().setMore(part.more);
    });
  } catch (const std::exception& error) {
    reply_to.fail(io_, {.text = error.what()});
  }
}

}  // namespace rlrun::head
