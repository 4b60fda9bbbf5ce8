#pragma once

#include <set>
#include <span>
#include <string>
#include <vector>

#include "ocrmem/guide.h"
#include "ocrmem/rules.h"
#include "store/storage.h"

namespace ocrmem {

// The steps whole, without those that are damaged.
std::vector<StoredStep> sound_steps(Reader& reader, StepQuery query);

// `part` is a view into the step's text.
Hit quotation(const StoredStep& stored, std::string_view part);

// At most that many bytes of a text's start or end, cut at the most natural place.
std::string_view opening_of(std::string_view text, std::size_t bytes);
std::string_view ending_of(std::string_view text, std::size_t bytes);

bool overlap(const Hit& a, const Hit& b);
bool covers(const Hit& whole, const Hit& part);

// An advice in the making, which always fits its budget.
class Quotations {
 public:
  Quotations(int budget_tokens, TokenCounter count_tokens)
      : budget_tokens_(budget_tokens), count_tokens_(std::move(count_tokens)) {}

  // Each of these adds nothing unless the advice stays within that share of its budget.
  bool add(const Rule& rule, double share = 1);
  // `is_whole` says that the step has no more text after it.
  bool add(const Hit& hit, bool is_whole = true, double share = 1);
  bool add(const StoredStep& stored, std::string_view part, double share = 1);
  // It is left out if nothing is quoted.
  void end_with(std::string_view line);

  bool empty() const { return rules_.empty() && hits_.empty(); }
  int room() const { return empty() ? budget_tokens_ : budget_tokens_ - count_tokens_(text()); }
  Advice finish(std::string reason) const;

 private:
  std::string text() const;
  bool fits(double share) const;

  int budget_tokens_;
  TokenCounter count_tokens_;
  std::vector<Rule> rules_;
  std::vector<Hit> hits_;
  std::set<std::pair<std::string, std::size_t>> step_ends_;  // Of the hits that are whole.
  std::string last_line_;
};

}  // namespace ocrmem
