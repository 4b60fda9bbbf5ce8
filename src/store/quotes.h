#pragma once

#include <string>
#include <string_view>

#include "store/storage.h"

// A step may hold a block that a recall returned, and so a copy of other steps' text.
namespace ocrmem {

// Takes out of the text's blocks the parts of the steps that the scope has forgotten. False if
// there are none.
bool cut_forgotten_quotes(Storage& storage, std::string_view scope, std::string& text);

// Does that to each of the scope's steps. Their old bytes then wait to be erased.
void cut_forgotten_quotes(Storage& storage, std::string_view scope);

}  // namespace ocrmem
