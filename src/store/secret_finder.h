#pragma once

#include <vector>

#include "store/unescaped.h"

namespace ocrmem {

// What the secret rules match in an unescaped text. The ranges may overlap, and are in no order.
std::vector<ByteRange> match_secret_rules(std::string_view text);

}  // namespace ocrmem
