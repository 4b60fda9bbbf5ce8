#pragma once

#include <array>
#include <string_view>
#include <vector>

#include "recall/spans/box_text.h"
#include "recall/spans/english.h"
#include "search/plan.h"

namespace ocrmem {

struct QuestionShape {
  float terms, words, rarity, highest_rarity, scope_size, asks, has_period, values;
  // Of its terms, those that the scope lacks.
  float absent, absent_by_language, absent_uncommon, rarest_absent, absent_names, absent_values;
  std::array<float, kWordClasses> classes;
};

// How well the scope knows one kind of a query's terms, however many there are.
struct Familiarity {
  float count, held, held_by_saying, spread, most_said_absent, most_said_held;
};

// Of common English words, other words, those of them that are repeated, and compound names.
using Vocabulary = std::array<Familiarity, 4>;

// A query, as the ranker weighs its terms.
class Question {
 public:
  explicit Question(const Plan& plan);

  // At most one, even if the stem is also another term's other spelling.
  TermSet terms_of(Stem stem) const;
  TermSet terms_in(std::span<const Stem> stems) const;

  // The share of the query that these terms are, each weighed by its rarity in the scope.
  float coverage(TermSet terms) const { return sum(terms, by_scope_); }
  // Likewise, by its rarity in English too. The terms that the scope lacks count against it.
  float coverage_of_all(TermSet terms) const { return sum(terms, by_language_); }
  float weight(int term) const { return by_scope_.at(term); }

  // How many of the query's adjacent terms are adjacent here too, as a share.
  float pairs_in(std::span<const Stem> stems) const;
  // The share of the query's identifiers that the span has.
  float values_in(const Span& span) const;
  float values_in_record_of(const Span& span) const;

  // False for "yes" and "ok, go on", which no history bears on.
  bool names_something() const { return names_something_; }
  bool spelled_freely() const { return spelled_freely_; }
  const std::vector<Period>& periods() const { return periods_; }
  WordFacts words() const { return words_; }
  const Vocabulary& vocabulary() const { return vocabulary_; }
  const QuestionShape& shape() const { return shape_; }

 private:
  using TermWeights = std::array<float, kMaxPlanTerms>;
  static float sum(TermSet terms, const TermWeights& weights);

  void weigh_terms(const Plan& plan);
  void describe_absent_terms(const Plan& plan);

  std::vector<std::pair<Stem, TermSet>> stems_;  // Each term's own, and then other spellings.
  std::uint64_t stem_filter_ = 0;                // A bit for each, by its last six bits.
  TermWeights by_scope_{};
  TermWeights by_language_{};
  std::array<TermSet, kMaxPlanTerms> followers_{};
  int pairs_ = 0;
  std::vector<ValueKey> values_;
  std::vector<Period> periods_;
  bool names_something_;
  bool spelled_freely_;
  WordFacts words_;
  Vocabulary vocabulary_;
  QuestionShape shape_{};
};

// Whether a query has a word that is neither a stop word nor small talk.
bool names_something(std::string_view query);

}  // namespace ocrmem
