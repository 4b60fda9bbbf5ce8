#pragma once

#include <cstdint>

#include "store/stems.h"

// The little that the ranker knows of English. A word of another language is rare, and of no class.
namespace ocrmem {

enum WordClass : std::uint8_t {
  kStopWord,
  kSmallTalk,  // Agrees, declines, greets or urges, and names nothing.
  kAsksWhy,
  kAsksHow,
  kAsksWhich,
  kAsksWhere,
  kAsksWhen,
  kAsksAmount,
  kAsksIdentifier,
  kLooksBack,
  kOfSpeaker,
  kOfBoth,
  kOfListener,
  kOfFailure,
  kOfCommand,
  kOfResult,
  kOfChange,
  kOfChoice,
  kOfWish,
  kOfReason,
  kOfCode,
  kOfIntent,
  kWordClasses,  // The rest tell an ending from an attempt.
  kOfOutset = kWordClasses,
  kOfEnding,
  kOfRetraction,
  kOfGuess,
  kOfDenial,
  kOfSuccess,
};

struct WordFacts {
  std::uint32_t classes = 0;  // A bit for each WordClass.
  float rarity = 1;           // From 0 for the commonest word to 1 for one that is not common.

  bool is(WordClass word_class) const { return (classes >> word_class & 1U) != 0; }
};

WordFacts facts_of(Stem stem);

}  // namespace ocrmem
