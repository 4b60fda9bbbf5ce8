#pragma once

#include <bitset>
#include <map>
#include <set>

#include "store/masking.h"

namespace ocrmem {

inline constexpr std::string_view kRedacted = "[redacted]";

// Finds texts of which it knows only the sizes and hashes.
class Redactions {
 public:
  // What is kept of a text. It is a part of the bank format.
  static std::string seal_of(std::string_view text);
  static bool is_seal(std::string_view seal);

  void add(std::string_view seal);
  bool empty() const { return by_size_.empty(); }

  // Puts kRedacted in their places in the text and the metadata. False if there are none.
  bool apply(Step& step) const;
  // As mask_words().
  std::vector<Rect> apply(std::string& text, std::vector<PlacedWord>& words) const;

 private:
  struct Seals {
    std::bitset<1 << 16> tags;  // So short that they tell little of a text.
    std::set<std::string, std::less<>> whole;
  };

  std::vector<ByteRange> find(std::string_view text) const;

  std::map<std::size_t, Seals> by_size_;
};

}  // namespace ocrmem
