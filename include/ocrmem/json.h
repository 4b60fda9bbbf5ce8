#pragma once

#include <iosfwd>
#include <string>
#include <vector>

#include "ocrmem/export.h"
#include "ocrmem/file_history.h"
#include "ocrmem/grep.h"
#include "ocrmem/memory_bank.h"

// The JSON forms that the command uses, for other front ends.
namespace ocrmem {

// One line of the native format, without its line break.
OCRMEM_API std::string to_json(const Step& step);

// One line. A text that is not UTF-8 has U+FFFD in "text", and its exact bytes in "text_base64".
OCRMEM_API std::string to_json(const Recall& recall);
OCRMEM_API std::string to_json(const Selection& selection);

OCRMEM_API std::string to_json(const EpisodeSummary& summary);
OCRMEM_API std::string to_json(const GrepMatch& match);
OCRMEM_API std::string to_json(const FileChange& change);

// The fields are named after the command's flags. docs/c.md lists them.
OCRMEM_API BankOptions bank_options_from_json(std::string_view json);

struct Query {
  std::string text{};
  RecallOptions options{};
  std::string locator{};                      // A name, for the front end to resolve.
  std::string origin{};                       // The file and line.
  std::optional<Window> window{};             // If given, the text is its focus and may be empty.
  std::vector<std::string> unknown_fields{};  // Each in quotes.
};

// Calls recall or recall_for.
OCRMEM_API Recall answer(const MemoryBank& bank, const Query& query);

// A field that looks like a slip for one of ours is an Error.
OCRMEM_API Query query_from_json(std::string_view json, const Query& defaults = {});

// Reads a query a line, whose fields override `defaults`, and gives each to `use` as soon as it has
// come. An Error names the line and the cause.
OCRMEM_API void read_queries(std::istream& stream, const std::string& name, const Query& defaults,
                             const std::function<void(Query)>& use);

}  // namespace ocrmem
