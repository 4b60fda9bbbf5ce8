#pragma once

#include <cstddef>
#include <string_view>
#include <vector>

#include "page/segmenter/segmenter.h"

namespace ocrmem {

// The runs of base64, on one line or wrapped, that are at least `min_bytes` long.
std::vector<Segment> find_blobs(std::string_view text, std::size_t min_bytes);

// The blocks that an earlier recall returned. Indexing them would bury their sources in echoes.
std::vector<Segment> find_recalled_blocks(std::string_view text);

}  // namespace ocrmem
