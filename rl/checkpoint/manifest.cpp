#include "rl/checkpoint/manifest.hpp"

#include <fmt/format.h>

#include "base/hash.hpp"
#include "base/os/files.hpp"
#include "rl/common/json.hpp"

namespace rlrun::rl {
namespace {

json::object json_of(const FileSum& sum) { return {{"bytes", sum.bytes}, {"sha256", sum.sha256}}; }

FileSum file_sum_of(const json::value& sum) {
  return {sum.at("bytes").to_number<std::size_t>(), std::string(sum.at("sha256").as_string())};
}

/// Hashes the manifest as compact JSON, so that line endings and indentation do not affect the
/// hash.
std::string checksum_of(const json::value& content) { return hex_sha256(json::serialize(content)); }

Manifest manifest_of(const json::value& content) {
  const json::value& data = content.at("data");
  Manifest manifest{
      content.at("step").as_int64(),
      content.at("updates").as_int64(),
      {data.at("next").as_int64(), json::value_to<std::set<long>>(data.at("unsettled"))},
      std::string(data.at("sha256").as_string()),
      file_sum_of(content.at("base"))};
  for (const auto& file : content.at("files").as_object()) {
    manifest.files[file.key()] = file_sum_of(file.value());
  }
  manifest.settings = json::value_to<decltype(manifest.settings)>(content.at("settings"));
  if (const auto* inputs = content.as_object().if_contains("inputs")) {
    manifest.inputs = json::value_to<Inputs>(*inputs);
  }
  manifest.is_sharded = content.as_object().contains("backend");
  return manifest;
}

}  // namespace

std::string manifest_text(const Manifest& manifest) {
  json::object files;
  for (const auto& [name, sum] : manifest.files) files[name] = json_of(sum);
  const json::object data{{"next", manifest.data.next},
                          {"unsettled", json::value_from(manifest.data.unsettled)},
                          {"sha256", manifest.prompts}};
  json::object content{{"step", manifest.step},
                       {"updates", manifest.updates},
                       {"data", data},
                       {"base", json_of(manifest.base)},
                       {"files", files},
                       {"settings", json::value_from(manifest.settings)},
                       {"inputs", json::value_from(manifest.inputs)}};
  if (manifest.is_sharded) content["backend"] = "fsdp2";
  return json::serialize(json::object{{"format", manifest.is_sharded ? kCheckpointFormat : 1},
                                      {"sha256", checksum_of(content)},
                                      {"content", content}}) +
         "\n";
}

Manifest read_manifest(const std::filesystem::path& path) {
  const std::string text = read_file(path);
  std::int64_t format = 0;
  try {
    const json::value whole = json::parse(without_mark(text));
    format = whole.at("format").as_int64();
    if (format <= kCheckpointFormat) {
      if (whole.at("sha256").as_string() != checksum_of(whole.at("content"))) {
        throw Damaged(fmt::format("{} does not match its own checksum", path.string()));
      }
      return manifest_of(whole.at("content"));
    }
  } catch (const Damaged&) {
    throw;
  } catch (const std::exception&) {
    throw Damaged(fmt::format("{} is not the JSON of a manifest", path.string()));
  }
  throw Error(fmt::format("{} has format {}, and this rlrun reads up to {}; use a later release",
                          path.string(), format, kCheckpointFormat));
}

}  // namespace rlrun::rl
