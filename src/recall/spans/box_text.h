#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <span>
#include <string_view>
#include <vector>

#include "base/identifiers.h"
#include "recall/spans/english.h"
#include "recall/spans/spans.h"
#include "store/stems.h"

// What the ranker works out about a box whatever the query is, and keeps between recalls.
namespace ocrmem {

using ValueKey = std::uint64_t;

ValueKey value_key(std::string_view identifier);

// One place where an identifier stands.
struct Value {
  ValueKey key;
  std::uint32_t field;  // A hash of the word that names it, such as "order_id".
  std::uint32_t form;   // Equal for #W17 and #W52.
  std::array<Stem, 4> parts;
  Identifier::Kind kind;
  bool nested;
  bool repeated;  // It stands earlier in the span too.
  std::uint8_t length;
  std::uint8_t digits;
};

struct SpanShape {
  float length, words, digits, signs, capitals, spaces, lines, stop_words, rare_words;
  float values, has_code, has_path, asks, introduces, opens_list, has_quote, in_record;
  float of_speaker, of_both, of_listener, of_failure, of_result, of_change, of_choice, of_wish;
  float of_reason, of_intent, small_talk;
};

struct Span : SpanCut {
  std::vector<Stem> stems;
  std::vector<Value> values;
  std::vector<ValueKey> label_values;  // The ids of the records that it is in.
  std::uint64_t fingerprint;           // Equal for spans that differ only by layout.
  int tokens;
  SpanShape shape;
  float rarity = 0;         // The sum of that of its words.
  WordFacts words{};        // The classes of all of them.
  bool introduces = false;  // It ends as "The changes:" does.
  bool is_item = false;     // Of a list.
  bool takes_back = false;  // It opens as "Do not do that" does.
};

struct BoxText {
  std::vector<Span> spans;

  std::size_t bytes() const;
};

// A box of that size as one span, of which nothing is known.
std::shared_ptr<const BoxText> uncut_box(std::size_t size);

// As cut_spans().
std::vector<BoxText> read_boxes(std::string_view text, std::span<const Segment> boxes);

}  // namespace ocrmem
