// A worker: the real inbox, strands and snapshots, around an actor that keeps a ledger and an
// object.
#pragma once

#include "runtime/node/workers/processes.hpp"
#include "runtime/worker/snapshot_writer.hpp"
#include "simulation/coroutine.hpp"

namespace rlrun::simulation {

class Worker final : link::Handler {
 public:
  /// `crash` kills it.
  Worker(Stage& stage, int machine, wire::Kept<wire::WorkerSpec> worker_spec, Action crash);

  Process& process() { return user_.process; }
  [[nodiscard]] std::vector<CallId> running() const;
  [[nodiscard]] node::Remains remains() const { return {running(), unsent_.contents()}; }

 private:
  void on_message(LinkId link, wire::Reader message) override;
  void on_closed(LinkId link, const Failure& why) override { inbox_->on_closed(link, why); }

  void construct();
  void report(const std::function<void(wire::WorkerReport::Builder)>& fill);
  /// Takes turns while the worker's one thread is free.
  void work();
  void take_call();
  void run(const worker::IncomingCall& call);
  void resume_coroutine();
  void end_turn(Coroutine& coroutine);
  void finish(refs::Value result);

  User user_;
  wire::Kept<wire::WorkerSpec> spec_;
  ActorId actor_;
  Action crash_;
  link::RpcClient daemon_;
  std::array<CallId, 1> running_{};
  std::optional<worker::Inbox> inbox_;
  std::optional<worker::SnapshotWriter> snapshot_writer_;
  worker::OpenCall* plain_call_ = nullptr;
  Token plain_token_ = 0;
  wire::UnsentAnswers unsent_;
  bool busy_ = false;
  Timers timers_{user_.io};
  coroutines::RunQueue run_queue_;
  std::optional<Coroutine::Host> host_;
  std::map<const Coroutine*, std::pair<std::unique_ptr<Coroutine>, Token>> coroutines_;

  std::set<Token> ledger_;
  std::vector<refs::FuturePtr> kept_;
};

}  // namespace rlrun::simulation
