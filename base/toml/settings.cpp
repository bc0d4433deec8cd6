#include "base/toml/settings.hpp"

#include <rlrun/errors.hpp>

#include <fmt/format.h>
#include <toml++/toml.h>

#include <algorithm>
#include <map>
#include <optional>
#include <set>
#include <sstream>
#include <variant>

#include "base/os/files.hpp"
#include "base/text.hpp"

namespace rlrun {
namespace {

constexpr int kMaxNesting = 64;

/// A setting's value. `std::monostate` stands for TOML types that no setting uses, such as dates.
using Scalar =
    std::variant<std::monostate, bool, std::int64_t, double, std::string, std::vector<std::string>>;

/// One key's value, and where it was set.
struct Entry {
  Scalar value;
  std::string origin;
  /// The raw text, if the value was given on the command line. It lets a string setting keep a
  /// value such as "007" instead of parsing it as a number.
  std::optional<std::string> as_typed{};
  /// The value as an array: a list's elements, or a single element for any other value.
  toml::array elements{};
  /// The value's precedence: a later file or command-line assignment has a higher number.
  int source = 0;
  std::string spelling{};  ///< The alias that the user wrote for this setting's name, if any.
  bool is_list = false;
};

toml::array elements_of(const toml::node& node) {
  if (const auto* list = node.as_array()) return *list;
  toml::array lone;
  lone.push_back(node);
  return lone;
}

std::string literal_of(const toml::node& node) {
  if (const auto* real = node.as_floating_point()) {
    // Format the number with fmt, since toml++ would write 0.3 with 17 digits.
    const std::string text = fmt::format("{}", real->get());
    return text.find_first_of(".en") == std::string::npos ? text + ".0" : text;
  }
  std::ostringstream text;
  text << toml::toml_formatter(node, toml::format_flags::allow_unicode_strings);
  return text.str();
}

std::string with_short_reals(const std::string& document) {
  std::string shorter;
  for (const std::string& line : split(document, '\n')) {
    const std::size_t value = line.rfind(' ') + 1;
    const auto real = line.find('.', value) != std::string::npos
                          ? parse_number<double>(line.substr(value))
                          : std::nullopt;
    shorter += (real ? line.substr(0, value) + literal_of(toml::value(*real)) : line) + "\n";
  }
  return shorter;
}

void put_at(toml::table& root, const std::string& key, const toml::node& value) {
  toml::table* table = &root;
  const std::vector<std::string> names = split(key, '.');
  for (const std::string& name : std::span(names).first(names.size() - 1)) {
    const auto bracket = name.find('[');
    if (bracket == std::string::npos) {
      table = table->emplace<toml::table>(name).first->second.as_table();
      if (table == nullptr)
        throw Error(fmt::format("'{}' is in '{}', which is no table", key, name));
      continue;
    }
    auto* array = table->emplace<toml::array>(name.substr(0, bracket)).first->second.as_array();
    if (array == nullptr) throw Error(fmt::format("'{}' is in '{}', which is no list", key, name));
    const std::size_t index = std::stoul(name.substr(bracket + 1));
    while (array->size() <= index) array->emplace_back<toml::table>();
    table = array->at(index).as_table();
  }
  table->insert_or_assign(names.back(), value);
}

Scalar scalar_of(const toml::node& node) {
  if (const auto* value = node.as_boolean()) return value->get();
  if (const auto* value = node.as_integer()) return value->get();
  if (const auto* value = node.as_floating_point()) return value->get();
  if (const auto* value = node.as_string()) return value->get();
  const auto* array = node.as_array();
  if (array == nullptr) return {};
  std::vector<std::string> texts;
  for (const toml::node& element : *array) {
    if (!element.is_string()) return {};
    texts.push_back(element.as_string()->get());
  }
  return texts;
}

void flatten(const toml::node& node, const std::string& key, const std::string& file, int depth,
             std::map<std::string, Entry>& entries, std::set<std::string>& empty_tables) {
  const auto origin = [&] { return fmt::format("{}:{}", file, node.source().begin.line); };
  if (depth > kMaxNesting) {
    throw Error(fmt::format("{}: tables nest deeper than the limit of {}", origin(), kMaxNesting));
  }
  if (const auto* table = node.as_table()) {
    if (table->empty()) empty_tables.insert(key);
    for (const auto& [name, child] : *table) {
      flatten(child, fmt::format("{}{}{}", key, key.empty() ? "" : ".", name.str()), file,
              depth + 1, entries, empty_tables);
    }
  } else if (node.is_array_of_tables()) {
    std::size_t index = 0;
    for (const auto& child : *node.as_array()) {
      flatten(child, fmt::format("{}[{}]", key, index++), file, depth + 1, entries, empty_tables);
    }
  } else {
    entries[key] = {scalar_of(node), origin(), {}, elements_of(node), 0, "", node.is_array()};
  }
}

/// Throws if a dotted key has too many parts, since toml++ recurses once per part with no limit.
void reject_long_keys(const std::string& text, const std::string& file) {
  std::size_t number = 0;
  for (const std::string& line : split(text, '\n')) {
    ++number;
    const std::string_view code = std::string_view(line).substr(0, line.find('#'));
    if (std::ranges::count(code.substr(0, code.find('=')), '.') > kMaxNesting ||
        std::ranges::count(line, '.') > std::ptrdiff_t{kMaxNesting} * kMaxNesting) {
      throw Error(
          fmt::format("{}:{}: tables nest deeper than the limit of {}", file, number, kMaxNesting));
    }
  }
}

}  // namespace

struct Settings::State {
  std::map<std::string, Entry> entries;
  std::set<std::string> empty_tables;
  std::vector<std::string> known;
  toml::table resolved;  ///< The final values, in a flat table indexed by full key path.
  int sources = 0;
  std::map<std::string, std::string> values;

  /// Removes what a new value or table at `path` replaces: a value in the place of one of its
  /// tables, and unless it is a table itself, the keys below it.
  void make_room(const std::string& path, bool is_table) {
    std::erase_if(entries, [&](const auto& entry) {
      return is_at(path, entry.first) || (!is_table && is_at(entry.first, path));
    });
    if (!is_table) empty_tables.erase(path);
  }

  const Entry* ask(const std::string& key) {
    known.push_back(key);
    const auto found = entries.find(key);
    return found == entries.end() ? nullptr : &found->second;
  }

  template <class Value>
  void resolve(const std::string& key, const Value& value) {
    resolve(key, value, fmt::format("{}", value));
  }

  template <class Value>
  void resolve(const std::string& key, const Value& value, const std::string& text) {
    values[key] = text;
    resolved.insert_or_assign(key, value);
  }
};

Settings::Settings() : state_(std::make_unique<State>()) {}
Settings::~Settings() = default;

void Settings::merge_file(const std::filesystem::path& path) { merge_text(read_file(path), path); }

void Settings::merge_text(const std::string& text, const std::string& file) {
  reject_long_keys(text, file);
  if (text.starts_with("\xff\xfe") || text.starts_with("\xfe\xff")) {
    throw Error(fmt::format("{} is saved as UTF-16; TOML must be UTF-8", file));
  }
  try {
    std::map<std::string, Entry> entries;
    std::set<std::string> empty_tables;
    flatten(toml::parse(text), "", file, 0, entries, empty_tables);
    for (const std::string& table : empty_tables) state_->make_room(table, true);
    for (const auto& [key, entry] : entries) state_->make_room(key, false);
    state_->empty_tables.merge(empty_tables);
    ++state_->sources;
    for (auto& [key, entry] : entries) {
      entry.source = state_->sources;
      state_->entries[key] = std::move(entry);
    }
  } catch (const toml::parse_error& error) {
    throw Error(fmt::format("{}:{}: {}", file, error.source().begin.line, error.description()));
  }
}

void Settings::assign(const std::string& assignment) {
  const auto equals = assignment.find('=');
  if (equals == std::string::npos || equals == 0) {
    throw Error(fmt::format("--set needs KEY=VALUE, not '{}'", assignment));
  }
  const std::string text = assignment.substr(equals + 1);
  reject_long_keys("value = " + text, "--set");
  Entry entry{text, "--set", text, toml::array(text), ++state_->sources};
  try {
    const toml::table parsed = toml::parse("value = " + text);
    entry.value = scalar_of(parsed.at("value"));
    entry.elements = elements_of(parsed.at("value"));
    entry.is_list = parsed.at("value").is_array();
  } catch (const toml::parse_error&) {
    entry.value = text;
  }
  state_->make_room(assignment.substr(0, equals), false);
  state_->entries[assignment.substr(0, equals)] = entry;
}

void Settings::suggest(const std::string& assignment) {
  const std::string key = assignment.substr(0, assignment.find('='));
  // A default must not replace a misplaced key, which is then never reported.
  const auto clashes = [&](const auto& entry) {
    return is_at(key, entry.first) || is_at(entry.first, key);
  };
  if (std::ranges::any_of(state_->entries, clashes)) return;
  assign(assignment);
  state_->entries[key].origin = "by default";
}

void Settings::assign_text(const std::string& key, const std::string& text) {
  assign(key + "=" + literal_of(toml::value(text)));
}

void Settings::rename(const std::string& from, const std::string& to) {
  if (state_->empty_tables.erase(from) > 0) state_->empty_tables.insert(to);
  for (const std::string& key : keys_at(from)) {
    const std::string renamed = to + key.substr(from.size());
    Entry moved = state_->entries.at(key);
    if (moved.spelling.empty()) moved.spelling = key;
    const auto [place, is_new] = state_->entries.try_emplace(renamed, moved);
    Entry& other = place->second;
    if (!is_new && other.source == moved.source && other.elements != moved.elements) {
      reject(key, fmt::format("means the same as '{}', which has another value",
                              other.spelling.empty() ? renamed : other.spelling));
    }
    if (other.source < moved.source) other = moved;
    state_->entries.erase(key);
  }
}

void Settings::drop(const std::string& path) {
  state_->empty_tables.erase(path);
  for (const std::string& key : keys_at(path)) state_->entries.erase(key);
}

bool is_at(const std::string& key, const std::string& path) {
  return key.starts_with(path) && (path.empty() || key.size() == path.size() ||
                                   key[path.size()] == '.' || key[path.size()] == '[');
}

std::vector<std::string> Settings::keys_at(const std::string& path) const {
  std::vector<std::string> keys;
  for (const auto& [key, entry] : state_->entries) {
    if (is_at(key, path)) keys.push_back(key);
  }
  return keys;
}

std::vector<std::string> Settings::literals_of(const std::string& key) const {
  if (!has(key)) return {};
  std::vector<std::string> literals;
  for (const toml::node& each : state_->entries.at(key).elements)
    literals.push_back(literal_of(each));
  return literals;
}

bool Settings::has(const std::string& key) const { return state_->entries.contains(key); }

bool Settings::has_table(const std::string& path) const {
  return state_->empty_tables.contains(path) || keys_at(path).size() > (has(path) ? 1U : 0U);
}

std::vector<std::string> Settings::names_in(const std::string& table) const {
  std::vector<std::string> names;
  for (const auto& [key, entry] : state_->entries) {
    if (!key.starts_with(table + ".")) continue;
    const std::string name =
        key.substr(0, key.find('.', table.size() + 1)).substr(table.size() + 1);
    const auto plain = [](unsigned char c) { return std::isalnum(c) != 0 || c == '-' || c == '_'; };
    if (name.empty() || !std::ranges::all_of(name, plain)) {
      reject(key, "must have a name of letters, digits, '-' and '_'");
    }
    if (names.empty() || names.back() != name) names.push_back(name);
  }
  return names;
}

void Settings::read(const std::string& key, std::vector<std::string>& value) {
  const Entry* entry = state_->ask(key);
  const Scalar given = entry != nullptr ? entry->value : Scalar(value);
  if (const auto* text = std::get_if<std::string>(&given)) {
    value = {*text};
  } else if (const auto* texts = std::get_if<std::vector<std::string>>(&given)) {
    value = *texts;
  } else {
    reject(key, "must be a list of texts in quotes");
  }
  restate(key, value);
}

void Settings::restate(const std::string& key, const std::string& value) {
  state_->resolve(key, value);
}

void Settings::restate(const std::string& key, const std::vector<std::string>& value) {
  toml::array list;
  list.insert(list.end(), value.begin(), value.end());
  state_->resolve(key, list, shell_line(value));
}

std::string Settings::read_json(const std::string& table) {
  toml::table object;
  for (const std::string& key : keys_at(table)) {
    if (!key.starts_with(table + ".")) reject(key, "must be a table");
    const Entry& entry = *state_->ask(key);
    const toml::node& value = entry.is_list ? entry.elements : entry.elements.front();
    state_->resolve(key, value, literal_of(value));
    put_at(object, key.substr(table.size() + 1), value);
  }
  state_->known.push_back(table);
  std::ostringstream text;
  text << toml::json_formatter(object, toml::format_flags::quote_dates_and_times |
                                           toml::format_flags::allow_unicode_strings);
  std::string json = text.str();
  std::erase(json, '\n');
  // Record the whole table as one value, so that a comparison of two configurations notices a key
  // that was added to the table.
  return state_->values[table] = json;
}

void Settings::read(const std::string& key, bool& value) {
  if (const Entry* entry = state_->ask(key)) {
    if (!std::holds_alternative<bool>(entry->value)) reject(key, "must be true or false");
    value = std::get<bool>(entry->value);
  }
  state_->resolve(key, value);
}

void Settings::read(const std::string& key, std::string& value) {
  if (const Entry* entry = state_->ask(key)) {
    if (const auto* text = std::get_if<std::string>(&entry->value)) {
      value = *text;
    } else if (entry->as_typed) {
      value = *entry->as_typed;
    } else {
      reject(key, "must be a text in quotes");
    }
  }
  state_->resolve(key, value);
}

void Settings::read(const std::string& key, std::int64_t& value, std::int64_t least,
                    std::int64_t most) {
  if (const Entry* entry = state_->ask(key)) {
    const auto* number = std::get_if<std::int64_t>(&entry->value);
    if (number == nullptr || *number < least || *number > most) {
      reject(key, least == most ? fmt::format("must be {}", least)
                                : fmt::format("must be a whole number from {} to {}", least, most));
    }
    value = *number;
  }
  state_->resolve(key, value);
}

void Settings::read(const std::string& key, double& value, double least, double most) {
  if (const Entry* entry = state_->ask(key)) {
    std::optional<double> number;
    if (const auto* real = std::get_if<double>(&entry->value)) number = *real;
    if (const auto* whole = std::get_if<std::int64_t>(&entry->value)) {
      number = static_cast<double>(*whole);
    }
    const bool in_range = number && *number >= least && *number <= most;
    if (!in_range) reject(key, fmt::format("must be a number from {} to {}", least, most));
    value = *number;
  }
  state_->resolve(key, value);
}

std::vector<std::string> Settings::read_literals(const std::string& key) {
  const Entry* entry = state_->ask(key);
  if (entry == nullptr) return {};
  std::vector<std::string> literals = literals_of(key);
  state_->resolve(key, entry->elements, shell_line(literals));
  if (literals.size() == 1) state_->resolved.insert_or_assign(key, entry->elements.front());
  return literals;
}

std::size_t Settings::read_choice(const std::string& key, std::size_t index,
                                  const std::vector<std::string>& names) {
  std::string name = names.at(index);
  read(key, name);
  const auto found = std::ranges::find(names, name);
  if (found == names.end()) {
    reject(key, fmt::format("is '{}', but must be one of: {}", name, fmt::join(names, ", ")));
  }
  return found - names.begin();
}

void Settings::reject(const std::string& key, const std::string& problem) const {
  const auto found = state_->entries.find(key);
  if (found == state_->entries.end()) throw Error(fmt::format("'{}' {}", key, problem));
  const Entry& entry = found->second;
  throw Error(fmt::format("{}: '{}' {}", entry.origin,
                          entry.spelling.empty() ? key : entry.spelling, problem));
}

void Settings::reject_unknown_keys() const {
  for (const auto& [key, entry] : state_->entries) {
    if (std::ranges::find(state_->known, key) != state_->known.end()) continue;
    const std::string shown = (entry.spelling.empty() ? key : entry.spelling).substr(0, 200);
    throw Error(fmt::format("{}: unknown key '{}'; did you mean '{}'?", entry.origin, shown,
                            nearest(shown, state_->known)));
  }
}

const std::map<std::string, std::string>& Settings::values() const { return state_->values; }

std::string Settings::resolved(const std::function<bool(const std::string&)>& wanted) const {
  toml::table root;
  for (const auto& [name, value] : state_->resolved) {
    const std::string key(name.str());
    if (!wanted || wanted(key)) put_at(root, key, value);
  }
  std::ostringstream text;
  text << toml::toml_formatter(root, toml::format_flags::allow_unicode_strings);
  return with_short_reals(text.str());
}

}  // namespace rlrun
