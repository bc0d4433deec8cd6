#include "actors/api/python.hpp"

#include <fmt/format.h>

#include "actors/api/spawn.hpp"
#include "actors/core/access.hpp"
#include "actors/core/installation.hpp"
#include "actors/core/method_table.hpp"

namespace rlrun::detail {
namespace {

/// The first code that a Python worker runs. Any Python 3 can parse it, to report a wrong version.
constexpr const char* kBootstrap = R"(import sys
has, needs = "%d.%d" % sys.version_info[:2], sys.argv[2]
if needs not in ("", has) or sys.version_info < (3, 10):
    why = "the driver has " + needs if needs else "rlrun needs 3.10 or later"
    sys.exit("%s is Python %s on this node, but %s" % (sys.executable, has, why))
sys.path = [folder for folder in sys.path + sys.argv[1:2] if folder]
try:
    from rlrun._worker.main import main
except ImportError as error:
    sys.exit("%s cannot import rlrun on this node; install it there: %s" % (sys.executable, error))
main())";

/// Returns `target` with a file's path made absolute. Throws if it names no class, or no file.
std::string checked_target(const std::string& target) {
  const std::size_t colon = target.rfind(':');
  if (colon == std::string::npos || colon == 0 || colon + 1 == target.size()) {
    throw Error(fmt::format("the target '{}' is neither FILE.py:Class nor MODULE:Class", target));
  }
  return target.substr(0, colon).ends_with(".py")
             ? std::filesystem::absolute(target).lexically_normal().string()
             : target;
}

}  // namespace

std::vector<std::string> PythonSetting::command() const {
  std::vector<std::string> words{interpreter, "-c", kBootstrap, package_folder, version, main};
  words.insert(words.end(), path_before.begin(), path_before.end());
  words.emplace_back("--");
  words.insert(words.end(), path_after.begin(), path_after.end());
  return words;
}

ActorHandle spawn_python(const Options& options, std::optional<int> group_size,
                         const PythonClass& source, const std::type_info& interface,
                         TypeSchema::Of constructor, Writer arguments) {
  const std::string& type = class_name(interface);
  check_spawn(type, options, group_size);
  ConstructFromCpp start{
      checked_target(source.target),
      declaration_of({{.name = type, .signature = ""}, interface, nullptr, constructor}),
      {}};
  for (const Callable* method : methods_of(interface)) {
    if (method->invoker != nullptr) {
      throw Error(type + " is listed in RLRUN_ACTOR, but spawn_python needs an RLRUN_INTERFACE");
    }
    start.methods.push_back(wire::without_class(method->method.name));
  }
  Writer header;
  header.write(start);
  Access::prepend(arguments, Access::encoded_by(header));

  const std::filesystem::path file = start.target.substr(0, start.target.rfind(':'));
  const PythonSetting setting{
      .interpreter = source.python,
      .package_folder = library_folder() / "rlrun/python",
      .path_before = {file.is_absolute() ? file.parent_path() : std::filesystem::current_path()}};
  return spawn_actors(type, options, group_size, {kConstructFromCpp, setting.command()},
                      std::move(arguments));
}

}  // namespace rlrun::detail
