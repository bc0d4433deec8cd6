#include "rl/config/secrets.hpp"

#include <rlrun/errors.hpp>
#include <rlrun/session.hpp>

#include <boost/algorithm/string/replace.hpp>
#include <fmt/format.h>

#include <regex>

#include "base/hash.hpp"
#include "base/ids.hpp"
#include "base/log.hpp"
#include "base/os/environment.hpp"
#include "base/os/files.hpp"
#include "base/text.hpp"

namespace rlrun::rl {
namespace {

constexpr std::size_t kSecretNameLength = 16;

/// Returns the parts of `text` that look like secrets, longest first, since one may contain
/// another.
std::vector<std::string> secrets_in(const std::string& text) {
  // The bounded repetitions prevent a stack overflow: std::regex recurses for each character.
  static const std::string value = R"(['"]?([^-\s'"$`;&|()<>\\][^\s'"$`;&|()<>\\]{3,4096}))";
  static const std::array patterns{
      std::regex(
          R"([?&][\w.-]{0,64}(?:key|token|secret|sig|auth|pass|pwd|code|cred)[\w.-]{0,64}=)" +
              value,
          std::regex::icase),
      std::regex(R"([?&](?:[\w.-]{1,64}=)?([\w%.~+=-]{16,4096}))"),
      std::regex(
          R"(://[^\s/?]{1,256}/(?:[^\s?]{0,256}/)?((?=[\w-]{0,256}\d)[\w-]{24,256})(?![\w.-]))"),
      std::regex(R"(://(?:[^\s/:@]{0,256}:)?([^\s/:@$]{4,4096})@)"),
      std::regex(
          R"(--(?:[\w-]{0,64}(?:api|access|auth|secret|admin|hf|hub)[-_]?)?(?:key|token|secret|password)[= ])" +
          value),
      std::regex(R"((?:KEY|TOKEN|SECRET|PASSWORD)=)" + value),
      std::regex("Bearer " + value)};
  std::vector<std::string> found;
  for (const std::regex& pattern : patterns) {
    for (std::sregex_iterator match(text.begin(), text.end(), pattern), end; match != end;
         ++match) {
      found.push_back((*match)[1]);
    }
  }
  std::ranges::stable_sort(found, std::greater{}, &std::string::size);
  return found;
}

std::filesystem::path secrets_folder() { return home_folder() / "secrets"; }

/// Stores a secret and returns its file. The name is a salted hash, so that it does not help to
/// guess the secret.
std::filesystem::path store_secret(const std::string& secret) {
  const std::filesystem::path folder = secrets_folder();
  const auto create = [](const std::filesystem::path& file, const std::string& content) {
    if (!exists(file)) create_private_file(file, content);
  };
  make_folders(folder);
  create(folder / "salt", fmt::format("{:016x}{:016x}", random_number(), random_number()));
  std::filesystem::path file =
      folder / hex_sha256(read_file(folder / "salt") + secret).substr(0, kSecretNameLength);
  create(file, secret);
  return file;
}

std::string revealed(const Settings& settings, const std::string& key, std::string text) {
  static const std::regex reference(R"(\$\{secret:([0-9a-f]{16})\})");
  const std::string given = text;
  for (std::sregex_iterator match(given.begin(), given.end(), reference), end; match != end;
       ++match) {
    const std::filesystem::path file = secrets_folder() / (*match)[1].str();
    if (!exists(file)) {
      settings.reject(
          key, fmt::format("stands for a secret that is not in {}; put the secret in place of {}",
                           secrets_folder().string(), match->str()));
    }
    boost::replace_all(text, match->str(), read_file(file));
  }
  return text;
}

/// Returns `words` with each secret replaced by `${secret:NAME}`. `context` is the text that is
/// scanned for secrets, and must contain all of `words`.
std::vector<std::string> concealed(std::vector<std::string> words, const std::string& context) {
  for (const std::string& secret : secrets_in(context)) {
    keep_out_of_logs(secret);
    const std::string reference =
        fmt::format("${{secret:{}}}", store_secret(secret).filename().string());
    for (std::string& word : words) boost::replace_all(word, secret, reference);
  }
  return words;
}

/// Returns whether a single-quoted string is still open at the end of this shell code.
bool ends_in_single_quotes(std::string_view code) {
  char open = 0;
  for (std::size_t at = 0; at < code.size(); ++at) {
    const char each = code[at];
    if (each == '\\' && open != '\'') ++at;
    if (each == '#' && open == 0 && (at == 0 || std::isspace(code[at - 1]) != 0)) {
      at = std::min(code.find('\n', at), code.size());
    }
    if ((each == '\'' || each == '"') && (open == 0 || open == each))
      open = open == 0 ? each : '\0';
  }
  return open == '\'';
}

}  // namespace

void keep_out_of_logs(const std::string& secret) {
  redact(secret);
  add_secret(secret);
}

void read_with_secrets(Settings& settings, const std::string& key,
                       std::vector<std::string>& words) {
  settings.read(key, words);
  if (words.empty()) return;
  for (std::string& word : words) word = revealed(settings, key, word);
  settings.restate(key, concealed(words, fmt::format("{}", fmt::join(words, " "))));
}

void read_url_with_secrets(Settings& settings, const std::string& key, std::string& url) {
  settings.read(key, url);
  url = revealed(settings, key, url);
  settings.restate(key, concealed({url}, url.starts_with('/') ? "http://HOST" + url : url).front());
}

std::string read_json_without_secrets(Settings& settings, const std::string& table) {
  static const std::regex name(
      R"(((api|access|auth|secret|hf|hub)[-_]?(key|token)|secret|password|authorization)$)",
      std::regex::icase);
  for (const std::string& key : settings.keys_at(table)) {
    if (std::regex_search(key, name))
      settings.reject(key, "is a secret, which the run would record; pass it in a variable");
  }
  return settings.read_json(table);
}

std::string without_literal_secrets(const std::string& script) {
  std::string code = script;
  if (code.empty()) return code;
  for (const std::string& secret : secrets_in(script)) {
    const std::string reading = fmt::format("$(cat {})", shell_word(store_secret(secret).string()));
    for (std::size_t at = 0; (at = code.find(secret, at)) != std::string::npos;) {
      const std::string text = ends_in_single_quotes(std::string_view(code).substr(0, at))
                                   ? fmt::format("'\"{}\"'", reading)
                                   : reading;
      code.replace(at, secret.size(), text);
      at += text.size();
    }
  }
  return code;
}

}  // namespace rlrun::rl
