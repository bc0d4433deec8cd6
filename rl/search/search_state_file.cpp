#include "rl/search/search_state_file.hpp"

#include <fmt/format.h>

#include "rl/common/json.hpp"

namespace rlrun::rl {
namespace {

constexpr int kSearchStateFormat = 1;

SearchState search_state_in(const json::object& file) {
  SearchState search_state{json::value_to<std::string>(file.at("metric")), file.at("goal") == "max",
                           json::value_to<std::vector<long>>(file.at("rungs")),
                           file.at("divisor").as_int64(),
                           json::value_to<std::vector<Choice>>(file.at("trials"))};
  for (const json::value& each : file.at("results").as_array()) {
    const json::value& value = each.at("value");
    search_state.results.push_back(
        {each.at("trial").as_int64(), each.at("step").as_int64(),
         value.is_null() ? std::nullopt : std::optional(value.to_number<double>()),
         each.at("is_last").as_bool(), each.at("goes_on").as_bool()});
  }
  return search_state;
}

}  // namespace

void write_search_state(const std::filesystem::path& path, const SearchState& search_state) {
  json::array results;
  for (const Result& each : search_state.results) {
    results.push_back(json::object{{"trial", each.trial},
                                   {"step", each.step},
                                   {"value", each.value ? json::value(*each.value) : json::value()},
                                   {"is_last", each.is_last},
                                   {"goes_on", each.goes_on}});
  }
  const json::object file{{"format", kSearchStateFormat},
                          {"metric", search_state.metric},
                          {"goal", search_state.maximize ? "max" : "min"},
                          {"rungs", json::value_from(search_state.rungs)},
                          {"divisor", search_state.divisor},
                          {"trials", json::value_from(search_state.trials)},
                          {"results", results}};
  replace_file(path, json::serialize(file) + "\n");
}

SearchState read_search_state(const std::filesystem::path& path) {
  const json::object file = read_json_object(path);
  try {
    if (file.at("format").as_int64() <= kSearchStateFormat) return search_state_in(file);
  } catch (const std::exception&) {
    throw Error(
        fmt::format("{} is damaged; put it back, or use another output_dir", path.string()));
  }
  throw Error(fmt::format("{} was written by a later release of rlrun", path.string()));
}

}  // namespace rlrun::rl
