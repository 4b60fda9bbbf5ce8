#include "recall/read/picture_pages.h"

#include <algorithm>
#include <map>
#include <numeric>

#include "screens/marks.h"
#include "store/screen_steps.h"

namespace ocrmem {
namespace {

// By step key.
std::map<std::int64_t, LoadedPage> draw_best_pictures(Storage& storage, std::string_view scope,
                                                      std::span<const LoadedPage> pages,
                                                      std::size_t limit, int resolution) {
  std::map<std::int64_t, LoadedPage> screens;
  std::map<std::int64_t, float> scores;
  for (const LoadedPage& page : pages) {
    for (const Candidate& box : page.candidates) {
      if (box.hit.rects.empty()) continue;
      screens[box.segment.step_key].candidates.push_back(box);
      scores[box.segment.step_key] = std::max(scores[box.segment.step_key], box.segment.own_score);
    }
  }
  std::vector<std::pair<float, std::int64_t>> ranked;
  for (const auto& [key, score] : scores) ranked.emplace_back(score, key);
  std::ranges::sort(ranked, std::greater());

  std::map<std::int64_t, LoadedPage> pictures;
  for (const auto& [score, key] : std::span(ranked).first(std::min(limit, ranked.size()))) {
    LoadedPage& page = screens[key];
    const std::string& name = page.candidates.front().hit.images.front();
    const auto image = storage.ask([&](Reader& reader) { return reader.image(scope, name); });
    if (!image) continue;
    std::vector<Rect> boxes;
    for (const Candidate& box : page.candidates) {
      const std::vector<Rect>& rects = box.hit.rects;
      boxes.push_back(std::accumulate(rects.begin(), rects.end(), rects[0], bounds_of));
    }
    try {
      page.picture = page_of_image(*image, boxes, resolution);
    } catch (const Error&) {
      continue;  // A reader of the user's own may know a format that we cannot draw.
    }
    page.resolution = resolution;
    pictures[key] = std::move(page);
  }
  return pictures;
}

void remove_boxes(LoadedPage& page, const std::function<bool(const Candidate&)>& is_moved) {
  auto candidate = page.candidates.begin();
  for (PageSection& section : page.sections) {
    std::vector<BoxContent> kept;
    for (BoxContent& box : section.boxes) {
      if (!is_moved(*candidate++)) kept.push_back(std::move(box));
    }
    section.boxes = std::move(kept);
  }
  std::erase_if(page.sections, [](const PageSection& section) { return section.boxes.empty(); });
  std::erase_if(page.candidates, is_moved);
}

}  // namespace

void show_as_pictures(Storage& storage, std::string_view scope, std::vector<LoadedPage>& pages,
                      int limit, int resolution) {
  auto pictures = draw_best_pictures(storage, scope, pages, limit, resolution);
  for (LoadedPage& page : pages) {
    remove_boxes(page, [&](const Candidate& box) {
      return !box.hit.rects.empty() && pictures.contains(box.segment.step_key);
    });
  }
  std::erase_if(pages, [](const LoadedPage& page) { return page.candidates.empty(); });
  for (auto& [key, page] : pictures) pages.push_back(std::move(page));
  for (LoadedPage& page : pages) {
    int mark = 0;
    for (Candidate& box : page.candidates) box.hit.mark = ++mark;
  }
}

}  // namespace ocrmem
