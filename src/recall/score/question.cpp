#include "recall/score/question.h"

#include <absl/strings/ascii.h>
#include <absl/strings/str_split.h>
#include <unicode/uchar.h>

#include <algorithm>
#include <bit>

#include "base/utf8.h"
#include "recall/spans/rows.h"
#include "store/terms.h"

namespace ocrmem {
namespace {

// Words with a capital, other than those that open a sentence.
std::vector<Stem> proper_names(std::string_view text) {
  std::string names;
  bool opens = true;
  for (const std::string_view word :
       absl::StrSplit(text, absl::ByAsciiWhitespace(), absl::SkipEmpty())) {
    if (std::ranges::any_of(word.substr(opens ? 1 : 0), absl::ascii_isupper))
      names.append(word).push_back(' ');
    opens = word.ends_with('.') || word.ends_with('?') || word.ends_with('!');
  }
  return stems_of(names);
}

Familiarity familiarity_of(const Plan& plan, const auto& is_of_kind) {
  Familiarity sums{};
  float sayings = 0;
  for (const TermUse& term : plan.all_terms) {
    if (!is_of_kind(term)) continue;
    const float said = 2 * log_scale(term.times_said);
    const float spread = share_of(log_scale(term.holders), log_scale(plan.scope_segments));
    ++sums.count;
    sayings += said;
    sums.held += one_if(term.holders > 0);
    sums.held_by_saying += said * one_if(term.holders > 0);
    sums.spread += spread;
    raise_to(sums.most_said_absent, said * one_if(term.holders == 0));
    raise_to(sums.most_said_held, said * spread);
  }
  return {log_scale(sums.count),
          share_of(sums.held, sums.count),
          share_of(sums.held_by_saying, sayings),
          2 * share_of(sums.spread, sums.count),
          sums.most_said_absent,
          2 * sums.most_said_held};
}

Vocabulary vocabulary_of(const Plan& plan) {
  const auto is_common = [](const TermUse& each) { return is_common_word(each.term); };
  const auto is_other = [&](const TermUse& each) {
    return each.term.size() > 3 && !is_common(each) &&
           std::ranges::all_of(each.term, absl::ascii_isalpha);
  };
  return {
      familiarity_of(plan, is_common), familiarity_of(plan, is_other),
      familiarity_of(plan, [&](const auto& each) { return each.times_said > 1 && is_other(each); }),
      familiarity_of(plan,
                     [](const auto& each) { return each.term.find('_') != std::string::npos; })};
}

}  // namespace

Question::Question(const Plan& plan)
    : periods_(plan.periods),
      names_something_(!plan.periods.empty() || ocrmem::names_something(plan.subject)),
      spelled_freely_(plan.spelled_freely),
      vocabulary_(vocabulary_of(plan)) {
  weigh_terms(plan);
  describe_absent_terms(plan);
  const std::vector<Stem> words = stems_of(plan.subject);
  int previous = -1;
  for (const Stem word : words) {
    words_.classes |= facts_of(word).classes;
    const TermSet term = terms_of(word);
    if (term == 0) continue;
    if (previous >= 0 && (followers_.at(previous) & term) == 0) {
      followers_.at(previous) |= term;
      ++pairs_;
    }
    previous = std::countr_zero(term);
  }
  for (const Identifier& identifier : find_identifiers(plan.subject)) {
    if (!identifier.nested && values_.size() < kMaxPlanTerms)
      values_.push_back(value_key(identifier.text));
  }
  for (int word_class = 0; word_class < kWordClasses; ++word_class)
    shape_.classes.at(word_class) = one_if(words_.is(static_cast<WordClass>(word_class)));
  shape_.terms = 2 * log_scale(plan.terms.size());
  shape_.words = log_scale(std::min<std::size_t>(words.size(), 150));
  shape_.scope_size = log_scale(std::min(plan.scope_segments, 20'000)) / 2;
  shape_.asks = one_if(plan.subject.find('?') != std::string::npos);
  shape_.has_period = one_if(!plan.periods.empty());
  shape_.values = 2 * log_scale(values_.size());
}

void Question::weigh_terms(const Plan& plan) {
  // That of a term in one segment, so that the size of the scope does not matter.
  const float rarest = std::log1p((static_cast<float>(plan.scope_segments) + 0.5F) / 1.5F);
  float scope_total = 1e-6F;
  float language_total = 1e-6F;
  for (const QueryTerm& term : plan.terms) {
    const float rarity = std::min(term.rarity / rarest, 1.0F);
    const float in_language = facts_of(term.stem).rarity;
    scope_total += by_scope_.at(stems_.size()) = term.holders > 0 ? term.emphasis * rarity : 0;
    language_total += by_language_.at(stems_.size()) = (0.2F + rarity) * in_language * in_language;
    raise_to(shape_.highest_rarity, term.holders > 0 ? rarity : 0);
    stems_.emplace_back(term.stem, TermSet{1} << stems_.size());
  }
  for (std::size_t i = 0; i < plan.terms.size(); ++i) {
    for (const Stem stem : plan.terms[i].other_spellings)
      stems_.emplace_back(stem, TermSet{1} << i);
  }
  for (const auto& [stem, term] : stems_) stem_filter_ |= std::uint64_t{1} << stem % 64;
  shape_.rarity = 2 * log_scale(scope_total);
  for (float& weight : by_scope_) weight /= scope_total;
  for (float& weight : by_language_) weight /= language_total;
}

void Question::describe_absent_terms(const Plan& plan) {
  TermSet absent = 0;
  for (const QueryTerm& term : plan.terms) {
    if (term.holders > 0 && !term.is_guessed) continue;
    absent |= terms_of(term.stem);
    const float rarity = facts_of(term.stem).rarity;
    raise_to(shape_.rarest_absent, rarity);
    if (rarity == 1) shape_.absent_uncommon = std::min(shape_.absent_uncommon + 0.5F, 1.5F);
  }
  shape_.absent = share_of(std::popcount(absent), plan.terms.size());
  shape_.absent_by_language = coverage_of_all(absent);
  shape_.absent_names = one_if((terms_in(proper_names(plan.subject)) & absent) != 0);
  std::string identifiers;
  for (const Identifier& identifier : find_identifiers(plan.subject))
    identifiers.append(identifier.text).push_back(' ');
  shape_.absent_values = one_if((terms_in(stems_of(identifiers)) & absent) != 0);
}

TermSet Question::terms_of(Stem stem) const {
  if ((stem_filter_ >> stem % 64 & 1U) == 0) return 0;
  const auto found = std::ranges::find(stems_, stem, &std::pair<Stem, TermSet>::first);
  return found == stems_.end() ? 0 : found->second;
}

TermSet Question::terms_in(std::span<const Stem> stems) const {
  TermSet terms = 0;
  for (const Stem stem : stems) terms |= terms_of(stem);
  return terms;
}

float Question::sum(TermSet terms, const TermWeights& weights) {
  float total = 0;
  for (; terms != 0; terms &= terms - 1) total += weights[std::countr_zero(terms)];
  return total;
}

float Question::pairs_in(std::span<const Stem> stems) const {
  constexpr int kMaxGap = 3;
  TermSet found = 0;
  TermSet expected = 0;
  int gap = 0;
  for (const Stem stem : stems) {
    const TermSet term = terms_of(stem);
    if (++gap <= kMaxGap) found |= term & expected;
    if (term == 0) continue;
    expected = followers_.at(std::countr_zero(term));
    gap = 0;
  }
  return share_of(std::popcount(found), pairs_);
}

float Question::values_in(const Span& span) const {
  const auto is_there = [&](ValueKey key) {
    return std::ranges::find(span.values, key, &Value::key) != span.values.end();
  };
  return share_of(std::ranges::count_if(values_, is_there), values_.size());
}

float Question::values_in_record_of(const Span& span) const {
  const auto is_there = [&](ValueKey key) {
    return std::ranges::count(span.label_values, key) > 0;
  };
  return share_of(std::ranges::count_if(values_, is_there), values_.size());
}

bool names_something(std::string_view query) {
  // An emoji is a term of the index, but names nothing.
  std::string letters;
  for (std::size_t offset = 0; offset < query.size();) {
    const char32_t character = next_character(query, offset);
    if (u_hasBinaryProperty(static_cast<UChar32>(character), UCHAR_EXTENDED_PICTOGRAPHIC) == 0)
      append_character(letters, character);
  }
  return std::ranges::any_of(stems_of(letters), [](Stem stem) {
    const WordFacts facts = facts_of(stem);
    return !facts.is(kStopWord) && !facts.is(kSmallTalk);
  });
}

}  // namespace ocrmem
