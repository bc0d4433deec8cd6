#pragma once

#include <string>
#include <vector>

namespace rlrun::cli {

using Row = std::vector<std::string>;

/// In columns. The first row has their titles.
std::string as_table(const std::vector<Row>& rows);

/// To standard output, with control characters spelled out.
void print(const std::string& text);

}  // namespace rlrun::cli
