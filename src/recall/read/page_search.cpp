#include "recall/read/page_search.h"

#include <algorithm>

#include "recall/read/locate.h"
#include "recall/read/picture_pages.h"

namespace ocrmem {

void PageSearch::locate_in(std::span<LoadedPage> batch, std::string_view query,
                           const RecallOptions& recall, Shortlist& shortlist) const {
  Recall& result = shortlist.account;
  std::vector<Page> pages;
  if (options_.locator || recall.keep_pages) {
    for (const LoadedPage& page : batch) pages.push_back(lay_out(renderer_, page));
  }
  if (options_.locator) {
    const LocateRequest asked{
        .query = query,
        .pages = pages,
        .draw_text = [this](std::string_view text) { return renderer_.draw_text(text); },
        .stop = recall.stop};
    const Location location = locate(*options_.locator, asked, batch);
    result.visual_tokens += location.visual_tokens;
    result.has_probabilities &= location.has_probabilities;
    shortlist.known_to_ranker = location.known_to_ranker;
    if (recall.shortlist) join_prior(options_.locator->prior_weights(), index_score_of, batch);
    if (recall.shortlist && options_.encoder)
      join_prior(options_.locator->encoder_weights(), similarity_of, batch);
  } else {
    locate(*options_.text_locator, query, batch);
  }
  if (recall.keep_pages) std::ranges::move(pages, std::back_inserter(result.pages));
}

Shortlist PageSearch::run(std::string_view query, Plan planned, const RecallOptions& recall,
                          const std::function<bool(const Hit&)>& leave_out) const {
  Shortlist shortlist{std::move(planned)};
  Recall& result = shortlist.account;
  StepNotes& notes = shortlist.notes;
  const std::span<const PlannedPage> plan = shortlist.plan.pages;
  std::vector<PageAge> ages(plan.size());
  std::ranges::transform(plan, ages.begin(), &PlannedPage::age);
  const std::vector<int> resolutions = choose_resolutions(ages, options_.resolution);

  // A text locator sees all passages at once, since its scores are relative to the best.
  const std::size_t batch_size = options_.locator ? recall.max_pages : plan.size();
  for (std::size_t first = 0; first < plan.size(); first += batch_size) {
    if (recall.stop.stop_requested()) throw Error(ErrorCode::kCancelled, "the recall was stopped");
    const std::size_t count = std::min(batch_size, plan.size() - first);
    std::vector<LoadedPage> batch =
        load_pages(storage_, plan.subspan(first, count),
                   std::span(resolutions).subspan(first, count), notes, leave_out);
    if (batch.empty()) continue;
    if (options_.locator && options_.locator->sees_pictures()) {
      // A screenshot never fades, as its letters are small already.
      const bool is_low = options_.resolution.mode == ResolutionMode::kLow;
      show_as_pictures(storage_, recall.scope, batch, recall.max_pages,
                       is_low ? kLowResolution : kHighResolution);
    }
    locate_in(batch, query, recall, shortlist);
    for (LoadedPage& page : batch) {
      ++result.pages_read;
      if (page.restored) result.restored_pages.push_back(result.pages_read);
      for (Candidate& candidate : page.candidates) {
        candidate.hit.page = result.pages_read;
        candidate.hit.resolution = page.resolution;
        candidate.hit.from_other_episode =
            !recall.asker.empty() && candidate.hit.episode != recall.asker;
        shortlist.boxes.push_back(std::move(candidate));
      }
    }
  }
  refresh_candidates(storage_, recall.scope, shortlist.plan, shortlist.boxes, notes);
  result.damaged.assign(notes.damaged.begin(), notes.damaged.end());
  return shortlist;
}

}  // namespace ocrmem
