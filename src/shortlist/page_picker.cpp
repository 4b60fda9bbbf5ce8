#include "shortlist/page_picker.h"

#include <algorithm>
#include <map>
#include <numeric>
#include <set>

#include "renderer/layout.h"

namespace ocrmem {
namespace {

// Short episodes share pages, and a step's sheets may be put off, so many more are ranked than fit.
constexpr std::size_t kRankedPerPage = 64;
// For a place in the shortlist, the newest sheet counts this much more than the oldest, and a
// system prompt, which the asker has already, this much.
constexpr float kRecencyBonus = 0.1F;
constexpr float kSystemWeight = 0.5F;
// While other steps want places, one step gets at most this fraction of them.
constexpr int kStepShareDivisor = 4;

}  // namespace

// Sheets in order of preference, until they would fill the pages.
class PagePicker::Basket {
 public:
  Basket(const PagePicker& picker, int max_pages)
      : picker_(picker),
        room_(std::int64_t{max_pages} * kPageCapacity),
        max_per_step_(std::max(1, max_pages / kStepShareDivisor)) {}

  bool full() const { return room_ <= 0; }

  void offer(int sheet) {
    if (full() || !seen_.insert(sheet).second || picker_.drawn_height(sheet) == 0) return;
    const Catalog& catalog = picker_.catalog_;
    const int step = catalog.segments()[catalog.sheets()[sheet].segments.front()].step;
    if (++taken_by_step_[step] > max_per_step_) {
      deferred_.push_back(sheet);
    } else {
      take(sheet);
    }
  }

  std::vector<int> finish() && {
    for (const int sheet : deferred_) {
      if (!full()) take(sheet);
    }
    return std::move(taken_);
  }

 private:
  void take(int sheet) {
    room_ -= picker_.is_whole_episode(sheet) ? picker_.drawn_height(sheet) : kPageCapacity;
    taken_.push_back(sheet);
  }

  const PagePicker& picker_;
  std::int64_t room_;
  int max_per_step_;
  std::set<int> seen_;
  std::map<int, int> taken_by_step_;
  std::vector<int> taken_;
  std::vector<int> deferred_;
};

std::vector<PlannedPage> PagePicker::best_pages(int max_pages) const {
  Basket basket(*this, max_pages);
  const std::size_t count = kRankedPerPage * max_pages;
  const std::vector<int> by_words = best_sheets(count, scores_.index);
  std::vector<int> by_meaning;
  if (scores_.similarity_by_number) {
    std::vector<float> allowed(catalog_.segments().size());
    for (int segment = 0; segment < std::ssize(allowed); ++segment) {
      if (filter_.allows_segment(segment)) allowed[segment] = similarity(segment).value_or(0);
    }
    by_meaning = best_sheets(count, allowed);
  }
  for (std::size_t rank = 0; rank < std::max(by_words.size(), by_meaning.size()); ++rank) {
    if (rank < by_words.size()) basket.offer(by_words[rank]);
    if (rank < by_meaning.size()) basket.offer(by_meaning[rank]);
  }
  for (const int sheet : asker_.restored_sheets) basket.offer(sheet);
  // By their last segment, since an old sheet may have been appended to.
  const auto& segments = catalog_.segments();
  for (auto segment = segments.rbegin(); segment != segments.rend() && !basket.full(); ++segment) {
    basket.offer(segment->sheet);
  }
  // Short episodes leave gaps at the foot of a page, so the basket may hold a few too many.
  for (std::vector<int> sheets = std::move(basket).finish();; sheets.pop_back()) {
    const auto pages = pack(sheets);
    if (std::cmp_less_equal(pages.size(), max_pages)) return describe(pages);
  }
}

std::vector<PlannedPage> PagePicker::all_pages() const {
  std::vector<int> sheets(catalog_.sheets().size());
  std::iota(sheets.begin(), sheets.end(), 0);
  std::erase_if(sheets, [&](int sheet) { return drawn_height(sheet) == 0; });
  return describe(pack(std::move(sheets)));
}

// A segment that was added while the encoder ran has no vector yet.
std::optional<float> PagePicker::similarity(int segment) const {
  if (!scores_.similarity_by_number) return std::nullopt;
  const std::uint32_t number = catalog_.segments()[segment].number;
  return number < scores_.similarity_by_number->size() ? (*scores_.similarity_by_number)[number]
                                                       : 0;
}

// `scores` are by place in the catalog.
std::vector<int> PagePicker::best_sheets(std::size_t count, std::span<const float> scores) const {
  const auto& segments = catalog_.segments();
  const int system = catalog_.name_number("system");
  const float bonus_per_place = kRecencyBonus / static_cast<float>(segments.size());
  std::vector<float> best(catalog_.sheets().size());
  for (int segment = 0; segment < std::ssize(segments); ++segment) {
    const Catalog::SegmentRow& row = segments[segment];
    const bool of_system = system != kNone && catalog_.steps()[row.step].role == system;
    const float weight =
        (of_system ? kSystemWeight : 1) * (1 + bonus_per_place * static_cast<float>(segment));
    best[row.sheet] = std::max(best[row.sheet], scores[segment] * weight);
  }
  std::vector<std::pair<float, int>> ranked;
  for (int sheet = 0; sheet < std::ssize(best); ++sheet) {
    if (best[sheet] > 0) ranked.emplace_back(best[sheet], sheet);
  }
  std::vector<int> sheets(std::min(count, ranked.size()));
  const auto last = ranked.begin() + std::ssize(sheets);
  std::ranges::nth_element(ranked, last, std::greater());
  std::sort(ranked.begin(), last, std::greater());
  for (std::size_t i = 0; i < sheets.size(); ++i) sheets[i] = ranked[i].second;
  return sheets;
}

// Zero if the filter leaves nothing of it.
int PagePicker::drawn_height(int sheet) const {
  int height = 0;
  for (const int segment : catalog_.sheets()[sheet].segments) {
    if (filter_.allows_segment(segment)) height += catalog_.segments()[segment].height;
  }
  return height == 0 ? 0 : kHeaderHeight + height;
}

bool PagePicker::is_whole_episode(int sheet) const {
  return catalog_.episodes()[catalog_.sheets()[sheet].episode].sheets.size() == 1;
}

std::optional<int> PagePicker::steps_ago(int segment) const {
  const int index = catalog_.segments()[segment].step;
  if (!asker_.episode) return static_cast<int>(catalog_.steps().size()) - 1 - index;
  const Catalog::StepRow& step = catalog_.steps()[index];
  if (step.episode != asker_.episode) return std::nullopt;
  return catalog_.episodes()[step.episode].steps - 1 - step.place_in_episode;
}

std::vector<std::vector<int>> PagePicker::pack(std::vector<int> sheets) const {
  std::ranges::sort(sheets, {},
                    [&](int sheet) { return std::pair(catalog_.sheets()[sheet].episode, sheet); });
  std::vector<std::vector<int>> pages;
  int room = 0;
  for (const int sheet : sheets) {
    const int height = is_whole_episode(sheet) ? drawn_height(sheet) : kPageCapacity;
    if (height > room) {
      pages.emplace_back();
      room = kPageCapacity;
    }
    pages.back().push_back(sheet);
    room -= height;
  }
  return pages;
}

std::vector<PlannedPage> PagePicker::describe(const std::vector<std::vector<int>>& pages) const {
  std::vector<PlannedPage> planned;
  int last_segment = kNone;
  for (const std::vector<int>& sheets : pages) {
    PlannedPage& page = planned.emplace_back();
    const int first_segment = catalog_.sheets()[sheets.front()].segments.front();
    page.follows_previous =
        last_segment != kNone && catalog_.segments()[first_segment].previous == last_segment;
    for (const int sheet : sheets) add_section(sheet, page);
    last_segment = catalog_.sheets()[sheets.back()].segments.back();
  }
  return planned;
}

void PagePicker::add_section(int sheet, PlannedPage& page) const {
  const std::vector<int>& segments = catalog_.sheets()[sheet].segments;
  PlannedSection& section = page.sections.emplace_back();
  section.continued = catalog_.segments()[segments.front()].previous != kNone;
  page.age.restored = page.age.restored || std::ranges::count(asker_.restored_sheets, sheet) > 0;
  for (const int segment : segments) {
    if (!filter_.allows_segment(segment)) continue;
    const Catalog::SegmentRow& row = catalog_.segments()[segment];
    const Catalog::StepRow& step = catalog_.steps()[row.step];

    section.segments.push_back({.step_key = step.key,
                                .number = row.number,
                                .offset = row.offset,
                                .size = row.size,
                                .opens_step = step.first_segment == segment,
                                .index_score = scores_.index[segment],
                                .similarity = similarity(segment)});
    if (const auto age = steps_ago(segment)) {
      page.age.steps_ago = std::min(*age, page.age.steps_ago.value_or(*age));
    }
  }
}

}  // namespace ocrmem
