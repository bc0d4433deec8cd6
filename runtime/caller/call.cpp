#include "runtime/caller/call.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "base/text.hpp"
#include "runtime/refs/value_wire.hpp"

namespace rlrun::caller {

std::string Method::contrast_with(const std::string& types, const std::string& actor) const {
  const std::string own = describe_types();
  const std::vector<std::string_view> ours = split_lines(own);
  const std::vector<std::string_view> theirs = split_lines(types);
  std::string text =
      ours.at(0) == theirs.at(0)
          ? fmt::format("{} has other types in this program than in {}", name, actor)
          : fmt::format("{} is {} in this program, but {} in {}", name, ours[0], theirs[0], actor);
  const auto [here, there] =
      std::mismatch(ours.begin() + 1, ours.end(), theirs.begin() + 1, theirs.end());
  return fmt::format("{}: the first difference is {} here, and {} there", text,
                     here == ours.end() ? "nothing" : *here,
                     there == theirs.end() ? "nothing" : *there);
}

refs::FuturePtr Method::new_result(refs::Producer& producer) const {
  if (kind == Kind::generator) return refs::StreamReader::make(producer, name.c_str());
  auto result = std::make_shared<refs::Future>(producer, name.c_str());
  result->nature = refs::Future::Nature::call;
  return result;
}

std::optional<Failure> Call::obstacle() const {
  if (arguments.refs.empty()) return std::nullopt;
  for (const std::uint32_t index : needed) {
    if (const Failure* failure = arguments.refs[index]->failure()) return *failure;
  }
  return refs::exceeds_limits(arguments, wire::kMaxCallBytes);
}

}  // namespace rlrun::caller
