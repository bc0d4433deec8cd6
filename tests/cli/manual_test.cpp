// The manual says only what holds.
#include "support/manual.hpp"

#include <boost/algorithm/string.hpp>
#include <fmt/format.h>

#include "base/os/files.hpp"
#include "base/text.hpp"
#include "support/running.hpp"

namespace rlrun::test {
namespace {

/// What stands between each `opening` and the next of the `closers`.
Words texts_after(const std::string& text, const std::string& opening, const char* closers) {
  Words found;
  for (std::size_t at = 0; (at = text.find(opening, at)) != std::string::npos;) {
    at += opening.size();
    found.push_back(text.substr(at, text.find_first_of(closers, at) - at));
  }
  return found;
}

Words anchors_of(const std::filesystem::path& page) {
  Words anchors = texts_after(read_file(page), "# ", "\n");
  for (std::string& anchor : anchors) {
    boost::to_lower(anchor);
    std::erase_if(anchor, boost::is_any_of("`',.:"));
    std::ranges::replace(anchor, ' ', '-');
  }
  return anchors;
}

TEST(Manual, ItsLinksLeadSomewhere) {
  for (const auto& page : manual_pages()) {
    std::string prose = read_file(page);
    // A lambda looks like a link.
    for (const std::string& code : blocks_of(page, "cpp")) boost::erase_first(prose, code);
    for (const std::string& link : texts_after(prose, "](", ")")) {
      if (link.starts_with("https://")) continue;
      const std::size_t sign = link.find('#');
      const auto target = sign == 0 ? page : page.parent_path() / link.substr(0, sign);
      ASSERT_TRUE(exists(target)) << page << " links to " << link;
      if (sign == std::string::npos) continue;
      EXPECT_THAT(anchors_of(target), testing::Contains(link.substr(sign + 1))) << page;
    }
  }
}

TEST(Manual, ItsCodeCompiles) {
  const User user;
  const std::string context = read_file(SOURCE_DIR "/tests/manual/context.cpp.in");
  for (const auto& page : manual_pages()) {
    if (page.parent_path().filename() != "docs") continue;
    for (int number = 0; const std::string& block : blocks_of(page, "cpp")) {
      const std::string name = fmt::format("{}-{}", page.stem().string(), ++number);
      EXPECT_THAT(context, testing::HasSubstr("#include \"" + name));
      std::ignore = user.folder.write(name, block);
    }
  }
  Words command{CXX_PROGRAM, "-std=c++20", "-fsyntax-only", user.folder.write("all.cpp", context)};
  for (const std::string part : {"base", "placement", "actors", "rl"}) {
    command.push_back("-I" SOURCE_DIR "/" + part + "/include");
  }
  EXPECT_THAT(user.run(command), ExitsWith(0));
}

TEST(Manual, ItHasEveryCommandAndFlagOfTheHelp) {
  std::string manual;
  for (const auto& page : manual_pages()) manual += read_file(page);
  const std::string help = User().run({kRlrun, "--help"}).output;
  const Words commands = texts_after(help.substr(help.find("Commands:")), "\n  ", " \n");
  ASSERT_THAT(commands, testing::Contains("status"));
  for (const std::string& command : commands) {
    if (command.empty()) continue;
    EXPECT_TRUE(manual.find("rlrun " + command) != std::string::npos) << command;
  }
  for (const std::string& flag : texts_after(help, " --", " =,\n")) {
    EXPECT_TRUE(manual.find("--" + flag) != std::string::npos) << flag;
  }
}

TEST(Manual, TheTestsThatItNamesExist) {
  std::string tests;
  for (const auto& entry : std::filesystem::recursive_directory_iterator(SOURCE_DIR "/tests")) {
    if (entry.path().string().ends_with("_test.cpp")) tests += read_file(entry.path());
  }
  std::erase_if(tests, boost::is_space());
  const Words names = texts_after(read_file(SOURCE_DIR "/tests/known_faults.md"), " `", "`");
  ASSERT_THAT(names, testing::Contains("Hostlist.AgreesWithScontrol"));
  for (const std::string& name : names) {
    if (name.find('.') == std::string::npos) continue;
    EXPECT_TRUE(boost::contains(tests, "(" + boost::replace_first_copy(name, ".", ","))) << name;
  }
  for (const std::string& label :
       texts_after(read_file(SOURCE_DIR "/docs/guarantees.md"), "\n| ", " ")) {
    EXPECT_TRUE(label == "|" || boost::contains(tests, "," + label + "_")) << label;
  }
}

}  // namespace
}  // namespace rlrun::test
