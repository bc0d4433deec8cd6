#include "base/process/child.hpp"

#include <fcntl.h>
#include <fmt/format.h>

#include "support/basics.hpp"

namespace rlrun::test {
namespace {

TEST(Child, HasNoDescriptorBelowOrAboveTheOneItIsGiven) {
  const Fd below(open("/dev/null", O_RDONLY));
  const Fd above(fcntl(below.get(), F_DUPFD, below.get() + 2));
  const int given = below.get() + 1;
  const std::string script = fmt::format("cd /proc/self/fd && [ ! -e {} -a -e {} -a ! -e {} ]",
                                         below.get(), given, above.get());
  Child child =
      Child::spawn({.arguments = {"sh", "-c", script}, .descriptors = {{given, below.get()}}});
  EXPECT_EQ(child.wait().as_code(), 0);
}

}  // namespace
}  // namespace rlrun::test
