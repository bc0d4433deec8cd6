#include "runtime/discovery/attachment.hpp"

#include <fmt/format.h>

#include "base/text.hpp"

namespace rlrun::discovery {

void Attachment::show_to(Environment& environment) const {
  environment[kVariable] =
      fmt::format("{},{},{},{},{}", id, files.machine, files.socket, files.host, files.port);
}

Attachment Attachment::of_this_process() {
  const std::vector<std::string> fields = split(variable(kVariable).value_or(""), ',');
  if (fields.size() < 5) return {};
  return {parse_number<std::uint64_t>(fields[0]).value_or(0),
          {fields[1], fields[2], fields[3], parse_number<std::uint16_t>(fields[4]).value_or(0)}};
}

}  // namespace rlrun::discovery
