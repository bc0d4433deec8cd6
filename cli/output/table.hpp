#pragma once

#include <string>
#include <vector>

namespace rlrun::cli {

using Row = std::vector<std::string>;

/// In columns. The first row has their titles.
std::string as_table(const std::vector<Row>& rows);

}  // namespace rlrun::cli
