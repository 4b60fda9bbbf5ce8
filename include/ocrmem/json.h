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

// The fields are scope, since, until and outcome.
OCRMEM_API EpisodeOptions episode_options_from_json(std::string_view json);

// The text, with the other fields of the native format.
OCRMEM_API Step step_from_json(std::string_view fields, std::string_view text);

// The fields are named after the command's flags. docs/c.md lists them.
OCRMEM_API BankOptions bank_options_from_json(std::string_view json);

// Any hits as a block for a prompt, with no choice made among them.
OCRMEM_API std::string to_block(std::span<const Hit> hits);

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

// Reads a query a line, whose fields override `defaults`. An Error names the line and the cause.
OCRMEM_API std::vector<Query> read_queries(std::istream& stream, const std::string& name,
                                           const Query& defaults = {});

}  // namespace ocrmem
