#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "page/segmenter/boundaries.h"

// What a part of a text lacks when it is read alone: the id of its record, the name of its list, or
// the header of its table.
namespace ocrmem {

struct RecordLabel {
  enum class Kind {
    kOwnId,     // The record's first field that is called an id.
    kSecondId,  // Its second.
    kLikelyId,  // A field that looks like an id, of a record that calls none so.
    kName,      // A name or an address, of a record that has no id.
    kHeading,   // The name of a list, or the header of a table.
  };

  Kind kind;
  std::string text;  // Such as `order_id #W17`.
  std::string value{};
};

struct RecordField {
  std::string_view key;
  std::string_view value;
  RecordLabel::Kind kind;
};

// The labels on one line, without those that a heading's call makes needless.
std::string join_labels(std::span<const RecordLabel> labels, std::string_view call);

// The objects and lists of JSON, or of Python's spelling of it, anywhere in a text.
class JsonOutline {
 public:
  explicit JsonOutline(std::string_view text) : text_(text) {}

  // Call it after each character that the scanner reads, with that character's offset.
  void follow(const BoundaryScanner& scanner, std::size_t offset);

  // Outermost first. Empty if the part does not begin inside JSON, or lacks nothing.
  std::vector<RecordLabel> labels_of(std::size_t begin, std::size_t end) const;

 private:
  struct Container {
    std::size_t begin;
    std::size_t end;
    int parent;
    std::string_view key;
    std::vector<RecordField> ids{};
  };

  void end_field(std::size_t offset);

  std::string_view text_;
  std::vector<Container> containers_;
  int open_ = -1;
  int depth_ = 0;
  std::size_t item_begin_ = 0;
  std::string_view key_;
};

// For a part that begins within lines of `name: value`, a table, or a list of bare values.
std::vector<RecordLabel> line_labels_of(std::string_view text, std::size_t begin, std::size_t end);

}  // namespace ocrmem
