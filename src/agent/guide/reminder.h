#pragma once

#include "agent/guide/advice_log.h"
#include "agent/guide/gate.h"
#include "agent/guide/quotations.h"
#include "agent/guide/rule_book.h"

namespace ocrmem {

inline constexpr int kPromptTokens = 680;

// Finds what one prompt should be reminded of.
class Reminder {
 public:
  // All must outlive it.
  Reminder(const MemoryBank& bank, const RecallOptions& options, const Told& told,
           const RuleBook& rules, std::string_view prompt);

  // Each of these returns its reason, or nothing if it added nothing.
  std::string add_conclusions(const SessionSoFar& session, Time now, Quotations& quotations) const;
  // For a prompt that a tool's result or a plain statement meets in full, such as "which port?".
  std::string add_plain_answer(const SessionSoFar& session, Quotations& quotations) const;
  std::string add_rules_on_its_subject(Quotations& quotations) const;

 private:
  bool add_news(std::vector<Hit> hits, Quotations& quotations) const;
  bool only_asks(const Hit& hit) const;
  std::optional<Hit> reply_to(const Hit& request) const;

  const MemoryBank& bank_;
  const RecallOptions& options_;
  const Told& told_;
  const RuleBook& rules_;
  std::string_view prompt_;
  std::vector<Stem> subject_;
};

}  // namespace ocrmem
