#include "launchers/ssh/hosts.hpp"

#include <rlrun/errors.hpp>

#include "support/basics.hpp"

namespace rlrun::test {
namespace {

std::string labels_of(const std::vector<ssh::Host>& hosts) {
  std::string text;
  for (const ssh::Host& host : hosts) text += host.label() + " ";
  return text;
}

std::string read_hosts(const std::string& content) {
  const Scratch folder;
  try {
    return labels_of(ssh::read_host_file(folder.write("hosts", content)));
  } catch (const Error& error) {
    return std::string(error.what()).substr(folder.path().string().size() + 1);
  }
}

TEST(HostFile, TakesWhatPeopleWrite) {
  EXPECT_EQ(
      read_hosts(
          "\ufeff# GPUs\r\n\r\ngpu1 slots=8  \r\n\tann@gpu2\tSlots = 4 # hers\r\nbob@gpu3 slots=4 "
          "max_slots=8\r\n"
          "GPU1\nlocalhost\n10.0.0.7:2222\na.very.long-name.example.org\rfd00::1\n[fd00::2]\n"
          "me@corp@[fd00::3]:22\nn[08-10,12], m1\u00a0\nr[1-2]:23"),
      "gpu1 ann@gpu2 bob@gpu3 localhost 10.0.0.7:2222 a.very.long-name.example.org fd00::1 fd00::2 "
      "me@corp@[fd00::3]:22 n08 n09 n10 n12 m1 r1:23 r2:23 ");
}

TEST(HostFile, AMistakeHasItsFileAndLine) {
  const std::vector<std::pair<std::string, std::string>> cases{
      {"", "hosts names no host"},
      {"# none yet\n\n", "hosts names no host"},
      {"a\n\nb lots=8", "hosts:3: 'lots=8' is not slots=N"},
      {"a slots=many", "hosts:1: 'slots=many' needs a whole number"},
      {"a b", "hosts:1: 'b' is not slots=N"},
      {"slots=8", "hosts:1: 'slots=8' is not [USER@]HOST[:PORT]"},
      {"a:ssh", "hosts:1: 'a:ssh' is not"},
      {"a:70000", "hosts:1: 'a:70000' is not"},
      {"ann@", "hosts:1: 'ann@' is not"},
      {"-oProxyCommand", "hosts:1: '-oProxyCommand' is not"},
      {"a;b", "hosts:1: 'a;b' is not"},
      {"$(x)@a", "hosts:1: '$(x)@a' is not"},
      {"n[3-1]", "hosts:1: cannot read the host list"},
      {std::string("\xff\xfe"
                   "a\0",
                   4),
       "hosts is saved as UTF-16"},
      {"a[1-40000]\nb[1-40000]", "hosts:2: there are more than the limit of 65536"}};
  for (const auto& [content, message] : cases)
    EXPECT_THAT(read_hosts(content), testing::StartsWith(message));
}

TEST(HostList, HasCommasRangesAndUsers) {
  EXPECT_EQ(labels_of(ssh::parse_hosts("a,me@b[1,3]:22, c a")), "a me@b1:22 me@b3:22 c ");
  EXPECT_EQ(error_of<Error>([] { ssh::parse_hosts(" , "); }), "--hosts names no host");
}

}  // namespace
}  // namespace rlrun::test
