#pragma once

#include <string>
#include <string_view>
#include <vector>

// The words that the index knows a text by. They hold no ASCII but small letters, digits and '_',
// so none can be FTS5 syntax; FTS5 stems them.
namespace ocrmem {

// Appends the terms of a tidied text, each followed by a space, and returns how many. An identifier
// gives itself and its parts; a script without spaces gives its characters and their pairs.
int append_terms(std::string_view tidied, std::string& terms);

// The commonest English words, with spaces between.
std::string_view stop_words();

// The distinct terms of any text, without stop words unless it has nothing else.
std::vector<std::string> query_terms(std::string_view query);

}  // namespace ocrmem
