#include "search/text_index.h"

#include <absl/container/flat_hash_set.h>
#include <absl/strings/ascii.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <utility>

#include "page/renderer/layout.h"
#include "search/periods.h"
#include "store/terms.h"

namespace ocrmem {
namespace {

constexpr float kSaturation = 1.2F;    // BM25's k1.
constexpr float kLengthWeight = 0.6F;  // BM25's b.
// An answer often follows the step that holds the query's words.
constexpr float kShareOfPrevious = 0.3F;
constexpr float kShareOfNext = 0.15F;
constexpr float kWorthOfOtherSpelling = 0.6F;
constexpr std::size_t kMaxOtherSpellings = 24;
// Each costs two short walks of the index.
constexpr int kMaxRespeltTerms = 12;
// A word of plain ASCII that more segments hold is taken to be spelled as it is asked.
constexpr std::size_t kFewHolders = 3;
// A longer query, such as a pasted log, does not ask about its numbers.
constexpr std::size_t kMaxBytesWithNumbers = 300;
constexpr const char* kOwnName = "ocrmem";
constexpr const char* kOwnVerb = "recall";
constexpr std::pair<Cue, const char*> kCueWords[] = {
    {kDoubts, "sure"},     {kDoubts, "still"},   {kDoubts, "why"},       {kDoubts, "wrong"},
    {kConcedes, "right"},  {kConcedes, "catch"}, {kConcedes, "mistake"}, {kRevises, "actually"},
    {kRevises, "instead"}, {kRevises, "revert"}};

// Those of the query, and those that every search looks for.
std::vector<std::string> terms_to_fetch(std::string_view query) {
  std::vector<std::string> terms = query_terms(query);
  terms.insert(terms.end(), {kOwnName, kOwnVerb});
  for (const auto& [cue, word] : kCueWords) terms.emplace_back(word);
  return terms;
}

// Only the larger share counts, so a run of weak matches stays weak.
void share_with_neighbours(const Catalog& catalog, const StepFilter& filter,
                           const std::vector<float>& own, std::vector<float>& shared) {
  for (std::size_t segment = 0; segment < own.size(); ++segment) {
    if (own[segment] == 0) continue;
    const Catalog::SegmentRow& row = catalog.segments()[segment];
    shared[segment] = std::max(shared[segment], own[segment]);
    for (const auto& [near, share] :
         {std::pair(row.next, kShareOfPrevious), {row.previous, kShareOfNext}}) {
      if (near != kNone && filter.allows_segment(near))
        shared[near] = std::max(shared[near], own[near] + share * own[segment]);
    }
  }
}

bool has_word_beyond_ascii(std::string_view query) {
  return std::ranges::any_of(decode(query), [](char32_t character) {
    return character >= 0x80 && is_word({&character, 1});
  });
}

float rarity_of(std::size_t holders, const Catalog& catalog) {
  const auto holding = static_cast<double>(holders);
  return static_cast<float>(std::log1p(
      (static_cast<double>(catalog.segments().size()) - holding + 0.5) / (holding + 0.5)));
}

}  // namespace

void TextIndex::read_ahead(Storage& storage, const ScopeState& scope, std::string_view query) {
  postings_.read_ahead(storage, scope, terms_to_fetch(query));
}

// One for each stem of the text.
TextIndex::Found TextIndex::look_up(std::string_view text) const {
  const std::vector<std::string> terms = query_terms(text);
  const bool inflects = has_word_beyond_ascii(text);
  // A long text, such as a loop's window, has words enough that match as they are.
  int respellings = terms.size() <= kMaxPlanTerms ? kMaxRespeltTerms : 0;
  std::map<Stem, FoundTerm> by_stem;
  for (const std::string& term : terms) {
    const std::vector<Stem> stems = stems_of_terms(term);
    if (stems.empty() || by_stem.contains(stems.front())) continue;
    FoundTerm& found = by_stem[stems.front()] = {term, stems.front(), &postings_.of(term)};
    const bool is_rare = inflects || found.exact->size() <= kFewHolders;
    const bool may_vary =
        is_hash(term) || (is_rare && is_word(decode(term)) && !is_common_word(term));
    if (may_vary && respellings-- > 0) found.leeway = {inflects, found.exact->empty()};
  }
  Found found;
  for (auto& [stem, term] : by_stem) found.push_back(std::move(term));
  return found;
}

// In two round trips, however many terms there are.
void TextIndex::add_other_spellings(Storage& storage, const Catalog& catalog,
                                    std::span<FoundTerm* const> terms) {
  std::vector<std::string> starts;
  std::vector<std::size_t> bounds = {0};  // Of each term's starts.
  for (const FoundTerm* found : terms) {
    if (found->leeway)
      std::ranges::move(starts_of_spellings(found->term, *found->leeway),
                        std::back_inserter(starts));
    bounds.push_back(starts.size());
  }
  if (starts.empty()) return;
  const auto listed = storage.ask([&](Reader& reader) {
    return reader.terms_starting(catalog.scope(), catalog.newest_segment(), starts);
  });
  std::vector<std::vector<Spelling>> spellings;
  std::vector<std::string> wanted;
  for (std::size_t i = 0; i < terms.size(); ++i) {
    spellings.push_back(
        other_spellings(terms[i]->term, terms[i]->leeway.value_or(Leeway()),
                        std::span(listed).subspan(bounds[i], bounds[i + 1] - bounds[i])));
    for (const auto& [term, witness] : spellings.back())
      wanted.insert(wanted.end(), {term, witness});
  }
  postings_.fetch(storage, catalog, wanted);
  for (std::size_t i = 0; i < terms.size(); ++i) add_held(spellings[i], *terms[i]);
}

void TextIndex::add_held(std::span<const Spelling> spellings, FoundTerm& found) const {
  if (spellings.empty()) return;
  absl::flat_hash_set<int> holders;
  for (const Posting& posting : *found.exact) holders.insert(posting.segment);
  for (const auto& [other, witness] : spellings) {
    const Stem stem = stems_of_terms(other).front();
    if (stem == found.stem || std::ranges::count(found.other_spellings, stem) > 0 ||
        postings_.of(other).empty() || postings_.of(witness).empty())
      continue;
    std::ranges::copy_if(postings_.of(other), std::back_inserter(found.loose),
                         [&](const Posting& each) { return holders.insert(each.segment).second; });
    found.other_spellings.push_back(stem);
    if (found.other_spellings.size() == kMaxOtherSpellings) return;
  }
}

std::vector<int> TextIndex::find_own_searches() const {
  absl::flat_hash_set<int> naming;
  for (const Posting& posting : postings_.of(kOwnName)) naming.insert(posting.segment);
  std::vector<int> both;
  for (const Posting& posting : postings_.of(kOwnVerb)) {
    if (naming.contains(posting.segment)) both.push_back(posting.segment);
  }
  return both;
}

void TextIndex::mark_cues(const StepFilter& filter, std::vector<CueSet>& cues) const {
  for (const auto& [cue, word] : kCueWords) {
    for (const Posting& posting : postings_.of(word)) {
      if (filter.allows_segment(posting.segment)) cues[posting.segment] |= 1U << cue;
    }
  }
}

// Those of each text, rarest first.
std::pair<TextIndex::Found, TextIndex::Found> TextIndex::find_terms(Storage& storage,
                                                                    const Catalog& catalog,
                                                                    std::string_view subject,
                                                                    std::string_view whole) {
  postings_.drop_if_stale(catalog);
  std::vector<std::string> wanted = terms_to_fetch(subject);
  std::ranges::move(query_terms(whole), std::back_inserter(wanted));
  postings_.fetch(storage, catalog, wanted);

  std::pair both(look_up(subject), look_up(whole));
  std::vector<FoundTerm*> all;
  for (Found* found : {&both.first, &both.second}) {
    for (FoundTerm& term : *found) all.push_back(&term);
  }
  add_other_spellings(storage, catalog, all);
  // A term that nothing holds goes last, so that it takes no other's place in a TermSet.
  for (Found* found : {&both.first, &both.second})
    std::ranges::stable_sort(*found, {}, [](const FoundTerm& term) { return term.holders() - 1; });
  return both;
}

IndexMatches TextIndex::match(Storage& storage, const Catalog& catalog, const StepFilter& filter,
                              std::string_view query, Plan& plan) {
  IndexMatches matches(catalog.segments().size());
  const auto damping_per_term =
      static_cast<float>(kSaturation * kLengthWeight / catalog.mean_terms());
  const auto add = [&](const FoundTerm& term, std::vector<float>& scores, TermSet bit,
                       float emphasis) {
    int holders = 0;
    for (const auto* postings : {term.exact, &term.loose}) {
      const bool is_loose = postings == &term.loose;
      const float rarity =
          emphasis * rarity_of(term.holders(), catalog) * (is_loose ? kWorthOfOtherSpelling : 1);
      for (const Posting& posting : *postings) {
        if (!filter.allows_segment(posting.segment)) continue;
        const auto occurrences = static_cast<float>(posting.occurrences);
        const float damping = kSaturation * (1 - kLengthWeight) +
                              damping_per_term * static_cast<float>(posting.terms);
        scores[posting.segment] +=
            rarity * occurrences * (kSaturation + 1) / (occurrences + damping);
        matches.terms[posting.segment] |= bit;
        if (is_loose) matches.loose[posting.segment] |= bit;
        ++holders;
      }
    }
    return holders;
  };

  const std::vector<int> in_period = find_periods(catalog, filter, query, plan);
  std::string other_words(in_period.empty() ? "" : query);
  if (query.size() <= kMaxBytesWithNumbers) plan.numbers = find_numbers(plan.subject);
  for (const WrittenNumber& number : plan.numbers) other_words += ' ' + number.other_form();
  const auto [subject, others] = find_terms(storage, catalog, plan.subject, other_words);
  std::erase_if(plan.numbers, [&, &asked = subject](const WrittenNumber& number) {
    const auto term = std::ranges::find(asked, number.text, &FoundTerm::term);
    return term != asked.end() && !term->exact->empty();
  });
  const bool inflects = has_word_beyond_ascii(plan.subject);
  std::map<Stem, float> times_said;
  for (const Stem stem : stems_of(plan.subject)) ++times_said[stem];
  for (const FoundTerm& term : subject) {
    const float emphasis = 1 + std::log2(std::max(times_said[term.stem], 1.0F));
    const bool named = plan.terms.size() < kMaxPlanTerms;
    const int holders =
        add(term, matches.own_score, named ? TermSet{1} << plan.terms.size() : 0, emphasis);
    plan.all_terms.push_back({term.term, static_cast<int>(times_said[term.stem]), holders});
    if (named)
      plan.terms.push_back({term.stem, rarity_of(term.holders(), catalog), holders, emphasis,
                            term.other_spellings, !inflects && term.exact->empty()});
  }
  plan.spelled_freely = inflects || std::ranges::any_of(subject, [](const FoundTerm& term) {
                          return !term.loose.empty();
                        });
  std::vector<float> scores;
  if (!in_period.empty() || !plan.numbers.empty()) scores = matches.own_score;
  // These find a step of another day that names the date, and a number in its other form.
  for (const auto& term : others) {
    if (!scores.empty() && std::ranges::count(subject, term.stem, &FoundTerm::stem) == 0)
      add(term, scores, 0, 1);
  }
  for (const int segment : in_period) {
    scores[segment] += (kSaturation + 1) * rarity_of(in_period.size(), catalog);
    matches.in_period[segment] = true;
  }
  share_with_neighbours(catalog, filter, scores.empty() ? matches.own_score : scores,
                        matches.score);
  mark_cues(filter, matches.cues);
  matches.own_searches = find_own_searches();
  plan.scope_segments = static_cast<int>(catalog.segments().size());
  return matches;
}

}  // namespace ocrmem
