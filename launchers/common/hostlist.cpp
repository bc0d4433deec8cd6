#include "launchers/common/hostlist.hpp"

#include <rlrun/errors.hpp>

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "base/text.hpp"

namespace rlrun::slurm {
namespace {

using Names = std::vector<std::string>;

void check_count(std::size_t count) {
  if (count > kMaxHosts) {
    throw Error(fmt::format("it has more than the limit of {} names", kMaxHosts));
  }
}

/// Expands the text between two brackets, such as "01-03,7". The numbers in a range are zero-padded
/// to the length of its lower bound.
Names expand_ranges(std::string_view ranges) {
  Names numbers;
  for (const std::string& range : split(ranges, ',')) {
    const std::size_t dash = range.find('-');
    const std::string first = range.substr(0, dash);
    const auto low = parse_number<std::uint64_t>(first);
    const auto high =
        dash == std::string::npos ? low : parse_number<std::uint64_t>(range.substr(dash + 1));
    if (!low || !high || *low > *high) {
      throw Error(fmt::format("'{}' is not a number or a rising range", range));
    }
    check_count(*high - *low);
    for (std::uint64_t step = 0; step <= *high - *low; ++step) {
      numbers.push_back(fmt::format("{:0{}}", *low + step, first.size()));
    }
    check_count(numbers.size());
  }
  if (numbers.empty()) throw Error("a pair of brackets is empty");
  return numbers;
}

/// Expands a host pattern with any number of bracketed ranges, such as "rack[1-2]-node[1-4]". As in
/// Slurm, the last range varies fastest, followed by the first, the second and so on.
Names expand_pattern(std::string_view pattern) {
  Names heads{""};
  for (std::size_t open = 0; (open = pattern.find('[')) != std::string_view::npos;) {
    const std::size_t close = pattern.find(']');
    const std::string_view text = pattern.substr(0, open);
    const Names numbers = expand_ranges(pattern.substr(open + 1, close - open - 1));
    pattern.remove_prefix(close + 1);
    const bool is_last = pattern.find('[') == std::string_view::npos;
    const std::size_t count = heads.size() * numbers.size();
    check_count(count);
    Names longer;
    longer.reserve(count);
    for (std::size_t i = 0; i < count; ++i) {
      const std::size_t head = is_last ? i / numbers.size() : i % heads.size();
      const std::size_t number = is_last ? i % numbers.size() : i / heads.size();
      longer.push_back(fmt::format("{}{}{}", heads[head], text, numbers[number]));
    }
    heads = std::move(longer);
  }
  for (std::string& head : heads) head += pattern;
  return heads;
}

Names expand(std::string_view list) {
  Names names;
  bool inside = false;
  std::size_t start = 0;
  for (std::size_t at = 0; at <= list.size(); ++at) {
    const char c = at < list.size() ? list[at] : ',';
    if (c == '[' || c == ']') {
      if (std::exchange(inside, c == '[') == (c == '[')) throw Error("its brackets do not pair up");
    } else if (c == '*') {
      throw Error("'*' cannot be part of a host's name");
    } else if (!inside && (c == ',' || c == ' ' || c == '\t')) {
      if (at > start) {
        std::ranges::move(expand_pattern(list.substr(start, at - start)),
                          std::back_inserter(names));
      }
      check_count(names.size());
      start = at + 1;
    }
  }
  if (inside) throw Error("its brackets do not pair up");
  return names;
}

}  // namespace

Names expand_hostlist(std::string_view list) {
  try {
    return expand(list);
  } catch (const Error& error) {
    throw Error(
        fmt::format("cannot read the host list '{}': {}", list.substr(0, 200), error.what()));
  }
}

}  // namespace rlrun::slurm
