#include "cli/inspect/log_query.hpp"

namespace rlrun::cli {

logs::Part read_log(const Cluster& cluster, const logs::Query& query) {
  const Question question{cluster.contact().head, link::Target::log_service,
                          [&](wire::Builder message) {
                            auto to = message.initReadLog();
                            wire::write(to.initPatterns(query.patterns.size()), query.patterns);
                            to.setFrom(query.from);
                            to.setLast(query.last ? static_cast<std::int64_t>(*query.last) : -1);
                          }};
  auto answer = cluster.ask_each({question}, Cluster::kAnswerLimit).front();
  // Retry once: the head may have died before it answered, and been restarted since.
  if (answer->isFailure()) answer = cluster.ask(question);
  const auto part = answer->getLogPart();
  return {std::string(wire::view(part.getLines())), part.getNext(), part.getMore()};
}

}  // namespace rlrun::cli
