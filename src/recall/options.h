#pragma once

#include <string_view>

#include "ocrmem/recall.h"
#include "search/shortlister.h"

namespace ocrmem {

// With the defaults filled in. Throws if one option would leave another unused.
BankOptions completed(BankOptions options);
std::string name_of_locator(const BankOptions& completed_options);

SearchOptions search_of(const RecallOptions& options);

void validate_query(std::string_view query);
void validate(const RecallOptions& options);

}  // namespace ocrmem
