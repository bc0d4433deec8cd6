#include "cli/dashboard/dashboard.hpp"

#include <rlrun/errors.hpp>

#include <boost/algorithm/string/replace.hpp>
#include <fmt/format.h>
#include <openssl/crypto.h>

#include "base/hash.hpp"
#include "base/http/server.hpp"
#include "base/os/environment.hpp"
#include "base/text.hpp"
#include "cli/dashboard/data_source.hpp"
#include "cli/dashboard/metrics.hpp"
#include "cli/dashboard/samples.hpp"
#include "cli/output/assets.hpp"
#include "cli/output/print.hpp"

namespace rlrun::cli {
namespace {

constexpr const char* kTokenVariable = "RLRUN_DASHBOARD_TOKEN";
constexpr std::size_t kLeastTokenLength = 16;
constexpr const char* kJsonType = "application/json";
constexpr const char* kTextType = "text/plain; charset=utf-8";

std::string random_word() {
  return fmt::format("{:016x}{:016x}", random_number(), random_number());
}

/// Returns the dashboard's access token. The cluster's own token is not used, because anyone who
/// saw it in a browser's history could run programs on the cluster.
std::string page_token() {
  const auto chosen = variable(kTokenVariable);
  if (!chosen) return random_word();
  const auto is_plain = [](unsigned char c) {
    return c < 128 && (std::isalnum(c) != 0 || c == '-' || c == '_');
  };
  if (chosen->size() < kLeastTokenLength || !std::ranges::all_of(*chosen, is_plain)) {
    throw Error(fmt::format("{} must be at least {} letters, digits, '-' and '_'", kTokenVariable,
                            kLeastTokenLength));
  }
  return *chosen;
}

/// Returns whether the request has the token, as a bearer token or in its query. A cookie is not
/// used, since a browser would send it to every other port of the host.
bool has_token(const http::Incoming& request, const std::string& token) {
  const auto is = [](const std::string& given, const std::string& secret) {
    const std::string digest = sha256(given);
    return CRYPTO_memcmp(digest.data(), sha256(secret).data(), digest.size()) == 0;
  };
  return is(request.bearer, token) || is(request.query, "token=" + token);
}

http::Reply page() {
  const std::string nonce = random_word();
  std::string html = boost::replace_all_copy(std::string(rlrun_page), "@NONCE@", nonce);
  boost::replace_first(html, "@SCRIPT@", std::string(rlrun_page_script));
  boost::replace_first(html, "@STYLE@", std::string(rlrun_page_style));
  const std::string policy = fmt::format(
      "default-src 'none'; script-src 'nonce-{0}'; style-src 'nonce-{0}'; connect-src 'self'; "
      "img-src data:; base-uri 'none'; frame-ancestors 'none'",
      nonce);
  return {"text/html; charset=utf-8", html, 200, {{"Content-Security-Policy", policy}}};
}

json::object object_in(const std::string& body) {
  return body.empty() ? json::object() : json::parse(body).as_object();
}

json::object log_for(DataSource& data_source, const std::string& body) {
  const json::object asked = object_in(body);
  const json::value* from = asked.if_contains("from");
  return data_source.log(asked.contains("actor") ? std::string(asked.at("actor").as_string()) : "",
                         from != nullptr && from->is_number()
                             ? std::optional(from->to_number<std::uint64_t>())
                             : std::nullopt);
}

http::Reply route(DataSource& data_source, const http::Incoming& request) {
  if (request.path == "/") return page();
  if (request.path == "/state") return {kJsonType, json_line(data_source.state())};
  if (request.path == "/logs") return {kJsonType, json_line(log_for(data_source, request.body))};
  if (request.path == "/samples")
    return {kJsonType, json_line(samples_for(data_source.folder(), object_in(request.body)))};
  if (request.path == "/timeline") return {kJsonType, data_source.timeline()};
  if (request.path == "/metrics") {
    return {"text/plain; version=0.0.4; charset=utf-8", metrics_of(data_source.state())};
  }
  return {kTextType, "there is /, /state, /logs, /samples, /timeline and /metrics\n", 404};
}

}  // namespace

void serve_dashboard(const Wanted& wanted, const DashboardRequest& request) {
  const std::string token = page_token();
  const auto data_source =
      request.folder.empty() ? std::make_unique<DataSource>(wanted)
                             : std::make_unique<DataSource>(std::filesystem::path(request.folder));
  const auto listener = link::listen_on("127.0.0.1", request.port);
  if (!listener) throw Error(fmt::format("port {} is taken; choose another --port", request.port));
  print(
      fmt::format("The dashboard is at\n  http://127.0.0.1:{0}/?token={1}\nFrom another machine, "
                  "first run\n  ssh -N -L "
                  "{0}:127.0.0.1:{0} {2}\nCtrl-C ends it.\n",
                  link::port_of(*listener),
                  variable(kTokenVariable) ? fmt::format("${}", kTokenVariable) : token,
                  shell_word(user_name()) + "@" + shell_word(host_name())));

  http::serve(*listener, [&](const http::Incoming& incoming) {
    if (!has_token(incoming, token)) {
      return http::Reply{kTextType,
                         "open the whole address that `rlrun dashboard` has printed\n",
                         401,
                         {{"WWW-Authenticate", "Bearer"}}};
    }
    http::Reply reply = route(*data_source, incoming);
    reply.headers.insert({{"Cache-Control", "no-store"},
                          {"Referrer-Policy", "no-referrer"},
                          {"X-Content-Type-Options", "nosniff"}});
    return reply;
  });
}

}  // namespace rlrun::cli
