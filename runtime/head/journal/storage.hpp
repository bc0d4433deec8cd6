// Where the journal's records lie. The real one is in journal_file.hpp; a simulation passes its
// own.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace rlrun::head {

class JournalStorage {
 public:
  struct Row {
    std::uint16_t kind = 0;
    std::uint64_t id = 0;
    std::string bytes{};
  };

  virtual ~JournalStorage() = default;
  virtual std::vector<Row> read() = 0;
  /// All or none, even if the process dies. Each row takes the place of the one with its kind and
  /// id, and one without bytes only erases that.
  virtual void write(const std::vector<Row>& rows) = 0;
};

}  // namespace rlrun::head
