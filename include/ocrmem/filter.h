#pragma once

#include <initializer_list>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "ocrmem/step.h"

namespace ocrmem {

// The names that are allowed. By default all are, and an empty list allows none.
class Allowed {
 public:
  Allowed() = default;
  Allowed(std::initializer_list<std::string> names) : names_(names) {}
  Allowed(std::vector<std::string> names) : names_(std::move(names)) {}

  void push_back(std::string name) {
    (names_ ? *names_ : names_.emplace()).push_back(std::move(name));
  }
  // Nothing if all are allowed.
  const std::optional<std::vector<std::string>>& names() const { return names_; }

 private:
  std::optional<std::vector<std::string>> names_;
};

// Which of a scope's steps a recall or a list may read. What it excludes is never drawn.
struct Filter {
  std::optional<std::string> episode{};
  std::optional<std::string> before{};  // A step's id; exclusive, in stored order.
  // Both inclusive. Either one excludes the steps that have no time.
  std::optional<Time> since{};
  std::optional<Time> until{};
  Allowed roles{};
  Allowed tools{};                       // A result that names no tool has that of its call.
  std::optional<std::string> outcome{};  // Only episodes that ended so.
  std::vector<std::string> exclude_roles{};
  std::vector<std::string> exclude_ids{};
  std::vector<std::string> exclude_episodes{};
  std::optional<bool> failed{};  // Only the steps that are errors, or only those that are not.
  // Conditions on metadata, such as customer=acme or order.total=41, which must all hold. A list
  // holds if any of its items does.
  std::vector<std::string> where{};
  Allowed only_ids{};
};

}  // namespace ocrmem
