#pragma once

#include <optional>
#include <span>

#include "rank/ranked_box.h"

namespace ocrmem {

struct Correction {
  std::size_t box;
  // It names the subject again, as "Correction: the van leaves at 9" does. Otherwise it only
  // follows the statement, as "No, make that 9" does.
  bool restates;
};

// The last short step among the boxes that takes back the short statement in boxes[statement].
std::optional<Correction> find_correction(std::span<const RankedBox> boxes, std::size_t statement);

}  // namespace ocrmem
