#include "runtime/service/host.hpp"

#include <atomic>
#include <future>

#include "support/basics.hpp"
#include "support/nowhere.hpp"

namespace rlrun::test {
namespace {

TEST(ServiceHost, S3_AServiceRunsWhileAllOthersOfADaemonAreBlocked) {
  constexpr int kServicesOfADaemon = 9;
  Nowhere links;
  std::atomic<int> running = 0;
  std::promise<void> release;
  service::Host host(service::Host::Mode::threads);
  const Action block = [&running, released = release.get_future().share()] {
    ++running;
    released.wait();
  };
  for (int added = 0; added < kServicesOfADaemon; ++added) host.add_service(links).post(block);
  EXPECT_TRUE(eventually([&] { return running == kServicesOfADaemon; }));
  release.set_value();
}

}  // namespace
}  // namespace rlrun::test
