#pragma once

#include "agent/guide/quotations.h"
#include "agent/guide/rule_book.h"

// What is quoted when a context starts afresh.
namespace ocrmem {

// As many as fit that share of the budget. Returns how many are left out.
std::size_t add_rules(const RuleBook& book, double share, Quotations& quotations);

// The latest sessions but for `own`, newest first, each as its stretches, oldest first.
std::vector<std::vector<std::string>> latest_sessions(Reader& reader, const std::string& scope,
                                                      std::string_view own, std::size_t count);

// Of a session, oldest first.
std::vector<std::string> stretches_of(Reader& reader, const std::string& scope,
                                      std::string_view session);

// Quotes from one session. It never quotes a rule that has lapsed.
class SessionQuoter {
 public:
  SessionQuoter(Reader& reader, const std::string& scope, std::vector<std::string> stretches,
                const RuleBook& book, Quotations& quotations)
      : reader_(reader),
        scope_(scope),
        stretches_(std::move(stretches)),
        book_(book),
        quotations_(quotations) {}

  bool add_task(std::size_t bytes);
  // The last request, and the agent's last words.
  void add_ending(std::size_t bytes);
  // Newest first, with the reasons for rejecting a call.
  std::vector<StoredStep> requests() const;
  // The bans and corrections among those.
  void add_corrections(std::span<const StoredStep> requests, double share);
  void add_requests(std::span<const StoredStep> requests);

 private:
  bool add_words(const StoredStep& request, std::string_view words, double share = 1);

  Reader& reader_;
  const std::string& scope_;
  std::vector<std::string> stretches_;
  const RuleBook& book_;
  Quotations& quotations_;
};

}  // namespace ocrmem
