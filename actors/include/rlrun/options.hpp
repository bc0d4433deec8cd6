// Users write designated initializers, so the order of fields is API: new ones go last, and each
// has an initializer.
#pragma once

#include <rlrun/resources.hpp>
#include <rlrun/supervisor.hpp>

#include <optional>
#include <string>
#include <utility>

namespace rlrun {
namespace detail {

/// With braces as a field's default instead, GCC 12 warns wrongly wherever the field is left out.
inline Resources cpus(double count) { return {.cpus = count}; }

}  // namespace detail

/// Anywhere, on one node, or on any node that has all of some labels.
class Where {
 public:
  Where() = default;
  Where(const Node& node) : node_(node.id) {  // NOLINT(google-explicit-constructor)
    if (node.id == 0) labels_ = {{"hostname", node.hostname}};
  }
  Where(Labels labels) : labels_(std::move(labels)) {}  // NOLINT(google-explicit-constructor)

  [[nodiscard]] std::uint64_t node() const { return node_; }
  [[nodiscard]] const Labels& labels() const { return labels_; }

 private:
  std::uint64_t node_ = 0;
  Labels labels_;
};

struct Options {
  std::string name{};  ///< Unique in the cluster. Members of a group get NAME/0, NAME/1 and so on.
  Resources resources = detail::cpus(0);
  Where on{};
  std::optional<Supervisor> supervisor{};
  bool retry = false;  ///< Send unanswered calls again after a restart.
};

struct TaskOptions {
  std::string name{};
  Resources resources = detail::cpus(1);
  Where on{};
  int retries = 3;  ///< After the death of its worker; never after an exception.
};

}  // namespace rlrun
