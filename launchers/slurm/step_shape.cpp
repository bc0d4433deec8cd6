#include "launchers/slurm/step_shape.hpp"

#include <rlrun/errors.hpp>

#include <fmt/format.h>

#include <algorithm>

#include "base/text.hpp"

namespace rlrun::slurm {
namespace {

using Options = std::vector<std::string>;
using Fields = std::map<std::string, std::string>;

Fields fields_of(const std::string& line) {
  Fields fields;
  for (const std::string& word : split(line, ' ')) {
    const std::size_t sign = word.find('=');
    if (sign != std::string::npos) fields.emplace(word.substr(0, sign), word.substr(sign + 1));
  }
  return fields;
}

/// In such as "gpu:a100:2,gpu:h100:8,nic:1".
std::size_t gpus_in(const std::string& resources) {
  std::size_t count = 0;
  for (const std::string& each : split(resources, ',')) {
    if (each.starts_with("gpu:"))
      count += parse_number<std::size_t>(each.substr(each.rfind(':') + 1)).value_or(0);
  }
  return count;
}

Options shape_of(Fields fields) {
  const std::string& nodes = fields["NumNodes"];
  Options options{"--nodes=" + nodes, "--ntasks=" + nodes, "--ntasks-per-node=1"};
  // A step gets none of the GPUs that come with --exclusive, and of those by the task only its own.
  const bool inherits = std::ranges::any_of(
      Options{"TresPerJob", "TresPerNode", "TresPerSocket"},
      [&](const auto& key) { return fields[key].find("gpu") != std::string::npos; });
  const std::size_t gpus = gpus_in(fields["JOB_GRES"]);
  if (gpus > 0 && !inherits) options.push_back(fmt::format("--gpus={}", gpus));
  if (fields.contains("HetJobOffset")) options.push_back("--het-group=" + fields["HetJobOffset"]);
  return options;
}

}  // namespace

std::vector<Options> step_shapes(const std::string& details) {
  std::map<std::size_t, Options> by_offset;
  for (const std::string& line : split(details, '\n')) {
    const Fields fields = fields_of(line);
    if (!fields.contains("NumNodes")) continue;
    const std::string offset = fields.contains("HetJobOffset") ? fields.at("HetJobOffset") : "";
    by_offset[parse_number<std::size_t>(offset).value_or(0)] = shape_of(fields);
  }
  if (by_offset.empty()) throw Error("scontrol does not say how many nodes the job has");
  std::vector<Options> shapes;
  shapes.reserve(by_offset.size());
  for (const auto& [offset, shape] : by_offset) shapes.push_back(shape);
  return shapes;
}

}  // namespace rlrun::slurm
