#include "recall/rules/corrections.h"

#include <absl/strings/ascii.h>
#include <absl/strings/str_join.h>

#include <algorithm>
#include <set>
#include <string>
#include <utility>

#include "base/pattern.h"
#include "recall/spans/english.h"

namespace ocrmem {
namespace {

constexpr std::size_t kMaxRemarkBytes = 400;
constexpr int kFollowUpSteps = 4;

bool is_remark(const Candidate& box) {
  return box.is_whole_step() && box.hit.text.size() <= kMaxRemarkBytes && box.is_speech();
}

// What a text says without the words that mark it as a correction. None if it has no such words.
std::optional<std::string> correcting_part(std::string_view text) {
  static const Pattern kMark(R"((?xi)
      ^\W* (?: (?:no|nope|wait|sorry|oops|actually|update)\s*[,:.!—-]\s* | actually\s )+
    | ^[^.?!]*? \b \K no\ longer \b
    | \b (?: correction | scratch\ that | make\ (?:that|it) | I\ meant
           | now (?=[^.?!]*,\ not\ ) | change\ of\ plans? | I\ was\ wrong ) \b)");
  std::optional<std::string> rest;
  kMark.for_each_match(text, [&](std::string_view mark) {
    if (!rest) rest = text;
    rest->replace(mark.data() - text.data(), mark.size(), mark.size(), ' ');
  });
  return rest;
}

bool is_content(Stem stem) {
  const WordFacts facts = facts_of(stem);
  return !facts.is(kStopWord) && !facts.is(kSmallTalk);
}

std::set<Stem> content_of(std::span<const Stem> stems) {
  std::set<Stem> content;
  std::ranges::copy_if(stems, std::inserter(content, content.end()), is_content);
  return content;
}

// As "the day van" and "the night van" do.
bool name_different_things(std::span<const Stem> statement, std::span<const Stem> correction) {
  const auto shared = std::ranges::find_if(correction, [&](Stem stem) {
    return is_content(stem) && std::ranges::count(statement, stem) > 0;
  });
  if (shared == correction.begin() || shared == correction.end()) return false;
  const auto theirs = std::ranges::find(statement, *shared);
  return theirs != statement.begin() && is_content(shared[-1]) && is_content(theirs[-1]);
}

// As "9, not 7" does, of a statement that has no 7.
bool denies_something_else(std::span<const Stem> statement, std::span<const Stem> correction) {
  static const Stem kNot = stems_of("not").front();
  const auto denial = std::ranges::find(correction, kNot);
  const auto denied = std::find_if(denial, correction.end(), is_content);
  return denied != correction.end() && std::ranges::count(statement, *denied) == 0;
}

// A sentence that ends in a figure, as "The retry limit is 3" does.
struct Figure {
  std::string subject;  // Its other words.
  std::string value;
  bool is_setting;  // It says what the subject is, so it does not merely tell of another event.
};

std::vector<Figure> figures_in(std::string_view text, Voice voice) {
  static const Pattern kSentence(R"((?:[^.!?;\n]|\.(?=\w))++)");
  static const Pattern kWord(R"([\w$#]+(?:[.,:/-]\w+)*|=)");
  std::vector<Figure> figures;
  kSentence.for_each_match(text, [&](std::string_view sentence) {
    if (text.substr(sentence.data() + sentence.size() - text.data()).starts_with('?')) return;
    std::vector<std::string> words;
    kWord.for_each_match(sentence, [&](std::string_view word) {
      std::string lower = absl::AsciiStrToLower(word);
      if (lower != "now" && lower != "the") words.push_back(std::move(lower));
    });
    const auto has_digit = [](const auto& word) {
      return std::ranges::any_of(word, absl::ascii_isdigit);
    };
    if (words.size() < 3) return;
    // A unit may follow it.
    const auto value = words.end() - (has_digit(words.back()) ? 1 : 2);
    if (!has_digit(*value)) return;
    const auto verb =
        std::find_if(value - std::min<std::ptrdiff_t>(3, value - words.begin()), value,
                     [](const auto& word) { return word == "is" || word == "are" || word == "="; });
    // An agent says "the total is 40" of many things.
    const bool is_setting =
        verb != value && content_of(stems_of(absl::StrJoin(words.begin(), verb, " "))).size() >=
                             (voice == Voice::kUser ? 1U : 2U);
    std::string figure = std::exchange(*value, "");
    figures.push_back({absl::StrJoin(words, " "), std::move(figure), is_setting});
  });
  return figures;
}

// What "We dropped Redis" gives up, if that has a name.
std::vector<Stem> given_up_in(std::string_view text) {
  static const Pattern kDropped(R"((?x) (?<!not\ |n't\ |never\ ) \b
      (?i: dropped | ditched | abandoned | retired | replaced | stopped\ using | no\ longer\ use
         | got\ rid\ of | (?:switched|moved|migrated)\ (?:away\ from|from|off) ) \ \K [\w.+\#-]*\w
      (?= \s*(?:[;,.!]|$) | \ (?:for|with|to|in|and|because)\b ))");
  std::vector<Stem> names;
  kDropped.for_each_match(text, [&](std::string_view name) {
    const std::vector<Stem> stems = stems_of(name);
    if (!stems.empty() && is_content(stems[0]) &&
        (absl::ascii_isupper(name[0]) || facts_of(stems[0]).rarity == 1))
      names.push_back(stems[0]);
  });
  return names;
}

struct Remark {
  Remark(const Candidate& box, std::size_t place) : box(box), place(place) {
    const std::optional<std::string> part = correcting_part(box.hit.text);
    corrects = part.has_value();
    for (const Span& span : box.spans())
      words.insert(words.end(), span.stems.begin(), span.stems.end());
    if (part) new_words = stems_of(*part);
    figures = figures_in(part.value_or(box.hit.text), box.voice());
    given_up = given_up_in(box.hit.text);
  }

  const Candidate& box;
  std::size_t place;
  bool corrects;
  std::vector<Stem> words;
  std::vector<Stem> new_words;  // Without those that mark it as a correction.
  std::vector<Figure> figures;
  std::vector<Stem> given_up;
};

enum class Bearing {
  kNone,
  kFollows,   // It only makes sense after the statement, as "No, make that 9" does.
  kRestates,  // It names the subject again, as "Correction: the van leaves at 9" does.
};

Bearing bearing_on(const Remark& said, const Remark& later, bool speaks_next) {
  for (const Figure& old : said.figures) {
    for (const Figure& figure : later.figures) {
      if (old.subject == figure.subject && old.value != figure.value &&
          (figure.is_setting || said.corrects))
        return Bearing::kRestates;
    }
  }
  if (!later.corrects && later.given_up.empty()) return Bearing::kNone;
  const std::set<Stem> subject = content_of(said.words);
  const auto is_shared = [&](Stem stem) { return subject.contains(stem); };
  if (said.given_up.empty() && std::ranges::any_of(later.given_up, is_shared)) {
    return std::ranges::count_if(content_of(later.words), is_shared) >= 2 ? Bearing::kRestates
                                                                          : Bearing::kFollows;
  }
  if (!later.corrects || name_different_things(said.words, later.new_words) ||
      denies_something_else(said.words, later.new_words))
    return Bearing::kNone;
  const std::set<Stem> content = content_of(later.new_words);
  const auto shared = std::ranges::count_if(content, is_shared);
  if (shared >= 2 && 2 * shared >= std::ssize(subject)) return Bearing::kRestates;
  return speaks_next && !content.empty() && std::ssize(content) - shared <= 2 ? Bearing::kFollows
                                                                              : Bearing::kNone;
}

// Whether it is the speaker's next step, among those that were read.
bool speaks_next(std::span<const Candidate> boxes, const Remark& said, const Remark& later) {
  const Position& first = said.box.segment.position;
  const Position& second = later.box.segment.position;
  if (first.episode != second.episode || second.place - first.place > kFollowUpSteps) return false;
  const auto rest = boxes.subspan(said.place + 1);
  const auto next = std::ranges::find_if(
      rest, [&](const Candidate& box) { return box.hit.role == said.box.hit.role; });
  return next != rest.end() && &*next == &later.box;
}

}  // namespace

void mark_corrections(std::span<const Candidate> boxes, std::size_t depth, Verdicts& verdicts) {
  std::vector<std::size_t> statements = verdicts.leaders(depth);
  std::erase_if(statements, [&](std::size_t box) { return !is_remark(boxes[box]); });
  if (statements.empty()) return;
  std::vector<Remark> remarks;
  for (std::size_t i = 0; i < boxes.size(); ++i) {
    if (is_remark(boxes[i]) && verdicts[i].copies > 0) remarks.emplace_back(boxes[i], i);
  }
  for (const std::size_t statement : statements) {
    const Remark& said = *std::ranges::find(remarks, statement, &Remark::place);
    const Remark* last = &said;
    Bearing bearing = Bearing::kNone;
    for (const Remark& later : remarks) {
      if (!is_newer(later.box.hit, last->box.hit)) continue;
      const Bearing found = bearing_on(said, later, speaks_next(boxes, said, later));
      if (found == Bearing::kNone) continue;
      last = &later;
      bearing = found;
    }
    if (bearing == Bearing::kNone) continue;
    verdicts[statement].correction = last->place;
    if (bearing == Bearing::kRestates) verdicts[statement].superseded_by = last->box.hit.step;
    verdicts.pass_place(statement, last->place, bearing == Bearing::kFollows);
  }
}

}  // namespace ocrmem
