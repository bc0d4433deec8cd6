#include "runtime/link/ring_stream.hpp"

#include <boost/lockfree/spsc_queue.hpp>
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <cstring>

#include "objectstore/mapping/mapping.hpp"

namespace rlrun::link {
namespace {

using objectstore::Mapping;

constexpr std::size_t kRingBytes = std::size_t{256} << 10U;

/// The ring buffer for one direction of the stream. Before the reader or writer sleeps, it sets a
/// flag and then checks the buffer once more. Its peer updates the buffer and then checks that
/// flag. Both put a memory fence between their two steps, so at least one sees the other's change
/// and no wake-up is lost.
struct Lane {
  boost::lockfree::spsc_queue<char, boost::lockfree::capacity<kRingBytes - 1>> ring;
  alignas(64) std::atomic<bool> reader_sleeps{false};
  alignas(64) std::atomic<bool> writer_sleeps{false};
};

struct Lanes {
  Lane to_acceptor, to_opener;
};

void fence() { std::atomic_thread_fence(std::memory_order_seq_cst); }

/// A one-byte Unix socket message with room to pass one file descriptor (SCM_RIGHTS).
struct Envelope {
  char byte = 0;
  iovec part{&byte, 1};
  alignas(cmsghdr) std::array<char, CMSG_SPACE(sizeof(int))> control{};
  msghdr header{nullptr, 0, &part, 1, control.data(), control.size(), 0};
};

class RingStream final : public Stream {
 public:
  explicit RingStream(Fd socket) : socket_(std::move(socket)) {
    ucred peer{};
    socklen_t size = sizeof peer;
    if (getsockopt(fd(), SOL_SOCKET, SO_PEERCRED, &peer, &size) != 0 || peer.uid != geteuid()) {
      throw Broken("it belongs to another user", Failure::Kind::error);
    }
  }

  void send_lanes() {
    const Fd file(check(memfd_create("rlrun-link", MFD_CLOEXEC | MFD_ALLOW_SEALING), kCannot));
    check(ftruncate(file.get(), sizeof(Lanes)), kCannot);
    check(fcntl(file.get(), F_ADD_SEALS, F_SEAL_SHRINK), kCannot);
    memory_ = Mapping(file.get(), sizeof(Lanes), Mapping::Access::write);
    auto* lanes = new (memory_.bytes().data()) Lanes;
    in_ = &lanes->to_opener;
    out_ = &lanes->to_acceptor;

    Envelope envelope;
    cmsghdr* rights = CMSG_FIRSTHDR(&envelope.header);
    rights->cmsg_len = CMSG_LEN(sizeof(int));
    rights->cmsg_level = SOL_SOCKET;
    rights->cmsg_type = SCM_RIGHTS;
    const int number = file.get();
    std::memcpy(CMSG_DATA(rights), &number, sizeof number);
    check(sendmsg(fd(), &envelope.header, MSG_NOSIGNAL), kCannot);
  }

  [[nodiscard]] int fd() const override { return socket_.get(); }
  [[nodiscard]] bool in_memory() const override { return true; }

  void on_edge() override {
    if (in_ == nullptr && !receive_lanes()) return;
    std::array<char, 256> bells;
    ssize_t count = 0;
    do {
      count = recv(fd(), bells.data(), bells.size(), 0);
    } while (count > 0);
    if (count == 0 || errno != EAGAIN) peer_gone_ = true;
  }

  std::size_t read(std::span<std::byte> into) override {
    const std::size_t count =
        in_ == nullptr ? 0 : in_->ring.pop(reinterpret_cast<char*>(into.data()), into.size());
    if (count > 0) wake_if(in_->writer_sleeps);
    if (count == 0 && peer_gone_) throw Broken::closed();
    return count;
  }

  std::size_t write(std::span<const std::byte> bytes) override {
    if (out_ == nullptr) return 0;
    const auto* data = reinterpret_cast<const char*>(bytes.data());
    std::size_t count = out_->ring.push(data, bytes.size());
    if (count < bytes.size()) {
      out_->writer_sleeps.store(true, std::memory_order_relaxed);
      fence();
      count += out_->ring.push(data + count, bytes.size() - count);
    }
    if (std::exchange(holds_wake_up_, false) && count == bytes.size()) {
      fence();
      owes_wake_up_ = out_->reader_sleeps.load(std::memory_order_relaxed);
    } else if (count > 0) {
      wake_if(out_->reader_sleeps);
    }
    return count;
  }

  void hold_wake_up() override { holds_wake_up_ = true; }
  [[nodiscard]] bool owes_wake_up() const override { return owes_wake_up_; }
  void flush() override {
    if (std::exchange(owes_wake_up_, false)) wake_if(out_->reader_sleeps);
  }

  void watch() override {
    if (in_ != nullptr) in_->reader_sleeps.store(false, std::memory_order_relaxed);
  }

  bool rest() override {
    if (peer_gone_) return false;
    if (in_ == nullptr) return true;
    in_->reader_sleeps.store(true, std::memory_order_relaxed);
    fence();
    return in_->ring.read_available() == 0;
  }

 private:
  static constexpr const char* kCannot = "cannot set up shared memory";

  void wake_if(std::atomic<bool>& sleeps) {
    fence();
    // Ignore send errors: if the socket is full, the peer already has wake-up bytes to read, and if
    // the peer is dead, `read` detects that.
    if (sleeps.load(std::memory_order_relaxed) && sleeps.exchange(false)) {
      send(fd(), "", 1, MSG_NOSIGNAL);
    }
  }

  bool receive_lanes() {
    Envelope envelope;
    const ssize_t count = recvmsg(fd(), &envelope.header, MSG_CMSG_CLOEXEC);
    if (count < 0 && errno == EAGAIN) return false;
    peer_gone_ = true;
    const cmsghdr* rights = count > 0 ? CMSG_FIRSTHDR(&envelope.header) : nullptr;
    if (rights == nullptr || rights->cmsg_type != SCM_RIGHTS) return false;
    std::vector<Fd> files;
    for (std::size_t at = 0; CMSG_LEN(at) < rights->cmsg_len; at += sizeof(int)) {
      int number = -1;
      std::memcpy(&number, CMSG_DATA(rights) + at, sizeof number);
      files.emplace_back(number);
    }
    // Check the memfd's size and seals. If it is too short, or could be shrunk later, an access to
    // its mapping would kill this process with SIGBUS.
    struct stat about{};
    if (files.size() != 1 || fstat(files[0].get(), &about) != 0) return false;
    const int seals = fcntl(files[0].get(), F_GET_SEALS);
    if (about.st_size != sizeof(Lanes) || seals < 0 || (seals & F_SEAL_SHRINK) == 0) return false;

    memory_ = Mapping(files[0].get(), sizeof(Lanes), Mapping::Access::write);
    auto* lanes = reinterpret_cast<Lanes*>(memory_.bytes().data());
    in_ = &lanes->to_acceptor;
    out_ = &lanes->to_opener;
    peer_gone_ = false;
    return true;
  }

  Fd socket_;
  Mapping memory_;
  Lane* in_ = nullptr;
  Lane* out_ = nullptr;
  bool peer_gone_ = false;
  bool holds_wake_up_ = false;
  bool owes_wake_up_ = false;
};

}  // namespace

std::unique_ptr<Stream> open_ring_stream(Fd socket) {
  auto stream = std::make_unique<RingStream>(std::move(socket));
  stream->send_lanes();
  return stream;
}

std::unique_ptr<Stream> accept_ring_stream(Fd socket) {
  return std::make_unique<RingStream>(std::move(socket));
}

}  // namespace rlrun::link
