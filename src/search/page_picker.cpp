#include "search/page_picker.h"

#include <algorithm>
#include <array>
#include <bit>
#include <map>
#include <numeric>
#include <ranges>
#include <set>

#include "page/renderer/layout.h"
#include "search/position.h"

namespace ocrmem {
namespace {

// Short episodes share pages, and a step's pagefuls may be put off, so many more are ranked than
// fit.
constexpr std::size_t kRankedPerPage = 64;
// While others want places, one step gets at most this fraction of them. So do all system steps
// together, and all searches of this memory: they repeat, and match many queries.
constexpr int kStepShareDivisor = 4;
// What makes a pageful likely to hold the answer, beside the score of its best segment. These were
// fitted to questions about sessions: an answer is mostly said by the user or the agent, in the
// episode that matches best, and often not in the segment that has the query's words.
constexpr float kWorthOfSpeech = 0.35F;  // Of the query's best score, for having any.
constexpr float kShareOfBestSpeech = 0.4F;
constexpr float kShareOfAllTerms = 1;
constexpr float kShareOfEpisode = 1.5F;
constexpr std::size_t kSurePagefuls = 20;  // They keep their places.
constexpr std::size_t kReorderedPerPage = 16;

}  // namespace

// Pagefuls in order of preference, until they would fill the pages.
class PagePicker::Basket {
 public:
  Basket(const PagePicker& picker, int max_pages)
      : picker_(picker),
        room_(std::int64_t{max_pages} * kPageCapacity),
        max_per_step_(std::max(1, max_pages / kStepShareDivisor)),
        own_searches_(picker.scores_.index.own_searches.begin(),
                      picker.scores_.index.own_searches.end()) {}

  bool full() const { return room_ <= 0; }

  // Offers the pageful that holds it.
  void offer(int segment) {
    const int pageful = picker_.catalog_.segments()[segment].pageful;
    if (full() || !seen_.insert(pageful).second || picker_.drawn_height(pageful) == 0) return;
    if (++taken_by_step_[claimant_of(segment)] > max_per_step_) {
      deferred_.push_back(pageful);
    } else {
      take(pageful);
    }
  }

  std::vector<int> finish() && {
    for (const int pageful : deferred_) {
      if (!full()) take(pageful);
    }
    return std::move(taken_);
  }

 private:
  int claimant_of(int segment) const {
    constexpr int kSystemSteps = -1;
    constexpr int kOwnSearches = -2;
    const int step = picker_.catalog_.segments()[segment].step;
    if (picker_.catalog_.steps()[step].voice == Voice::kSystem) return kSystemSteps;
    return own_searches_.contains(segment) ? kOwnSearches : step;
  }

  void take(int pageful) {
    room_ -= picker_.is_whole_episode(pageful) ? picker_.drawn_height(pageful) : kPageCapacity;
    taken_.push_back(pageful);
  }

  const PagePicker& picker_;
  std::int64_t room_;
  int max_per_step_;
  std::set<int> own_searches_;
  std::set<int> seen_;
  std::map<int, int> taken_by_step_;
  std::vector<int> taken_;
  std::vector<int> deferred_;
};

std::vector<PlannedPage> PagePicker::best_pages(int max_pages) const {
  Basket basket(*this, max_pages);
  const std::size_t count = kRankedPerPage * max_pages;
  std::vector<int> by_words = best_segments(count, scores_.index.score);
  if (scores_.wanted.empty())
    reorder_by_surroundings(
        std::span(by_words).first(std::min(by_words.size(), kReorderedPerPage * max_pages)));
  std::vector<int> by_meaning;
  if (scores_.similarity_by_number) {
    std::vector<float> allowed(catalog_.segments().size());
    for (int segment = 0; segment < std::ssize(allowed); ++segment) {
      if (filter_.allows_segment(segment)) allowed[segment] = similarity(segment).value_or(0);
    }
    by_meaning = best_segments(count, allowed);
  }
  const std::array<std::span<const int>, 3> lists = {scores_.wanted, by_words, by_meaning};
  const std::size_t ranks =
      std::min(count, std::max({scores_.wanted.size(), by_words.size(), by_meaning.size()}));
  for (std::size_t rank = 0; rank < ranks && !basket.full(); ++rank) {
    for (const std::span<const int> list : lists) {
      if (rank < list.size()) basket.offer(list[rank]);
    }
  }
  for (const int pageful : asker_.restored_pagefuls)
    basket.offer(catalog_.pagefuls()[pageful].first_segment);
  // By their last segment, since an old pageful may have been appended to.
  for (auto segment = std::ssize(catalog_.segments()); segment > 0 && !basket.full();)
    basket.offer(static_cast<int>(--segment));
  // Short episodes leave gaps at the foot of a page, so the basket may hold a few too many.
  for (std::vector<int> pagefuls = std::move(basket).finish();; pagefuls.pop_back()) {
    const auto pages = pack(pagefuls);
    if (std::cmp_less_equal(pages.size(), max_pages)) return describe(pages);
  }
}

std::vector<PlannedPage> PagePicker::all_pages() const {
  std::vector<int> pagefuls(catalog_.pagefuls().size());
  std::iota(pagefuls.begin(), pagefuls.end(), 0);
  std::erase_if(pagefuls, [&](int pageful) { return drawn_height(pageful) == 0; });
  return describe(pack(std::move(pagefuls)));
}

// A segment that was added while the encoder ran has no vector yet.
std::optional<float> PagePicker::similarity(int segment) const {
  if (!scores_.similarity_by_number) return std::nullopt;
  const std::uint32_t number = catalog_.segments()[segment].number;
  return number < scores_.similarity_by_number->size() ? (*scores_.similarity_by_number)[number]
                                                       : 0;
}

// The best segment of each of the best pagefuls; of equals, the newer. `scores` are by place in the
// catalog.
std::vector<int> PagePicker::best_segments(std::size_t count, std::span<const float> scores) const {
  std::vector<std::pair<float, int>> ranked(catalog_.pagefuls().size());
  for (int segment = 0; segment < std::ssize(scores); ++segment) {
    if (scores[segment] == 0) continue;
    auto& best = ranked[catalog_.segments()[segment].pageful];
    best = std::max(best, {scores[segment], segment});
  }
  std::erase_if(ranked, [](const auto& best) { return best.first <= 0; });
  std::vector<int> segments(std::min(count, ranked.size()));
  const auto last = ranked.begin() + std::ssize(segments);
  std::ranges::nth_element(ranked, last, std::greater());
  std::sort(ranked.begin(), last, std::greater());
  for (std::size_t i = 0; i < segments.size(); ++i) segments[i] = ranked[i].second;
  return segments;
}

// `segments` come best first, each for its pageful.
void PagePicker::reorder_by_surroundings(std::span<int> segments) const {
  const std::vector<float>& scores = scores_.index.score;
  absl::flat_hash_map<int, float> best_of_episode;
  std::vector<std::pair<float, int>> ranked;
  for (const int best : segments) {
    const int pageful = catalog_.segments()[best].pageful;
    TermSet held = 0;
    float speech = 0;
    for (const int segment : catalog_.segments_of(pageful)) {
      held |= scores_.index.terms[segment];
      const Voice voice = catalog_.steps()[catalog_.segments()[segment].step].voice;
      if ((voice == Voice::kUser || voice == Voice::kAgent) && filter_.allows_segment(segment))
        speech = std::max(speech, kWorthOfSpeech * scores[segments.front()] +
                                      kShareOfBestSpeech * scores[segment]);
    }
    const int episode = catalog_.pagefuls()[pageful].episode;
    float worth =
        scores[best] + speech +
        kShareOfEpisode * best_of_episode.try_emplace(episode, scores[best]).first->second;
    for (; held != 0; held &= held - 1) {
      const QueryTerm& term = scores_.terms[std::countr_zero(held)];
      worth += kShareOfAllTerms * term.rarity * term.emphasis;
    }
    ranked.emplace_back(worth, best);
  }
  std::ranges::sort(ranked | std::views::drop(kSurePagefuls), std::greater());
  std::ranges::copy(ranked | std::views::values, segments.begin());
}

// Zero if the filter leaves nothing of it.
int PagePicker::drawn_height(int pageful) const {
  int height = 0;
  for (const int segment : catalog_.segments_of(pageful)) {
    if (filter_.allows_segment(segment)) height += catalog_.segments()[segment].height;
  }
  return height == 0 ? 0 : kHeaderHeight + height;
}

bool PagePicker::is_whole_episode(int pageful) const {
  return catalog_.episodes()[catalog_.pagefuls()[pageful].episode].pagefuls == 1;
}

std::optional<int> PagePicker::steps_ago(int segment) const {
  const int index = catalog_.segments()[segment].step;
  if (!asker_.episode) return static_cast<int>(catalog_.steps().size()) - 1 - index;
  const Catalog::StepRow& step = catalog_.steps()[index];
  if (step.episode != asker_.episode) return std::nullopt;
  return catalog_.episodes()[step.episode].steps - 1 - step.place_in_episode;
}

std::vector<std::vector<int>> PagePicker::pack(std::vector<int> pagefuls) const {
  std::ranges::sort(pagefuls, {}, [&](int pageful) {
    return std::pair(catalog_.pagefuls()[pageful].episode, pageful);
  });
  std::vector<std::vector<int>> pages;
  int room = 0;
  for (const int pageful : pagefuls) {
    const int height = is_whole_episode(pageful) ? drawn_height(pageful) : kPageCapacity;
    if (height > room) {
      pages.emplace_back();
      room = kPageCapacity;
    }
    pages.back().push_back(pageful);
    room -= height;
  }
  return pages;
}

std::vector<PlannedPage> PagePicker::describe(const std::vector<std::vector<int>>& pages) const {
  std::vector<PlannedPage> planned;
  int last_segment = kNone;
  for (const std::vector<int>& pagefuls : pages) {
    PlannedPage& page = planned.emplace_back();
    const int first_segment = catalog_.pagefuls()[pagefuls.front()].first_segment;
    page.follows_previous =
        last_segment != kNone && catalog_.segments()[first_segment].previous == last_segment;
    for (const int pageful : pagefuls) add_section(pageful, page);
    last_segment = catalog_.pagefuls()[pagefuls.back()].last_segment;
  }
  return planned;
}

void PagePicker::add_section(int pageful, PlannedPage& page) const {
  const std::vector<int> segments = catalog_.segments_of(pageful);
  PlannedSection& section = page.sections.emplace_back();
  section.continued = catalog_.segments()[segments.front()].previous != kNone;
  page.age.restored =
      page.age.restored || std::ranges::count(asker_.restored_pagefuls, pageful) > 0;
  for (const int segment : segments) {
    if (!filter_.allows_segment(segment)) continue;
    PlannedSegment& planned = section.segments.emplace_back(plan_segment(catalog_, segment));
    planned.index_score = scores_.index.score[segment];
    planned.own_score = scores_.index.own_score[segment];
    planned.similarity = similarity(segment);
    planned.in_period = scores_.index.in_period[segment];
    planned.terms = terms_around(catalog_, scores_.index.terms, segment);
    planned.turn = turn_around(catalog_, filter_, scores_.index, segment);
    if (const auto loose = scores_.index.loose.find(segment); loose != scores_.index.loose.end())
      planned.terms.loose = loose->second;
    if (const auto age = steps_ago(segment)) {
      page.age.steps_ago = std::min(*age, page.age.steps_ago.value_or(*age));
    }
  }
}

}  // namespace ocrmem
