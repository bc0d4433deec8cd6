#include "runtime/discovery/record.hpp"

#include <rlrun/errors.hpp>

#include <boost/json.hpp>
#include <fmt/format.h>

#include <algorithm>

#include "base/os/environment.hpp"
#include "base/os/files.hpp"

namespace rlrun::discovery {
namespace {

namespace json = boost::json;

constexpr int kFormat = 1;
constexpr std::size_t kMaxNameLength = 100;

std::filesystem::path records_folder() { return home_folder() / "clusters"; }

Record parse(const std::string& content) {
  const json::value root = json::parse(content);
  if (root.at("format").to_number<int>() > kFormat) throw Error("a later rlrun wrote it");
  const auto text = [](const json::value& in, const char* key) {
    return std::string(in.at(key).as_string());
  };
  const json::value& head = root.at("head");
  return {.name = text(root, "name"),
          .id = ClusterId{std::stoull(text(root, "id"), nullptr, 16)},
          .head = {text(head, "machine"), text(head, "socket"), text(head, "host"),
                   head.at("port").to_number<std::uint16_t>()},
          .hostname = text(root, "hostname"),
          .job = text(root, "job"),
          .launch = text(root, "launch")};
}

}  // namespace

bool is_cluster_name(const std::string& name) {
  const auto plain = [](unsigned char c) {
    return c < 128 && (std::isalnum(c) != 0 || c == '.' || c == '_' || c == '-');
  };
  return !name.empty() && name.size() <= kMaxNameLength && std::ranges::all_of(name, plain);
}

std::filesystem::path record_path(const std::string& name) {
  return records_folder() / (name + ".json");
}

bool create_record(const Record& record) {
  const json::object head{{"machine", record.head.machine},
                          {"socket", record.head.socket},
                          {"host", record.head.host},
                          {"port", record.head.port}};
  const json::object root{{"format", kFormat},
                          {"name", record.name},
                          {"id", fmt::format("{:016x}", raw(record.id))},
                          {"head", head},
                          {"hostname", record.hostname},
                          {"job", record.job},
                          {"launch", record.launch}};
  make_folders(records_folder());
  return create_private_file(record_path(record.name), json::serialize(root) + "\n");
}

std::optional<Record> read_record(const std::string& name) {
  std::error_code error;
  // Opening the folder makes an NFS client forget a cached "no such file" for the record.
  const std::filesystem::directory_iterator refresh(records_folder(), error);
  const std::filesystem::path path = record_path(name);
  if (!is_cluster_name(name) || !std::filesystem::exists(path, error)) return std::nullopt;
  try {
    return parse(read_file(path));
  } catch (const std::exception& problem) {
    // The discovery record was removed while we read it, so the cluster it described has just
    // ended.
    if (!std::filesystem::exists(path, error)) return std::nullopt;
    throw Error(fmt::format("{} is not a cluster record that this rlrun can read: {}",
                            path.string(), problem.what()));
  }
}

std::vector<Record> read_records() {
  std::vector<Record> records;
  std::error_code absent;
  for (const auto& file : std::filesystem::directory_iterator(records_folder(), absent)) {
    try {
      if (file.path().extension() == ".json") records.push_back(parse(read_file(file.path())));
    } catch (const std::exception&) {
      // Skip an unreadable record. Its error is reported only when that cluster is looked up by
      // name.
      continue;
    }
  }
  std::ranges::sort(records, {}, &Record::name);
  return records;
}

void remove_record(const Record& record) {
  const auto current = read_record(record.name);
  std::error_code ignored;
  if (current && current->id == record.id) {
    std::filesystem::remove(record_path(record.name), ignored);
  }
}

}  // namespace rlrun::discovery
