#include "agent/guide/sentences.h"

#include <absl/strings/ascii.h>
#include <absl/strings/match.h>
#include <absl/strings/str_cat.h>
#include <absl/strings/str_split.h>

#include <algorithm>

#include "base/pattern.h"
#include "logs/formats/shared/claude_code.h"
#include "logs/formats/shared/wrappers.h"
#include "recall/spans/english.h"

namespace ocrmem {
namespace {

constexpr std::size_t kLongestRule = 320;

// OPEN is where a clause starts, and NOT a "do not" however it is typed.
Pattern wording(std::string_view alternatives) {
  return Pattern(absl::StrCat(R"re((?xi) (?(DEFINE)
      (?<OPEN> (?: ^ | [;:,(—–] | \s- | \b(?:and|but|so)\b ) [\s*_-]* (?:\d+[.)]\s)?
               (?: (?:no|yes|ok|okay|also|and|please|oh|btw|just)\b [\s,]* )* )
      (?<NOT> (?: do\ ?n['’]?t | do\ not ) \b )) (?:)re",
                              alternatives, ")"));
}

bool is_for_now(std::string_view sentence) {
  static const Pattern kForNow = wording(R"re(
      \b(?: for\ now | yet | this\ time | today | right\ now | for\ the\ moment | at\ the\ moment |
            (?:in|for|on)\ this\ (?:one|branch|PR|commit|session|task|run|change|case) )\b)re");
  return kForNow.is_in(sentence);
}

std::size_t count_shared(const std::vector<Stem>& a, const std::vector<Stem>& b) {
  return std::ranges::count_if(a, [&](Stem stem) { return std::ranges::binary_search(b, stem); });
}

}  // namespace

std::string_view persons_words(const Step& step) {
  const std::string_view text = step.text;
  if (absl::StrContains(step.meta, R"("written_by")")) return {};
  if (const auto reason = claude_code::start_of_reason(step)) return text.substr(*reason);
  static const Pattern kHarness = wording(
      R"re(^(?: This\ session\ is\ being\ continued | Operation\ stopped\ by\ hook |
                Stop\ hook\ feedback | Base\ directory\ for\ this\ skill | Warmup$ ))re");
  if (step.role != "user" || kHarness.is_in(text.substr(0, 64))) return {};
  const std::vector<Step> parts = part_from_wrappers({{.text = step.text}});
  if (parts.empty() || parts.back().role != "user") return {};
  const std::size_t begin = text.rfind(parts.back().text);
  return begin == std::string_view::npos ? "" : text.substr(begin, parts.back().text.size());
}

std::vector<std::string_view> typed_sentences(std::string_view words) {
  static const Pattern kSentence(
      R"re((?x) \S (?: `[^`]*+` | "[^"]*+" | \b(?:e\.g|i\.e|etc|vs)\. | \.{2,} | . )*?
                                           (?: [.!?]+ \)? (?=\s) | (?=\s*$) ))re");
  static const Pattern kOwnList =
      wording(R"re(\b(?: rules? | conventions? | remember | from\ now\ on | going\ forward )\b)re");
  static const Pattern kIntroduction = wording(R"re(
      \b(?: this | these | here | following | below | got | says? | said | wrote | reads? | feedback | review |
            comments? | errors? | output | logs? | page | text | e?mail | message | summari[sz]e | translate )\b)re");
  const bool is_long = words.size() > kTypedBytes;
  std::vector<std::string_view> sentences;
  bool in_code = false;
  for (std::string_view line : absl::StrSplit(words.substr(0, kTypedBytes), '\n')) {
    line = absl::StripAsciiWhitespace(line);
    if (line.empty() && is_long) break;
    in_code ^= line.starts_with("```");
    if (in_code || line.starts_with("```") || line.starts_with('>') || line.starts_with("%%"))
      continue;
    kSentence.for_each_match(line, [&](std::string_view found) { sentences.push_back(found); });
    if (line.ends_with(':') && kIntroduction.is_in(line) && !kOwnList.is_in(line)) return sentences;
  }
  if (is_long && !sentences.empty() &&
      std::cmp_greater_equal(sentences.back().end() - words.begin(), kTypedBytes - 1))
    sentences.pop_back();  // It was cut.
  return sentences;
}

Force force_of(std::string_view sentence) {
  static const Pattern kOrder = wording(R"re(
      \b(?: from\ (?:now|here)\ on | going\ forwards? | henceforth | as\ a\ rule | whatever\ happens |
            no\ matter\ what | at\ all\ times | under\ (?:no|any)\ circumstances )\b |
      (?&OPEN) (?: always | never(?!\ ?mind) | (?&NOT)\ ever | only\ ever | in\ (?:the\ )?future, )
        \ (?! \w+(?:ed|[^s]s)\b | the\b | been\b | seen\b | had\b | got\b ) |
      (?&OPEN) (?: remember(?:\ that|\ to\ always|[:,]) | (?:new\ )?rule: ) |
      \b(?: (?:we|you)\ (?:should|must) | sure\ (?:to|you) )\ (?:always|never)\b | \bmust\ (?:always|never)\b)re");
  static const Pattern kHabit = wording(R"re(
      (?&OPEN) we\ (?: always | never | only\ use | (?:moved|switched|migrated)\ (?:to|from) )\b |
      (?:^|\() we\ (?: use | prefer | (?:(?&NOT)|no\ longer)\ (?:use|have\ an?|want|allow|support) )\b |
      \bI\ (?: (?&NOT) | never | always )\ want\b | ^(?:I\ )?prefer\b |
      (?: ^ | [;:—] ) (?&OPEN)? \s* (?: (?&NOT) | avoid | stop(?=\ \w+ing\b) )\ (?!
        (?: worry|bother|know|think|forget|have|see|need|understand|like|care|you|we|I|they )\b |
        \w+\ (?: it|this|that|them|these|those|any(?!thing\ (?:in|under)) ) ) |
      \bwe\b [^.!?]* \b(?: on\ purpose | by\ design | deliberately | intentionally )\b |
      \b(?:wherever|whenever)\ (?: we\ can | you\ can | possible )\b |
      (?&OPEN) (?: whenever | (?:every|each|any)\ time )\ you\b |
      \bin\ this\ (?:repo|repository|project|codebase),?\ (?:we\ )? (?:use|want|prefer|keep|write)\b |
      \b(?:should\ be|is)\ (?:the\ |our\ )?source\ of\ truth\b |
      \b(?:the|our)\ (?:\w+\ )?(?: directive | policy | convention | principle | rule )\ (?:here\ )?is\b |
      ^keep\ (?:our|all|every)\b |
      (?&OPEN) use\ \S+\ ?(?: here\b | ,?\ ?(?:not|never)\ \S ))re");
  // A sentence that only quotes an order gives none.
  static const Pattern kQuoted(R"re(["“][^"”]{20,}["”])re");
  if (sentence.size() > kLongestRule || sentence.ends_with(':')) return Force::kNone;
  const Force force = kOrder.is_in(sentence)   ? Force::kOrder
                      : kHabit.is_in(sentence) ? Force::kHabit
                                               : Force::kNone;
  if (force == Force::kNone || is_question(sentence) || is_for_now(sentence) ||
      kQuoted.is_in(sentence))
    return Force::kNone;
  return subject_of(sentence).empty() ? Force::kNone : force;
}

bool corrects(std::string_view sentence) {
  static const Pattern kCorrection = wording(R"re(
      ^(?: no | not | nope | wait | stop | actually | sorry )\b\W*\w |
      \b(?: (?&NOT) | never | always | must | instead | rather | revert | avoid | wrong | let['’]?s\ not |
            should(?:n['’]?t|\ not) | I\ meant? | I['’]d\ prefer )\b)re");
  return sentence.size() <= kLongestRule && !is_question(sentence) &&
         (kCorrection.is_in(sentence) || force_of(sentence) != Force::kNone);
}

bool is_question(std::string_view text) {
  static const Pattern kQuestion = wording(R"re(
      (?:\?|？) [^\w]*$ | ^(?: what|which|where|who|why|how|can|could|is|are|does|did|do\ (?:we|you|I) )\b)re");
  return kQuestion.is_in(text);
}

bool is_errand(std::string_view prompt) {
  static const Pattern kErrand =
      wording(R"re(^(?: (?:can|could|would|will)\ (?:you|we) | please | let['’]?s )\b
      (?! \ (?:tell|remind)\ me | \ remember | \ recall ))re");
  return kErrand.is_in(prompt);
}

bool asks_for_last_session(std::string_view prompt) {
  constexpr std::size_t kLongestAsking = 200;
  static const Pattern kAsking = wording(R"re(
      \bwhere\ (?:did\ |had\ )?(?:we|I|you)\ (?:(?:leave|left)\ (?:it\ )?off | stop(?:ped)?\b | get\ to\W*$) |
      \bwhere\ (?:were\ we|was\ I)\W*$ |
      \bwhat\ (?:were\ we|was\ I)\ (?:last\ )?(?:working\ on|doing)\b |
      \b(?: continue | resume | pick\ up | carry\ on | recap | what\ did\ we\ do )\b [^.!?]*
        \b(?: (?:last|previous)\ (?:session|time|conversation|chat) | yesterday )\b)re");
  return prompt.size() <= kLongestAsking && kAsking.is_in(prompt);
}

std::vector<Stem> subject_of(std::string_view text) {
  static const std::vector<Stem> kOfAnyRequest = stems_of(
      "use run make do fix change add want need please always never ever only must should don t "
      "dont longer stop avoid instead rather prefer project repo future remember forward one these "
      "those thing anything everything also just s ll d m re ve");
  std::vector<Stem> stems = stems_of(text);
  std::erase_if(stems, [](Stem stem) {
    const WordFacts facts = facts_of(stem);
    return facts.is(kStopWord) || facts.is(kSmallTalk) ||
           std::ranges::count(kOfAnyRequest, stem) > 0;
  });
  std::ranges::sort(stems);
  stems.erase(std::ranges::unique(stems).begin(), stems.end());
  return stems;
}

Demands::Demands(std::string_view rule) {
  static const Pattern kClause(R"re((?xi) (?: instead\ of | rather\ than | \w )
      (?: (?! [,;()]|[.:!]\s | \b(?:but|instead\ of|rather\ than|because|since|and\ (?:never|not))\b ) . )*)re");
  static const Pattern kForbids = wording(
      R"re(\b(?: never | not | (?&NOT) | \w+n['’]t | no\ longer | avoid | stop | instead\ of | rather\ than )\b)re");
  static const Pattern kNumber(R"(\b\d+\b)");
  kClause.for_each_match(rule, [&](std::string_view text) {
    Clause clause{subject_of(text), {}, kForbids.is_in(text)};
    kNumber.for_each_match(text, [&](std::string_view number) {
      for (const Stem stem : stems_of(number)) {
        clause.numbers.push_back(stem);
        std::erase(clause.subject, stem);
      }
    });
    if (!clause.subject.empty()) clauses_.push_back(std::move(clause));
  });
}

bool Demands::contradicts(const Demands& other) const {
  for (const Clause& own : clauses_) {
    for (const Clause& theirs : other.clauses_) {
      const std::size_t shared = count_shared(own.subject, theirs.subject);
      if (shared < std::max(own.subject.size(), theirs.subject.size())) continue;
      const bool sets_other_number =
          !own.forbids && !theirs.forbids && !own.numbers.empty() && !theirs.numbers.empty();
      if (own.numbers == theirs.numbers ? own.forbids != theirs.forbids : sets_other_number)
        return true;
    }
  }
  return false;
}

}  // namespace ocrmem
