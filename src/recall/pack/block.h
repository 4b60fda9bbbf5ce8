#pragma once

#include <set>
#include <string>
#include <vector>

#include "ocrmem/selection.h"

namespace ocrmem {

struct BlockStyle {
  std::set<std::string_view> cut_short{};  // A mark follows each of these steps.
  bool name_episodes = true;
};

// What a heading shows of a call.
std::string shown_call(std::string_view call);

// The hits' bytes in stored order, under headings, between an opening and a closing line.
std::string compose_block(std::vector<const Hit*> hits, const BlockStyle& style = {});

}  // namespace ocrmem
