#include "recall/spans/box_text.h"

#include <absl/strings/ascii.h>
#include <xxhash.h>

#include <algorithm>

#include "base/pattern.h"
#include "ocrmem/selection.h"
#include "recall/spans/rows.h"

namespace ocrmem {
namespace {

std::uint32_t form_of(std::string_view identifier) {
  std::string form;
  for (const char byte : identifier) {
    const char kind = absl::ascii_isdigit(byte)   ? '0'
                      : absl::ascii_islower(byte) ? 'a'
                      : absl::ascii_isupper(byte) ? 'A'
                                                  : byte;
    if (kind == '0' || !form.ends_with(kind)) form += kind;
  }
  return value_key(form);
}

std::string_view last_word(std::string_view text) {
  const auto in_word = [](char byte) { return absl::ascii_isalnum(byte) || byte == '_'; };
  while (!text.empty() && !in_word(text.back())) text.remove_suffix(1);
  std::size_t begin = text.size();
  while (begin > 0 && in_word(text[begin - 1])) --begin;
  return text.substr(begin);
}

// The words in its last part, such as those of a file's name.
std::array<Stem, 4> parts_of_value(const Identifier& identifier) {
  std::array<Stem, 4> parts{};
  if (identifier.kind == Identifier::Kind::kNumber) return parts;
  std::string words;
  const std::string_view name = identifier.text.substr(identifier.text.rfind('/') + 1);
  char previous = 0;
  for (const char byte : name.substr(0, name.find_first_of(".@", 1))) {
    if (absl::ascii_isupper(byte) && absl::ascii_islower(previous)) words += ' ';
    words += absl::ascii_isalpha(byte) ? byte : ' ';
    previous = byte;
  }
  const std::vector<Stem> stems = stems_of_terms(words);
  std::copy_n(stems.rbegin(), std::min(stems.size(), parts.size()), parts.begin());
  return parts;
}

std::vector<Value> values_in(std::string_view text) {
  std::vector<Value> values;
  std::uint32_t field = 0;
  const char* read_to = text.data();
  for (const Identifier& identifier : find_identifiers(text)) {
    // The items of a list share the name that the first has.
    const char* const begin = identifier.text.data();
    const bool follows_name = !values.empty() && values.back().digits == 0;
    const std::string_view name =
        last_word({follows_name ? text.data() : std::min(read_to, begin), begin});
    if (!name.empty()) field = value_key(name);
    read_to = std::max(read_to, begin + identifier.text.size());
    const ValueKey key = value_key(identifier.text);
    values.push_back(
        {.key = key,
         .field = field,
         .form = form_of(identifier.text),
         .parts = parts_of_value(identifier),
         .kind = identifier.kind,
         .nested = identifier.nested,
         .repeated = std::ranges::count(values, key, &Value::key) > 0,
         .length = static_cast<std::uint8_t>(std::min<std::size_t>(identifier.text.size(), 255)),
         .digits = static_cast<std::uint8_t>(
             std::ranges::count_if(identifier.text.substr(0, 255), absl::ascii_isdigit))});
  }
  return values;
}

void describe_bytes(std::string_view text, SpanShape& shape) {
  const auto share = [&](auto matches) {
    return share_of(std::ranges::count_if(text, matches), text.size());
  };
  shape.length = share_of(std::min<std::size_t>(text.size(), 400), 200);
  shape.digits = 3 * share(absl::ascii_isdigit);
  shape.signs = 3 * share(absl::ascii_ispunct);
  shape.capitals = 3 * share(absl::ascii_isupper);
  shape.spaces = 3 * share(absl::ascii_isspace);
  const std::string_view bare = absl::StripAsciiWhitespace(text);
  shape.lines = 2 * log_scale(std::ranges::count(bare, '\n'));
  shape.asks = one_if(bare.ends_with('?'));
  shape.introduces = one_if(bare.ends_with(':'));
  shape.opens_list = one_if(bare.find_first_of("-*#|") == 0);
  shape.has_quote = one_if(bare.find('`') != std::string_view::npos);
}

void describe_words(Span& span) {
  SpanShape& shape = span.shape;
  WordFacts& all = span.words;
  for (const Stem stem : span.stems) {
    const WordFacts facts = facts_of(stem);
    const float one = share_of(1, span.stems.size());
    all.classes |= facts.classes;
    span.rarity += facts.rarity;
    shape.stop_words += 2 * one * one_if(facts.is(kStopWord));
    shape.small_talk += one * one_if(facts.is(kSmallTalk));
    shape.rare_words += one * one_if(facts.rarity == 1);
  }
  shape.words = log_scale(span.stems.size());
  for (const auto& [feature, word_class] : {std::pair(&shape.of_speaker, kOfSpeaker),
                                            {&shape.of_both, kOfBoth},
                                            {&shape.of_listener, kOfListener},
                                            {&shape.of_failure, kOfFailure},
                                            {&shape.of_result, kOfResult},
                                            {&shape.of_change, kOfChange},
                                            {&shape.of_choice, kOfChoice},
                                            {&shape.of_wish, kOfWish},
                                            {&shape.of_reason, kOfReason},
                                            {&shape.of_intent, kOfIntent}}) {
    *feature = one_if(all.is(word_class));
  }
  shape.values = 2 * log_scale(span.values.size());
  for (const Value& value : span.values) {
    if (value.kind == Identifier::Kind::kCode) shape.has_code = 1;
    if (value.kind == Identifier::Kind::kPath || value.kind == Identifier::Kind::kFile)
      shape.has_path = 1;
  }
}

void find_ties(std::string_view text, Span& span) {
  static const Pattern kTakesBack(R"((?xi) ^\W* (?: but | however | scratch\ that | never\ mind
      | (?:please\ )? (?:do\ not|don.t|never)\ (?:do|try|use|run)\ (?:that|this|it|so)
      | (?:that|this|it) (?:\ is|.s|\ was|\ would\ be)\ (?:wrong|unsafe|a\ bad|a\ mistake)
      | (?:that|this|it)\ \w+ (?:\ not|n.t)\ (?:work|help)
      | [^.!?\n]{0,80},\ (?:though|however) (?=[.!,:;]) ) \b)");
  static const Pattern kItem(R"(^\s*(?:[-*•]|\d+[.)])\s)");

  const std::string_view bare = absl::StripAsciiWhitespace(text);
  span.introduces = bare.ends_with(':') || bare.ends_with(":**");
  span.is_item = kItem.is_in(text);
  span.takes_back = kTakesBack.is_in(text);
}

Span read_span(SpanCut cut, std::string_view box) {
  const std::string_view text = box.substr(cut.begin, cut.end - cut.begin);
  Span span{std::move(cut), stems_of(text), values_in(text), {}, 0, estimate_tokens(text), {}};
  for (const RecordLabel& label : span.labels) {
    for (const Identifier& found : find_identifiers(label.value)) {
      if (!found.nested) span.label_values.push_back(value_key(found.text));
    }
  }
  span.stems.shrink_to_fit();
  span.values.shrink_to_fit();
  std::string visible(text);
  std::erase_if(visible, absl::ascii_isspace);
  span.fingerprint = value_key(visible);
  span.shape.in_record = one_if(!span.labels.empty());
  describe_bytes(text, span.shape);
  describe_words(span);
  find_ties(text, span);
  return span;
}

}  // namespace

ValueKey value_key(std::string_view identifier) {
  return XXH3_64bits(identifier.data(), identifier.size());
}

std::size_t BoxText::bytes() const {
  std::size_t total = 256;
  for (const Span& span : spans) {
    total += sizeof(Span) + span.stems.size() * sizeof(Stem) + span.values.size() * sizeof(Value) +
             span.labels.size() * 160;
  }
  return total;
}

std::shared_ptr<const BoxText> uncut_box(std::size_t size) {
  BoxText box{std::vector<Span>(1)};
  box.spans[0].end = size;
  return std::make_shared<const BoxText>(std::move(box));
}

std::vector<BoxText> read_boxes(std::string_view text, std::span<const Segment> boxes) {
  std::vector<BoxText> read;
  for (std::vector<SpanCut>& cuts : cut_spans(text, boxes)) {
    const std::string_view box = text.substr(boxes[read.size()].begin);
    std::vector<Span>& spans = read.emplace_back().spans;
    spans.reserve(cuts.size());
    for (SpanCut& cut : cuts) spans.push_back(read_span(std::move(cut), box));
  }
  return read;
}

}  // namespace ocrmem
