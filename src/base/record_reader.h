#pragma once

#include <cstddef>
#include <functional>
#include <optional>
#include <string>

#include "base/json.h"
#include "base/line_reader.h"

namespace ocrmem {

// Reads JSON values one at a time: JSON Lines, one document, or several indented values in a row.
class RecordReader {
 public:
  // Is given the error of a line of JSON Lines that cannot be parsed. If it returns, the line is
  // skipped.
  using OnBadLine = std::function<void(const Error&)>;

  // With `on_bad_line`, the file may still be growing: a last line that is sound so far but
  // unfinished is skipped too.
  explicit RecordReader(LineReader& lines, OnBadLine on_bad_line = {})
      : lines_(lines), on_bad_line_(std::move(on_bad_line)) {}

  // An Error names the file and the line. An array of millions of values comes as several.
  std::optional<Json> next();

  // Calls `use(record)` for each, and for each item of one that is an array. An Error that it
  // throws is given the file and the line.
  template <typename Use>
  void for_each_item(const Use& use) {
    while (auto record = next()) {
      try {
        if (!record->is_array()) {
          use(*record);
          continue;
        }
        for (Json& element : *record) {
          ++items_;
          use(element);
        }
      } catch (const Error& error) {
        if (std::string_view(error.what()).starts_with(lines_.name() + ':')) throw;
        throw located(error, items_);
      } catch (const std::bad_alloc&) {
        throw out_of_memory();
      }
    }
  }

  // Where the last record began.
  std::size_t line() const { return line_; }
  std::optional<std::size_t> unfinished_line() const { return unfinished_line_; }

 private:
  std::optional<Json> parse_part();
  std::optional<Json> parse(std::string_view text);
  bool read_text(std::string& text);
  Error out_of_memory() const;
  Error located(const Error& error, std::size_t item) const;

  LineReader& lines_;
  OnBadLine on_bad_line_;
  std::optional<bool> one_a_line_;  // Known from the first record.
  std::size_t line_ = 0;
  std::string text_;        // Of the record at hand,
  std::size_t parsed_ = 0;  // and how much of that has been given out.
  std::size_t lines_in_part_ = 0;
  std::size_t items_ = 0;
  std::optional<std::size_t> unfinished_line_;
};

}  // namespace ocrmem
