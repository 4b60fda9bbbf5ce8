#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

namespace ocrmem {

// A name that a model cannot guess and must copy exactly. Recall, training and evaluation all use
// this one definition.
struct Identifier {
  enum class Kind : std::uint8_t {
    kPath,     // Two adjacent parts of one: net/loop.cc
    kFile,     // loop.cc
    kAddress,  // ada@example.com
    kDate,     // 2031-03-01
    kNumber,   // Four digits or more, and not round: 4410
    kCode,     // Letters and digits: W17, rack-09
    kSnake,    // read_loop
    kCamel,    // readLoop
  };
  static constexpr int kKinds = 8;

  std::string_view text;
  Kind kind;
  bool nested;  // It is a piece of a longer one, as loop.cc is of net/loop.cc.
};

// In order, as views into `text`. An escaped line break or tab separates words, as a real one does.
std::vector<Identifier> find_identifiers(std::string_view text);

}  // namespace ocrmem
