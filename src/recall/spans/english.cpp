#include "recall/spans/english.h"

#include <absl/container/flat_hash_map.h>

#include <cmath>
#include <string_view>
#include <utility>

#include "store/terms.h"

namespace ocrmem {
namespace {

constexpr std::pair<WordClass, std::string_view> kWordsOfClass[] = {
    {kSmallTalk,
     "yes yeah yep yup y n nope nah ok okay k alright sure fine good great nice cool perfect "
     "awesome excellent thanks thank thx please pls continue proceed go going ahead carry keep "
     "next done lgtm sounds looks hi hello hey bye sorry hmm wait stop again try retry now let "
     "right exactly agreed got don never mind nevermind bother much well oh"},
    {kAsksWhy, "why reason rationale cause"},
    {kAsksHow, "how"},
    {kAsksWhich, "which what who"},
    {kAsksWhere, "where"},
    {kAsksWhen, "when date day time"},
    {kAsksAmount, "many much number count long duration size price cost total"},
    {kAsksIdentifier, "id hash number name url link path address identifier"},
    {kLooksBack, "did was were had before earlier previous last originally first remind again"},
    {kOfSpeaker, "i my me mine"},
    {kOfBoth, "we our us"},
    {kOfListener, "you your"},
    {kOfFailure,
     "error fail failure exception crash panic broke broken wrong bug problem invalid denied "
     "refused rejected traceback fatal warning complain"},
    {kOfCommand, "command run ran invoke flag option script call query search"},
    {kOfResult, "result output print return pass show report created status"},
    {kOfChange, "fix change update solve resolve replace added remove workaround"},
    {kOfChoice, "decide decision choose chose settle approach option instead rather recommend"},
    {kOfWish, "want ask said say told prefer should rule instruction request"},
    {kOfReason, "because since so therefore means cause reason otherwise"},
    {kOfCode, "function method class type field file variable constant define code test"},
    {kOfIntent, "let ll will going need"},
    {kOfOutset, "first originally initially earlier previously old tried attempt"},
    {kOfEnding, "finally end eventually ultimately now currently still latest today"},
    {kOfRetraction,
     "actually instead right mistake revert longer rather wait real removed renamed"},
    {kOfGuess, "might maybe could probably likely perhaps seems would may suspect"},
    {kOfDenial, "no not t never cannot without"},
    {kOfSuccess, "done fixed pass summary complete committed works"},
};

// A word's rarity goes by the logarithm of its rank, and is 1 at this rank.
constexpr float kRankOfRareWord = 30'000;

absl::flat_hash_map<Stem, WordFacts> read_words() {
  absl::flat_hash_map<Stem, WordFacts> words;
  float rank = 0;
  for (const Stem stem : stems_of_terms(common_words())) {
    words.try_emplace(stem, WordFacts{.rarity = std::log(++rank) / std::log(kRankOfRareWord)});
  }
  for (const Stem stem : stems_of_terms(stop_words())) words[stem].classes |= 1U << kStopWord;
  for (const auto& [word_class, members] : kWordsOfClass) {
    for (const Stem stem : stems_of_terms(members)) words[stem].classes |= 1U << word_class;
  }
  return words;
}

}  // namespace

WordFacts facts_of(Stem stem) {
  static const absl::flat_hash_map<Stem, WordFacts> kWords = read_words();
  const auto found = kWords.find(stem);
  return found == kWords.end() ? WordFacts() : found->second;
}

}  // namespace ocrmem
