// rlrun as users' own projects see it.
#include "support/manual.hpp"
#include "support/training.hpp"

namespace rlrun::test {
namespace {

void install_and_move(const User& user) {
  ASSERT_THAT(user.run({CMAKE_PROGRAM, "--install", BUILD_DIR, "--prefix", "staged"}),
              ExitsWith(0));
  std::filesystem::rename(user.folder / "staged", user.folder / "my prefix");
}

/// As in a package, which is used on other machines.
void forget_torch(const User& user) {
  ASSERT_THAT(user.run({"patchelf", "--set-rpath", "$ORIGIN", "my prefix/lib/librlrun_torch.so"}),
              ExitsWith(0));
  ASSERT_TRUE(
      std::filesystem::remove(user.folder / "my prefix/lib/cmake/rlrun/rlrunTorchFolder.cmake"));
}

void build_example(const User& user, const std::string& name) {
  ASSERT_THAT(
      user.run({CMAKE_PROGRAM, "-G", "Ninja", "-S", "my prefix/share/rlrun/examples/" + name, "-B",
                "build", std::string("-DCMAKE_CXX_COMPILER=") + CXX_PROGRAM,
                "-DCMAKE_CXX_FLAGS=-O2 -Wall -Wextra -Werror",
                "-DCMAKE_PREFIX_PATH=" + user.folder / "my prefix"}),
      ExitsWith(0));
  ASSERT_THAT(user.run({CMAKE_PROGRAM, "--build", "build"}), ExitsWith(0));
}

TEST(Package, AProgramBuiltAgainstItFindsRlrunByItself) {
  const User user;
  install_and_move(user);
  build_example(user, "hello");
  EXPECT_EQ(user.run({"build/hello"}).output, "42\n");
  EXPECT_EQ(user.run({"my prefix/bin/rlrun", "--", "build/hello"}).output, "42\n");
}

TEST(Package, TheReadmesProgramBuildsWithPkgConfigAndRuns) {
  User user;
  install_and_move(user);
  std::ignore = user.folder.write("main.cpp", blocks_of(SOURCE_DIR "/README.md", "cpp").at(0));
  user.environment["PKG_CONFIG_PATH"] = user.folder / "my prefix/lib/pkgconfig";
  // As make would, the shell reads the backslash before a space.
  ASSERT_THAT(
      user.run({"sh", "-c", "eval " CXX_PROGRAM " main.cpp $(pkg-config --cflags --libs rlrun)"}),
      ExitsWith(0));
  EXPECT_THAT(user.run({"./a.out"}), ExitsWith(0));
}

TEST(Package, WithoutItsVersionOfLibTorchItSaysHowToGetIt) {
  if (!std::filesystem::exists(kRlrun + "-train")) GTEST_SKIP() << "this build has no LibTorch";
  User user;
  install_and_move(user);
  forget_torch(user);
  const std::filesystem::path other = user.folder / "other";
  for (const char* folder : {"lib", "include/torch/headeronly"}) create_directories(other / folder);
  std::ignore = user.folder.write("other/lib/libtorch_cpu.so", "");
  std::ignore = user.folder.write("other/include/torch/headeronly/version.h",
                                  "#define TORCH_VERSION_MAJOR 9\n#define TORCH_VERSION_MINOR 0\n");
  user.environment["RLRUN_TORCH_DIR"] = other;
  EXPECT_THAT(user.run({"my prefix/bin/rlrun", "train", kReverseToml}),
              ExitsWith(1, "install torch==2."));
  // A program that `rlrun` has not started gets no help in finding it.
  EXPECT_THAT(user.run({"my prefix/bin/rlrun-train", "train", kReverseToml}),
              AllOf(ExitsWith(1, "libtorch_cpu.so: cannot open"),
                    ExitsWith(1, "rlrun-find-torch --library-path")));
}

TEST(Package, AUsersOwnMultiTurnPipelineLearns) {
  if (!std::filesystem::exists(kRlrun + "-train")) GTEST_SKIP() << "this build has no LibTorch";
  const User user;
  install_and_move(user);
  forget_torch(user);
  build_example(user, "grpo");
  EXPECT_THAT(user.run({"ldd", "build/grpo_pipeline"}).output,
              AllOf(HasSubstr("librlrun_rl"), Not(HasSubstr("libtorch"))));
  ASSERT_THAT(user.run(Words{"build/grpo_pipeline", kReverseToml} +
                       set({"max_staleness=1", "max_steps=40"})),
              ExitsWith(0));
  EXPECT_GE(TrainingRun(user.folder / "outputs/reverse").accuracies().back(), 0.5);
  EXPECT_THAT(user.run(Words{"my prefix/bin/rlrun", "train", kReverseToml} +
                       set({"max_staleness=1", "max_steps=41"})),
              ExitsWith(0, "Resuming from step 40"));
}

struct Mistake {
  const char* name;
  const char* code;
  const char* message;
};
std::ostream& operator<<(std::ostream& out, const Mistake& mistake) { return out << mistake.name; }

class CompileError : public testing::TestWithParam<Mistake> {};

INSTANTIATE_TEST_SUITE_P(
    Package, CompileError,
    testing::Values(
        Mistake{"Pointer", "struct S { int* p; }; auto r = rlrun::put(S{});",
                "rlrun: a pointer or a span"},
        Mistake{"Span", "auto r = rlrun::put(std::span<int>());", "rlrun: a pointer or a span"},
        Mistake{"View", "auto r = rlrun::put(std::string_view());", "rlrun: a view"},
        Mistake{"Array", "int a[2]; auto r = rlrun::put(a);", "rlrun: a C array"},
        Mistake{"Base", "struct B { int b; }; struct D : B { int d; }; auto r = rlrun::put(D{});",
                "rlrun: an aggregate with a base class"},
        Mistake{"Class", "class C { int c; }; auto r = rlrun::put(C());",
                "specialise rlrun::Codec"},
        Mistake{"Argument", "auto r = rlrun::Actor<A>().call<&A::f>(\"text\");",
                "constraints not satisfied"},
        Mistake{"RefToRef",
                "auto r = rlrun::Actor<A>().call<&A::f>(rlrun::Ref<rlrun::Ref<int>>());",
                "constraints not satisfied"},
        Mistake{"OtherClass", "struct Z {}; auto r = rlrun::Actor<Z>().call<&A::f>(1);",
                "constraints not satisfied"}));

TEST_P(CompileError, SaysWhatIsWrong) {
  const User user;
  Words command{
      CXX_PROGRAM, "-std=c++20", "-fsyntax-only",
      user.folder.write("wrong.cpp",
                        std::string("#include <rlrun/rlrun.hpp>\nstruct A { void f(int); };\n") +
                            GetParam().code)};
  for (const std::string part : {"base", "placement", "actors"}) {
    command.push_back("-I" SOURCE_DIR "/" + part + "/include");
  }
  EXPECT_THAT(user.run(command), ExitsWith(1, GetParam().message));
}

}  // namespace
}  // namespace rlrun::test
