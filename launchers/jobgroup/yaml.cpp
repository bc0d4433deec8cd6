#include "launchers/jobgroup/yaml.hpp"

#include <rlrun/errors.hpp>

#include <fmt/format.h>
#include <yaml-cpp/depthguard.h>

#include <algorithm>

#include "base/text.hpp"

namespace rlrun::jobgroup {
namespace {

constexpr int kMaxMergeDepth = 4;
constexpr std::size_t kMaxMerged = 8;
/// An alias may refer to its own parent. No key is read at this depth, even through merges.
constexpr int kMeasuredDepth = 64;
/// A value may become an argument or a variable, of which Linux takes 128 KiB.
constexpr std::size_t kMaxValueBytes = std::size_t{100} << 10U;

/// Takes the size of `node`, with its aliases expanded, from `budget`. Returns false if that runs
/// out.
bool fits_expanded(const YAML::Node& node, std::size_t& budget, int depth = 0) {
  const std::size_t size = 1 + node.Scalar().size();
  if (size > budget) return false;
  budget -= size;
  if (depth == kMeasuredDepth) return true;
  const auto fits = [&](const YAML::Node& part) { return fits_expanded(part, budget, depth + 1); };
  for (const auto& entry : node) {
    if (node.IsMap() ? !fits(entry.first) || !fits(entry.second) : !fits(entry)) return false;
  }
  return true;
}

}  // namespace

std::vector<Field> Field::documents(const std::string& text, const std::string& file,
                                    std::size_t limit) {
  std::vector<Field> fields;
  try {
    for (const YAML::Node& node : YAML::LoadAll(text)) {
      if (!node.IsNull()) fields.push_back({file, node.Mark().line + 1, "", node});
    }
  } catch (const YAML::DeepRecursion& error) {
    throw Error(fmt::format("{}:{}: it nests too deeply", file, error.mark.line + 1));
  } catch (const YAML::Exception& error) {
    const std::vector<std::string> lines = split(text, '\n');
    const std::string line = std::cmp_less(error.mark.line, lines.size()) && error.mark.line >= 0
                                 ? lines[error.mark.line]
                                 : "";
    throw Error(fmt::format("{}:{}: this is not YAML ({}): {}", file, error.mark.line + 1,
                            line.starts_with('\t') ? "it is indented with a tab" : error.msg,
                            line.substr(0, 200)));
  }
  for (std::size_t budget = limit; const Field& document : fields) {
    if (fits_expanded(document.node, budget)) continue;
    throw Error(fmt::format("{}:{}: with its aliases expanded, it is longer than the limit of {}",
                            file, document.line, format_bytes(limit)));
  }
  return fields;
}

std::string Field::text() const {
  if (*this && !node.IsScalar()) reject("must be one value, not a list or a map");
  if (node.Scalar().find('\0') != std::string::npos) reject("has a NUL character");
  if (node.Scalar().size() > kMaxValueBytes)
    reject("is longer than the limit of " + format_bytes(kMaxValueBytes));
  return node.Scalar();
}

int Field::whole_number(int least, int most) const {
  const auto number = parse_number<int>(text());
  if (!number || *number < least || *number > most) {
    reject(fmt::format("must be a whole number from {} to {}", least, most));
  }
  return *number;
}

std::vector<Field> Field::list() const {
  if (!node.IsSequence()) return std::vector(*this ? 1 : 0, *this);
  std::vector<Field> items;
  for (const YAML::Node& item : node) items.push_back({file, item.Mark().line + 1, key, item});
  return items;
}

std::map<std::string, Field> Field::entries(int depth) const {
  if (*this && !node.IsMap()) reject("must be a map, of `key: value` lines");
  std::map<std::string, Field> own;
  for (const auto& entry : node) {
    const std::string& name = entry.first.Scalar();
    const Field field{file, entry.first.Mark().line + 1,
                      key.empty() ? name : fmt::format("{}.{}", key, name), entry.second};
    if (!own.emplace(name, field).second)
      field.reject("is given twice; is a --- missing between two tasks?");
  }
  if (const auto merge = own.extract("<<")) {
    const std::vector<Field> sources = merge.mapped().list();
    if (depth == kMaxMergeDepth || sources.size() > kMaxMerged)
      merge.mapped().reject("merges too many maps");
    for (const Field& source : sources)
      own.merge(Field{file, line, key, source.node}.entries(depth + 1));
  }
  return own;
}

Field Field::operator[](const std::string& name) const {
  const auto all = entries();
  const auto found = all.find(name);
  return found != all.end() ? found->second : Field{file, line, name};
}

void Field::allow_only(const std::vector<std::string>& names) const {
  for (const auto& [name, field] : entries()) {
    if (std::ranges::find(names, name) != names.end()) continue;
    throw Error(fmt::format("{}:{}: unknown key '{}'; did you mean '{}'?", file, field.line,
                            field.key.substr(0, 200), nearest(name.substr(0, 200), names)));
  }
}

void Field::reject(const std::string& problem) const {
  throw Error(fmt::format("{}:{}: {} {}", file, line,
                          key.empty() ? "this document" : "'" + key + "'", problem));
}

}  // namespace rlrun::jobgroup
