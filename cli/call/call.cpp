#include "cli/call/call.hpp"

#include <rlrun/rlrun.hpp>

#include "actors/core/method_table.hpp"
#include "actors/core/process.hpp"
#include "base/text.hpp"
#include "cli/call/arguments.hpp"
#include "cli/call/result.hpp"
#include "cli/output/print.hpp"

namespace rlrun::cli {
namespace {

/// A guard that joins the cluster as a client-only driver, and leaves it when destroyed.
class Visitor {
 public:
  explicit Visitor(const Cluster& cluster)
      : process_(detail::Process::open(cluster.contact(), detail::Process::Purpose::client_only)) {}
  Visitor(const Visitor&) = delete;
  ~Visitor() { process_.close(); }

 private:
  detail::Process& process_;
};

/// One actor that `rlrun call` targets, with the method, arguments and result of the call to it.
struct Callee {
  detail::ActorHandle handle;
  wire::Kept<wire::Methods> methods;
  wire::Methods::Method::Reader method{};
  Writer arguments{};
  detail::FuturePtr result{};

  [[nodiscard]] TypeSchema type_schema() const { return {*methods, method.getTypeSchema()}; }

  [[nodiscard]] std::string list_methods() const {
    std::string text;
    for (const auto one : methods->getMethods()) text += signature_of(*methods, one) + "\n";
    return text;
  }

  void prepare(const std::string& name, const std::vector<std::string>& words) {
    std::vector<std::string> names;
    for (const auto one : methods->getMethods()) {
      if (names.emplace_back(wire::read(one.getName())) == name) method = one;
    }
    if (!method.hasName()) {
      throw Error(fmt::format("{} has no method '{}'; it has: {}", handle.name, name,
                              fmt::join(names, ", ")));
    }
    if (is_python()) return arguments.write(words);
    try {
      arguments = encode_arguments(type_schema(), words);
    } catch (const Error& error) {
      throw Error(fmt::format("cannot call {} on {}: {}\n  {}", name, handle.name, error.what(),
                              signature_of(*methods, method)));
    }
  }

  [[nodiscard]] caller::Method::Kind kind() const { return caller::Method::Kind{method.getKind()}; }
  [[nodiscard]] bool streams() const { return kind() == caller::Method::Kind::generator; }
  /// Returns whether the actor is written in Python, and so converts to and from JSON itself.
  [[nodiscard]] bool is_python() const {
    return method.getEncoding() != wire::Methods::Encoding::TYPED;
  }

  void start() {
    result = detail::call(handle,
                          is_python() ? detail::untyped_method(wire::read(method.getName()), kind(),
                                                               wire::Methods::Encoding::WORDS)
                                      : detail::described_method(method, type_schema().describe()),
                          std::move(arguments));
  }

  /// Decodes the method's result, or one item of its stream.
  [[nodiscard]] json::value decode(Reader from) const {
    if (is_python()) {
      return json::parse(from.read_all<std::string>(), {}, {.max_depth = wire::kMaxNesting});
    }
    return decode_result(streams() ? type_schema()[0][0] : type_schema()[0], std::move(from));
  }

  /// Passes the remote method's result to the callback `take`. If the method returns a stream,
  /// passes each item as it arrives.
  void finish(TimePoint deadline, const std::function<void(json::value)>& take) const {
    try {
      if (!streams()) return take(decode(detail::open(result, deadline)));
      for (;;) {
        const detail::FuturePtr item = detail::next_item(result);
        Reader from = detail::open(item, deadline);
        if (!from.read<bool>()) return;
        take(decode(from));
        if (steady_now() >= deadline)
          throw Timeout("timed out reading " + handle.name + "'s stream");
      }
    } catch (const Timeout&) {
      detail::cancel(result);
      throw;
    }
  }
};

}  // namespace

wire::Kept<wire::Methods> methods_of(const Cluster& cluster, wire::ActorState::Reader actor) {
  try {
    return wire::keep(cluster
                          .ask({wire::read(actor.getAddress()), link::Target::inspector,
                                [&](auto to) { to.setGetMethods(client_of(actor)); }})
                          ->getMethods());
  } catch (const Error& error) {
    throw Error(
        fmt::format("cannot ask {} for its methods: {}", actor.getName().cStr(), error.what()));
  }
}

void call_actors(const Wanted& wanted, const std::vector<std::string>& words, Duration limit) {
  const TimePoint deadline = deadline_after(limit);
  Cluster cluster(wanted);
  std::vector<Callee> callees;
  for (const auto& chosen : cluster.select(words.at(0))) {
    const std::string name = wire::read(chosen->getName());
    const auto actor = cluster.await_alive(name, deadline);
    const auto methods = methods_of(cluster, *actor);
    if (methods->getMethods().size() == 0) {
      throw Error(name + (actor->getIsService() ? " is a service; `rlrun resolve` gives its address"
                                                : " has no method that can be called"));
    }
    callees.push_back({{actor->getId(), name}, methods});
    if (words.size() == 1) return print(callees.front().list_methods());
  }

  const Visitor visitor(cluster);
  // Encode the arguments for every actor before calling any, so that no actor is called unless the
  // arguments are valid for all.
  for (Callee& callee : callees) callee.prepare(words[1], {words.begin() + 2, words.end()});
  for (Callee& callee : callees) callee.start();
  if (callees.front().handle.name == words[0]) {
    return callees.front().finish(deadline, [](const json::value& one) { print(json_line(one)); });
  }
  json::object results;
  for (const Callee& callee : callees) {
    json::array all;
    callee.finish(deadline, [&](json::value one) { all.push_back(std::move(one)); });
    results[callee.handle.name] = callee.streams() ? json::value(all) : all.at(0);
  }
  print(json_line(results));
}

}  // namespace rlrun::cli
