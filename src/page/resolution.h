#pragma once

#include <optional>
#include <span>
#include <vector>

#include "ocrmem/export.h"
#include "ocrmem/page.h"

namespace ocrmem {

// A page as one asker sees it.
struct PageAge {
  // How many of the asker's steps came after its newest on this page. None if it has none here.
  std::optional<int> steps_ago{};
  bool restored = false;  // The asker had a hit here while the page was low.
};

// The resolution of each page, given in stored order.
OCRMEM_API std::vector<int> choose_resolutions(std::span<const PageAge> pages,
                                               const ResolutionOptions& options = {});

}  // namespace ocrmem
