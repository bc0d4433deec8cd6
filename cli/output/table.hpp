#pragma once

#include <string>
#include <vector>

namespace rlrun::cli {

using Row = std::vector<std::string>;

/// Formats `rows` in aligned columns. The first row holds the column titles.
std::string as_table(const std::vector<Row>& rows);

}  // namespace rlrun::cli
