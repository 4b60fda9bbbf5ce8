#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "ocrmem/selection.h"
#include "ocrmem/store.h"

// A standing rule is a sentence of the user's that holds beyond its session, such as "Always use
// pnpm". It is pinned, or recognised in a person's own English words, and a later one may replace
// it.
namespace ocrmem {

struct Rule {
  enum class Origin { kRecognised, kPinned, kPinnedByModel };

  std::string id{};  // The same for the same words.
  Origin origin = Origin::kRecognised;
  Hit quote{};  // The stored bytes, with their step and time.
};

// Oldest first.
OCRMEM_API std::vector<Rule> standing_rules(const Store& store, const std::string& scope);

OCRMEM_API Rule pin_rule(Store& store, const std::string& scope, std::string_view text,
                         Rule::Origin origin = Rule::Origin::kPinned);

// By a rule's id, or by its step's. Returns how many were dropped, and none is kNotFound. The words
// stay in the history, and are a rule again if they are said again.
OCRMEM_API std::size_t drop_rule(Store& store, const std::string& scope, std::string_view id);

// For a step that a model wrote, whatever role it gave it: keeps it from being taken for a rule.
OCRMEM_API void mark_as_models(Step& step);

}  // namespace ocrmem
