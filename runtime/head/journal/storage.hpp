// The interface to the journal's backing store. The real one is `SqliteStorage`; a simulation
// passes its own.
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
  /// Writes `rows` atomically, even if the process dies. Each row replaces the one with the same
  /// kind and id; a row with empty `bytes` deletes it.
  virtual void write(const std::vector<Row>& rows) = 0;
};

}  // namespace rlrun::head
