#include "rl/tracking/tensorboard.hpp"

#include <boost/crc.hpp>
#include <boost/json.hpp>
#include <fmt/format.h>

#include <bit>
#include <chrono>
#include <cmath>
#include <istream>

#include "base/os/files.hpp"

namespace rlrun::rl {
namespace {

// An event file is a sequence of TFRecords, each with a Protocol Buffers message. The field numbers
// below are those of event.proto and summary.proto.
constexpr const char* kEventsPrefix = "events.out.tfevents.";
enum Field : std::uint8_t {
  kWallTime = 1,
  kStep = 2,
  kFileVersion = 3,
  kSummary = 5,
  kSessionLog = 7
};
enum WireType : std::uint8_t { kVarint = 0, kFixed64 = 1, kLengthFirst = 2, kFixed32 = 5 };

template <class Number>
std::string little_endian(Number number) {
  static_assert(std::endian::native == std::endian::little);
  return {reinterpret_cast<const char*>(&number), sizeof number};
}

std::string varint(std::uint64_t number) {
  std::string bytes;
  for (; number >= 0x80; number >>= 7U) bytes += static_cast<char>(number | 0x80U);
  return bytes + static_cast<char>(number);
}

std::string field(unsigned number, WireType type, const std::string& bytes) {
  return varint(number << 3U | type) + (type == kLengthFirst ? varint(bytes.size()) : "") + bytes;
}

std::string with_checksum(const std::string& bytes) {
  boost::crc_optimal<32, 0x1EDC6F41, 0xFFFFFFFF, 0xFFFFFFFF, true, true> crc32c;
  crc32c.process_bytes(bytes.data(), bytes.size());
  const std::uint32_t sum = crc32c.checksum();
  return bytes + little_endian<std::uint32_t>(std::rotr(sum, 15) + 0xA282EAD8);
}

std::string event_record(double time, std::int64_t step, const std::string& content) {
  const std::string event = field(kWallTime, kFixed64, little_endian(time)) +
                            field(kStep, kVarint, varint(step)) + content;
  return with_checksum(little_endian<std::uint64_t>(event.size())) + with_checksum(event);
}

/// Returns the TFRecord for a line of metrics.jsonl, or "" if the line has no step.
std::string record_of(const std::string& line) {
  boost::json::error_code error;
  const boost::json::value row = boost::json::parse(line, error);
  const auto* step = row.is_object() ? row.get_object().if_contains("step") : nullptr;
  if (step == nullptr || !step->is_int64()) return "";
  double time = 0;
  std::string summary;
  for (const auto& [name, value] : row.get_object()) {
    const double number = value.is_number() ? value.to_number<double>() : std::nan("");
    if (name == "timestamp") time = number;
    if (name == "timestamp" || name == "step") continue;
    summary += field(1, kLengthFirst,
                     field(1, kLengthFirst, std::string(name)) +
                         field(2, kFixed32, little_endian(static_cast<float>(number))));
  }
  return event_record(time, step->get_int64(), field(kSummary, kLengthFirst, summary));
}

}  // namespace

EventFile::EventFile(const std::filesystem::path& folder, std::istream& lines) {
  const auto now = std::chrono::system_clock::now().time_since_epoch();
  const double time = std::chrono::duration<double>(now).count();
  make_folders(folder);
  for (const std::filesystem::path& earlier : std::filesystem::directory_iterator(folder)) {
    if (earlier.filename().string().starts_with(kEventsPrefix) && earlier.extension() == ".rlrun")
      remove(earlier);
  }
  // TensorBoard reads event files in name order, so the timestamp makes the newest one come last.
  path_ = folder / fmt::format("{}{:.6f}.rlrun", kEventsPrefix, time);
  file_ = open_to_append(path_);
  // A SessionLog START event at step 0 makes a running TensorBoard discard what it has read.
  std::string records =
      event_record(time, 0, field(kFileVersion, kLengthFirst, "brain.Event:2")) +
      event_record(time, 0, field(kSessionLog, kLengthFirst, field(1, kVarint, varint(1))));
  for (std::string line; std::getline(lines, line);) records += record_of(line);
  write_all(file_.get(), records, "cannot write " + path_.string());
}

void EventFile::add(const std::string& line) const {
  write_all(file_.get(), record_of(line), "cannot write " + path_.string());
}

}  // namespace rlrun::rl
