#include "objectstore/ucx/ucx_transport.hpp"

#include <poll.h>
#include <ucs/debug/debug.h>

#include <csignal>
#include <cstring>
#include <map>
#include <mutex>
#include <vector>

#include "base/process/signals.hpp"
#include "objectstore/ucx/ucx_worker.hpp"

namespace rlrun::objectstore {
namespace {

constexpr unsigned kChunkMessage = 1;

struct Header {
  TransferId transfer{};
  std::uint64_t offset = 0;
};

/// The `Transport` over UCX. Only its own thread calls UCX; the public functions post work to it.
class UcxTransport final : public Transport {
 public:
  explicit UcxTransport(const std::optional<std::string>& interface)
      : worker_(interface), name_("ucx " + worker_.devices()), address_(worker_.address()) {
    ucp_am_handler_param_t handler{};
    handler.field_mask = UCP_AM_HANDLER_PARAM_FIELD_ID | UCP_AM_HANDLER_PARAM_FIELD_FLAGS |
                         UCP_AM_HANDLER_PARAM_FIELD_CB | UCP_AM_HANDLER_PARAM_FIELD_ARG;
    handler.id = kChunkMessage;
    handler.flags = UCP_AM_FLAG_WHOLE_MSG;
    handler.cb = on_message;
    handler.arg = this;
    check_ucx(ucp_worker_set_am_recv_handler(worker_.get(), &handler), "cannot receive with UCX");
    check_ucx(ucp_worker_get_efd(worker_.get(), &events_), "cannot wait for UCX");
    thread_ = start_quiet_thread("rlrun-ucx", [this] { run(); });
  }

  ~UcxTransport() override {
    post([this] { stopping_ = true; });
  }

  [[nodiscard]] std::string name() const override { return name_; }
  [[nodiscard]] std::string address() const override { return address_; }

  void open(LinkId receiver, std::string address) override {
    post([this, receiver, address = std::move(address)] { connect(receiver, address); });
  }
  void send(LinkId receiver, TransferId transfer, std::size_t offset, Piece piece) override {
    post([this, receiver, header = Header{transfer, offset}, piece = std::move(piece)] {
      start_send(receiver, header, piece);
    });
  }
  void close(LinkId receiver) override {
    post([this, receiver] { disconnect(receiver); });
  }

  void expect(TransferId transfer, SegmentPtr into, OnChunk on_chunk) override {
    const auto bytes = into->bytes();
    // Register the transfer on the calling thread, under the lock. If the registration were posted
    // to the UCX thread, the first chunk could arrive before it.
    const std::lock_guard lock(mutex_);
    expected_[transfer] =
        std::make_shared<Expected>(Expected{std::move(into), bytes, std::move(on_chunk)});
  }
  void abandon(TransferId transfer) override {
    const std::lock_guard lock(mutex_);
    expected_.erase(transfer);
  }

 private:
  struct Expected {
    SegmentPtr segment;
    std::span<std::byte> bytes;
    OnChunk on_chunk;
  };

  /// A send or a receive that UCX is working on. It holds the memory until UCX is done with it.
  struct Operation {
    Header header;
    std::shared_ptr<const void> memory;
    OnChunk on_success{};

    static void finish(void* request, ucs_status_t status, void* self) {
      const std::unique_ptr<Operation> operation(static_cast<Operation*>(self));
      if (status == UCS_OK && operation->on_success) {
        operation->on_success(operation->header.offset);
      }
      if (request != nullptr) ucp_request_free(request);
    }

    void begun(ucs_status_ptr_t request) {
      if (!UCS_PTR_IS_PTR(request)) finish(nullptr, UCS_PTR_STATUS(request), this);
    }

    ucp_request_param_t parameters() {
      ucp_request_param_t made{};
      made.op_attr_mask = UCP_OP_ATTR_FIELD_CALLBACK | UCP_OP_ATTR_FIELD_USER_DATA;
      made.user_data = this;
      return made;
    }
  };

  void post(Action action) {
    {
      const std::lock_guard lock(mutex_);
      posted_.push_back(std::move(action));
    }
    ucp_worker_signal(worker_.get());
  }

  void run() {
    while (!stopping_) {
      // Arm the UCX worker before reading the queue of actions from other threads. Arming clears
      // any pending wake-up, so in the opposite order a newly queued action could be missed.
      const bool idle =
          ucp_worker_progress(worker_.get()) == 0 && ucp_worker_arm(worker_.get()) == UCS_OK;
      std::vector<Action> actions;
      {
        const std::lock_guard lock(mutex_);
        actions.swap(posted_);
      }
      for (const Action& action : actions) action();
      pollfd events{events_, POLLIN, 0};
      if (idle && actions.empty()) poll(&events, 1, -1);
    }
  }

  void connect(LinkId receiver, const std::string& address) {
    ucp_ep_params_t peer{};
    peer.field_mask = UCP_EP_PARAM_FIELD_REMOTE_ADDRESS | UCP_EP_PARAM_FIELD_ERR_HANDLING_MODE |
                      UCP_EP_PARAM_FIELD_ERR_HANDLER;
    peer.address = reinterpret_cast<const ucp_address_t*>(address.data());
    peer.err_mode = UCP_ERR_HANDLING_MODE_PEER;
    // Ignore endpoint errors: the receiving node times out, and then requests the chunks again on a
    // new connection.
    peer.err_handler.cb = [](void*, ucp_ep_h, ucs_status_t) {};
    ucp_ep_h endpoint = nullptr;
    if (ucp_ep_create(worker_.get(), &peer, &endpoint) == UCS_OK) endpoints_[receiver] = endpoint;
  }

  void disconnect(LinkId receiver) {
    const auto entry = endpoints_.extract(receiver);
    if (!entry) return;
    ucp_request_param_t how{};
    how.op_attr_mask = UCP_OP_ATTR_FIELD_FLAGS;
    how.flags = UCP_EP_CLOSE_FLAG_FORCE;
    ucs_status_ptr_t request = ucp_ep_close_nbx(entry.mapped(), &how);
    if (UCS_PTR_IS_PTR(request)) ucp_request_free(request);
  }

  void start_send(LinkId receiver, Header header, const Piece& piece) {
    const auto endpoint = endpoints_.find(receiver);
    if (endpoint == endpoints_.end()) return;
    auto* operation = new Operation{header, piece.owner};
    ucp_request_param_t parameters = operation->parameters();
    parameters.cb.send = Operation::finish;
    operation->begun(ucp_am_send_nbx(endpoint->second, kChunkMessage, &operation->header,
                                     sizeof header, piece.bytes.data(), piece.bytes.size(),
                                     &parameters));
  }

  static ucs_status_t on_message(void* self, const void* raw_header, std::size_t header_size,
                                 void* data, std::size_t size, const ucp_am_recv_param_t* about) {
    Header header;
    if (header_size != sizeof header) return UCS_OK;
    std::memcpy(&header, raw_header, sizeof header);
    return static_cast<UcxTransport*>(self)->receive(
        header, data, size, (about->recv_attr & UCP_AM_RECV_ATTR_FLAG_RNDV) != 0);
  }

  ucs_status_t receive(Header header, void* data, std::size_t size, bool still_at_sender) {
    std::shared_ptr<Expected> expected;
    {
      const std::lock_guard lock(mutex_);
      if (const auto found = expected_.find(header.transfer); found != expected_.end()) {
        expected = found->second;
      }
    }
    if (!expected || header.offset > expected->bytes.size() ||
        size > expected->bytes.size() - header.offset) {
      return UCS_OK;
    }
    std::byte* into = expected->bytes.data() + header.offset;
    if (!still_at_sender) {
      std::memcpy(into, data, size);
      expected->on_chunk(header.offset);
      return UCS_OK;
    }
    auto* operation = new Operation{header, expected, expected->on_chunk};
    ucp_request_param_t parameters = operation->parameters();
    parameters.cb.recv_am = [](void* request, ucs_status_t status, std::size_t, void* user) {
      Operation::finish(request, status, user);
    };
    operation->begun(ucp_am_recv_data_nbx(worker_.get(), data, into, size, &parameters));
    return UCS_INPROGRESS;
  }

  UcxWorker worker_;
  std::string name_;
  std::string address_;
  int events_ = -1;
  std::map<LinkId, ucp_ep_h> endpoints_;
  bool stopping_ = false;

  std::mutex mutex_;
  std::vector<Action> posted_;
  std::map<TransferId, std::shared_ptr<Expected>> expected_;

  std::jthread thread_;
};

}  // namespace

std::unique_ptr<Transport> open_ucx(const std::optional<std::string>& interface) {
  return std::make_unique<UcxTransport>(interface);
}

void remove_ucx_signal_handlers() {
  for (const int number : {SIGHUP, SIGILL, SIGSEGV, SIGBUS, SIGFPE}) {
    // Skip the signals that have no handler. Newer UCX versions handle fewer signals, and warn if
    // asked to disable one that they do not handle.
    struct sigaction now{};
    sigaction(number, nullptr, &now);
    if (now.sa_handler != SIG_DFL && now.sa_handler != SIG_IGN) ucs_debug_disable_signal(number);
  }
}

}  // namespace rlrun::objectstore
