#include <rlrun/rlrun.hpp>

#include <list>
#include <set>

#include "actors/core/access.hpp"
#include "fuzz/decoders.hpp"

namespace rlrun::test {
namespace {

using detail::Access;

struct Tree {
  std::int8_t label = 0;
  std::vector<Tree> children;
};

struct Everything {
  bool flag = false;
  Restart choice{};
  std::string text;
  std::vector<std::uint32_t> block;
  std::vector<bool> bits;
  std::map<std::string, std::list<std::int16_t>> table;
  std::optional<std::variant<int, std::string, std::pair<Duration, std::filesystem::path>>> either;
  std::array<std::uint8_t, 2> array{};
  std::set<std::uint8_t> set;
  std::vector<std::monostate> nothings;
  Tree tree;
  Actor<Tree> actor;
  std::vector<Ref<int>> refs;
};

refs::Value encode(const Everything& value) {
  Writer to;
  to.write(value);
  return Access::value_of(std::move(to));
}

Everything decode(const refs::Value& value) {
  return Access::reader_of(value, kNever).read<Everything>();
}

}  // namespace

bool decode_value(std::string_view bytes) {
  std::optional<Everything> value;
  try {
    value = decode({std::string(bytes), nullptr, {std::make_shared<refs::Future>(refs::Value{})}});
  } catch (const Error&) {
    return false;
  }
  // A longer one would be written to the store.
  if (bytes.size() > refs::kMaxInlineBytes) return true;
  const refs::Value written = encode(*value);
  if (encode(decode(written)).bytes != written.bytes) std::abort();
  return true;
}

std::string example_value() {
  return encode({true,
                 Restart::one_for_all,
                 "text",
                 {1, 2},
                 {true, false},
                 {{"key", {3}}},
                 std::pair(Duration(4), "path"),
                 {5, 6},
                 {5},
                 {{}, {}},
                 {6, {{7, {{8, {}}}}}},
                 {},
                 {Ref<int>(std::make_shared<refs::Future>(refs::Value{}))}})
      .bytes;
}

}  // namespace rlrun::test
