#include "page/resolution.h"

#include <algorithm>
#include <utility>

#include "ocrmem/page.h"

namespace ocrmem {

std::vector<int> choose_resolutions(std::span<const PageAge> pages,
                                    const ResolutionOptions& options) {
  std::vector<int> resolutions(
      pages.size(), options.mode == ResolutionMode::kHigh ? kHighResolution : kLowResolution);
  if (options.mode != ResolutionMode::kAdaptive) return resolutions;

  std::vector<std::pair<int, std::size_t>> recent;  // Steps ago and page, later pages first.
  for (std::size_t page = pages.size(); page-- > 0;) {
    const auto& [steps_ago, restored] = pages[page];
    if (restored) resolutions[page] = kHighResolution;
    if (steps_ago && *steps_ago < options.recent_steps) recent.emplace_back(*steps_ago, page);
  }
  std::ranges::stable_sort(recent, {}, &std::pair<int, std::size_t>::first);
  if (std::cmp_greater(recent.size(), options.max_recent_pages)) {
    recent.resize(std::max(options.max_recent_pages, 0));
  }
  for (const auto& [steps_ago, page] : recent) resolutions[page] = kHighResolution;
  return resolutions;
}

}  // namespace ocrmem
