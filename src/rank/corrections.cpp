#include "rank/corrections.h"

#include <algorithm>
#include <set>
#include <string>
#include <utility>

#include "base/pattern.h"
#include "rank/english.h"

namespace ocrmem {
namespace {

constexpr std::size_t kMaxRemarkBytes = 400;
constexpr int kFollowUpSteps = 4;

bool is_remark(const RankedBox& box) {
  return box.is_whole_step() && box.hit.text.size() <= kMaxRemarkBytes &&
         box.voice() != Voice::kCall && box.voice() != Voice::kResult;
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

}  // namespace

std::optional<Correction> find_correction(std::span<const RankedBox> boxes, std::size_t statement) {
  const RankedBox& said = boxes[statement];
  if (!is_remark(said)) return std::nullopt;
  const std::vector<Stem> words = stems_of(said.hit.text);
  const std::set<Stem> subject = content_of(words);
  std::optional<Correction> last;
  bool spoke_since = false;
  for (std::size_t i = 0; i < boxes.size(); ++i) {
    const RankedBox& later = boxes[i];
    if (later.hit.sequence <= said.hit.sequence) continue;
    const bool speaks_next =
        later.hit.episode == said.hit.episode && later.hit.role == said.hit.role &&
        !std::exchange(spoke_since, true) &&
        later.segment.setting.place - said.segment.setting.place <= kFollowUpSteps;
    const auto part = is_remark(later) ? correcting_part(later.hit.text) : std::nullopt;
    if (!part) continue;
    const std::vector<Stem> new_words = stems_of(*part);
    if (name_different_things(words, new_words) || denies_something_else(words, new_words))
      continue;
    const std::set<Stem> content = content_of(new_words);
    const auto shared = std::ranges::count_if(content, [&](Stem s) { return subject.contains(s); });
    const bool restates = shared >= 2 && 2 * shared >= std::ssize(subject);
    const bool follows = speaks_next && !content.empty() && std::ssize(content) - shared <= 2;
    if ((restates || follows) && (!last || later.hit.sequence > boxes[last->box].hit.sequence))
      last = {i, restates};
  }
  return last;
}

}  // namespace ocrmem
