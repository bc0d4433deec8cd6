#include "simulation/network.hpp"

#include <capnp/dynamic.h>

namespace rlrun::simulation {

namespace {

constexpr Duration kTcpTimeout = 10s;
const Failure kClosed{
    .kind = Failure::Kind::unreachable, .text = "the link was closed", .is_hang_up = true};
const Failure kTimedOut{Failure::Kind::unreachable, "the link timed out"};

}  // namespace

void Network::listen(const std::string& socket, Process* process) {
  sockets_[socket] = process;
  for (const LinkId link : std::exchange(stalled_, {})) deliver(link);
}

void Network::cut(int machine, int other, Duration time) {
  const auto cut = cuts_.emplace(machine, other);
  world_.after(kTcpTimeout, [this] {
    for (const LinkId link : std::vector(remote_)) break_if_still_cut(link);
  });
  world_.after(time, [this, cut] {
    cuts_.erase(cut);
    for (const LinkId link : std::exchange(stalled_, {})) deliver(link);
  });
}

bool Network::is_cut(const End& end) const {
  const auto parts = [&](int one, int other) {
    return cuts_.contains({one, other}) || cuts_.contains({one, -1});
  };
  return end.machine != end.peers_machine &&
         (parts(end.machine, end.peers_machine) || parts(end.peers_machine, end.machine));
}

void Network::break_if_still_cut(LinkId link) {
  for (const LinkId side : {link, other_end(link)}) {
    if (ends_.contains(side) && is_cut(ends_.at(side))) return break_link(link, kTimedOut);
  }
}

void Network::break_any_link() {
  std::erase_if(remote_, [&](LinkId link) { return !ends_.contains(link); });
  if (!remote_.empty()) break_link(world_.pick(remote_), kClosed);
}

void Network::break_link(LinkId link, const Failure& why) {
  for (const LinkId side : {link, other_end(link)}) {
    const auto end = ends_.find(side);
    if (end == ends_.end()) continue;
    end->second.broken = true;
    world_.after(world_.up_to(world_.one_in(4) ? 300ms : 2ms),
                 [this, side, why] { close(side, why); });
  }
}

LinkId Network::connect(Process& from, const Address& to, link::Target target,
                        link::Handler& handler) {
  const LinkId link{last_link_ += 2};
  const int machine = std::stoi(to.machine);
  const End& end = ends_[link] = {from.machine(), machine, &from, &handler};
  ends_[other_end(link)] = {machine, from.machine(), nullptr, nullptr, to.socket, target};
  from.links_.insert(link);
  if (machine != from.machine()) remote_.push_back(link);
  if (is_cut(end)) world_.after(kTcpTimeout, [this, link] { break_if_still_cut(link); });
  send(link, {});
  return link;
}

void Network::send(LinkId from, Packet packet) {
  const LinkId to = other_end(from);
  const auto found = ends_.find(to);
  if (found == ends_.end()) return;
  End& end = found->second;
  const Duration most = end.machine == end.peers_machine ? 200us : world_.one_in(40) ? 60ms : 2ms;
  // A coarse grain, so that many things happen at one time and the scheduler has a choice.
  packet.due = std::chrono::ceil<std::chrono::duration<std::int64_t, std::ratio<1, 5000>>>(
      world_.now() + world_.up_to(most));
  if (!end.coming.empty()) packet.due = std::max(packet.due, end.coming.back().due);
  world_.after(packet.due - world_.now(), [this, to] { deliver(to); });
  end.coming.push_back(std::move(packet));
}

void Network::deliver(LinkId to) {
  const auto found = ends_.find(to);
  if (found == ends_.end() || found->second.broken) return;
  End& end = found->second;
  while (!end.coming.empty() && end.coming.front().due <= world_.now()) {
    const bool waits = end.process == nullptr && sockets_.contains(end.socket) &&
                       sockets_.at(end.socket) == nullptr;
    if (waits || is_cut(end)) {
      stalled_.insert(to);
      return;
    }
    const Packet packet = std::move(end.coming.front());
    end.coming.pop_front();
    if (packet.end) return close(to, *packet.end);
    if (!packet.frame.empty()) {
      ++end.process->received_;
      end.handler->on_message(to, wire::FrameReader(packet.frame).root());
    } else if (!accept(to, end)) {
      return;
    }
  }
}

bool Network::accept(LinkId link, End& end) {
  const auto socket = sockets_.find(end.socket);
  if (socket == sockets_.end()) {
    send(link, {.due = {}, .end = Failure{Failure::Kind::absent, "nothing listens there"}});
    ends_.erase(link);
    return false;
  }
  end.process = socket->second;
  end.handler = end.process->acceptors_.at(end.target);
  end.process->links_.insert(link);
  return true;
}

void Network::close(LinkId link, const Failure& why) {
  const auto entry = ends_.extract(link);
  if (!entry || entry.mapped().process == nullptr) return;
  const End& end = entry.mapped();
  end.process->links_.erase(link);
  if (end.machine == end.peers_machine) {
    // In shared memory, what has been sent has arrived.
    for (const Packet& packet : end.coming) {
      if (!packet.frame.empty())
        end.handler->on_message(link, wire::FrameReader(packet.frame).root());
    }
  }
  end.handler->on_closed(link, why);
  send(link, {.due = {}, .end = kClosed});
}

void Process::send_frame(LinkId link, std::span<const std::byte> frame) {
  if (!links_.contains(link)) return;
  wire::FrameReader reader(frame);
  // A path has the real process id in it.
  if (world_.is_traced() && !reader.root().isPath()) {
    world_.trace("{} on link {}: {}", name_, raw(link), kj::str(reader.root()).cStr());
  }
  network_.tap(reader.root());
  network_.send(link, {{}, {frame.begin(), frame.end()}});
}

void Process::close(LinkId link) {
  if (links_.contains(link)) network_.close(link, kClosed);
}

Action Network::pause(int machine) {
  std::erase_if(processes_, [](const Process* process) { return !process->is_alive(); });
  std::vector<Process*> paused;
  for (Process* process : processes_) {
    if (process->machine() == machine) paused.emplace_back(process)->pause();
  }
  return [paused] { std::ranges::for_each(paused, &Process::resume); };
}

link::Io& Process::add_service() {
  if (services_.empty()) network_.processes_.push_back(this);
  return *services_.emplace_back(&world_.host.add_service(*this));
}

void Process::pause() {
  if (pauses_++ > 0) return;
  world_.trace("{} is stopped", name_);
  for (link::Io* service : services_) service::Host::pause(*service);
}

void Process::resume() {
  if (--pauses_ > 0) return;
  world_.trace("{} goes on", name_);
  for (link::Io* service : services_) service::Host::resume(*service);
}

void Process::kill(bool socket_stays) {
  if (!std::exchange(alive_, false)) return;
  world_.trace("{} ends", name_);
  for (link::Io* service : services_) service::Host::stop(*service);
  if (socket_stays) {
    network_.sockets_[name_] = nullptr;
  } else {
    network_.sockets_.erase(name_);
  }
  for (const LinkId link : std::set(links_)) {
    const Network::End& end = network_.ends_.at(link);
    // What it had sent may still have been in its buffers.
    if (end.machine != end.peers_machine && world_.one_in(2)) network_.break_link(link, kClosed);
    close(link);
  }
}

}  // namespace rlrun::simulation
