// Links in memory, and the processes at their ends.
//
// As with TCP, a link keeps its order, stalls while its machines are cut apart, and breaks if that
// lasts. Each end learns of a break in its own time, and what was under way is lost.
#pragma once

#include <list>
#include <set>

#include "simulation/world.hpp"

namespace rlrun::simulation {

class Process;

class Network {
 public:
  explicit Network(World& world) : world_(world) {}

  /// Without a process, the socket is kept open and links to it wait.
  void listen(const std::string& socket, Process* process);
  /// Parts `machine` from `other`, or from all if that is negative.
  void cut(int machine, int other, Duration time);
  void break_any_link();
  /// Pauses each live process of that machine, and returns what resumes them.
  [[nodiscard]] Action pause(int machine);

  /// Sees each message as it is sent.
  std::function<void(wire::Reader)> tap = [](wire::Reader /*message*/) {};

 private:
  friend Process;

  struct Packet {
    TimePoint due;
    std::vector<std::byte> frame{};  ///< Empty for the link's opening, and for its end.
    std::optional<Failure> end{};
  };
  struct End {
    int machine = 0;
    int peers_machine = 0;
    Process* process = nullptr;  ///< Null until it is accepted.
    link::Handler* handler = nullptr;
    std::string socket{};
    link::Target target{};
    std::list<Packet> coming{};
    bool broken = false;
  };

  static LinkId other_end(LinkId link) { return LinkId{raw(link) ^ 1U}; }
  LinkId connect(Process& from, const Address& to, link::Target target, link::Handler& handler);
  void send(LinkId from, Packet packet);
  void deliver(LinkId to);
  bool accept(LinkId link, End& end);
  void close(LinkId link, const Failure& why);
  void break_link(LinkId link, const Failure& why);
  void break_if_still_cut(LinkId link);
  [[nodiscard]] bool is_cut(const End& end) const;

  World& world_;
  std::unordered_map<LinkId, End> ends_;
  std::uint64_t last_link_ = 0;
  std::vector<LinkId> remote_;
  std::set<LinkId> stalled_;
  std::map<std::string, Process*> sockets_;
  std::multiset<std::pair<int, int>> cuts_;
  std::list<Process*> processes_;  ///< All that have had a service.
};

class Process final : link::Links {
 public:
  Process(World& world, Network& network, int machine, std::string name)
      : world_(world), network_(network), machine_(machine), name_(std::move(name)) {}

  link::Io& add_service();
  void listen() { network_.listen(name_, this); }
  /// With `socket_stays`, another process is to take over its address.
  void kill(bool socket_stays = false);

  /// As SIGSTOP and SIGCONT. It goes on when each pause has had its `resume`.
  void pause();
  void resume();

  [[nodiscard]] bool is_alive() const { return alive_; }
  [[nodiscard]] bool is_paused() const { return pauses_ > 0; }
  /// How many messages it has been given.
  [[nodiscard]] std::size_t received() const { return received_; }
  [[nodiscard]] int machine() const { return machine_; }
  [[nodiscard]] const std::string& name() const { return name_; }
  [[nodiscard]] Address address() const { return address_of(machine_, name_); }
  static Address address_of(int machine, const std::string& name) {
    return {std::to_string(machine), name, "host"};
  }

 private:
  friend Network;

  LinkId connect(const Address& address, link::Target target, link::Handler& handler) override {
    return network_.connect(*this, address, target, handler);
  }
  void accept(link::Target target, link::Handler& handler) override {
    acceptors_[target] = &handler;
  }
  void send_frame(LinkId link, std::span<const std::byte> frame) override;
  void close(LinkId link) override;

  World& world_;
  Network& network_;
  int machine_;
  std::string name_;
  bool alive_ = true;
  int pauses_ = 0;
  std::size_t received_ = 0;
  std::vector<link::Io*> services_;
  std::map<link::Target, link::Handler*> acceptors_;
  std::set<LinkId> links_;
};

}  // namespace rlrun::simulation
