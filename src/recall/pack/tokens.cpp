#include <absl/strings/ascii.h>
#include <absl/strings/charset.h>

#include <algorithm>
#include <climits>
#include <cmath>

#include "base/utf8.h"
#include "ocrmem/experimental/tokenizer.h"
#include "ocrmem/selection.h"

// The text is cut much as a byte-level BPE tokenizer cuts it before it merges, and each piece is
// given what such pieces cost DeepSeek's on average, in agents' logs.
namespace ocrmem {
namespace {

// Blocks stray from the average by about 3%, and small ones by more.
constexpr double kMargin = 1.04;
constexpr double kMarginByRoot = 0.8;

template <typename Predicate>
std::string_view leading(std::string_view text, Predicate matches) {
  return text.substr(0, std::ranges::find_if_not(text, matches) - text.begin());
}

double beyond(std::size_t size, std::size_t free) {
  return static_cast<double>(size - std::min(size, free));
}

// Vocabularies hold most English words whole, and more of them after a space. Random letters show
// by their lack of vowels, and other languages by their letters and endings.
double word_tokens(std::string_view word, bool after_space) {
  double tokens = 1 + (after_space ? 0.02 : 0.19) * beyond(word.size(), 4) +
                  (after_space ? 0.2 : 0.05) * beyond(word.size(), 9);
  static constexpr absl::CharSet kVowels("aeiouy");
  std::size_t consonants = 0;
  for (const char byte : word) {
    const char letter = absl::ascii_tolower(byte);
    consonants = kVowels.contains(letter) ? 0 : consonants + 1;
    if (consonants >= 4) tokens += 0.3;
    if (letter == 'j' || letter == 'z') tokens += 0.5;
  }
  if (word.size() < 4) return tokens + (consonants == 3 ? 0.6 : 0);
  if (std::string_view("aiou").find(word.back()) != std::string_view::npos) tokens += 0.7;
  return tokens + (absl::ascii_isupper(word[0]) && after_space ? 0.3 : 0);
}

// Letters and digits with nothing between them.
double alphanumeric_tokens(std::string_view run, bool after_space) {
  const bool has_digit = std::ranges::any_of(run, absl::ascii_isdigit);
  double tokens = 0;
  for (; !run.empty(); after_space = false) {
    std::size_t size = leading(run, absl::ascii_isdigit).size();
    const std::size_t capitals = leading(run, absl::ascii_isupper).size();
    if (size > 0) {
      tokens += std::ceil(static_cast<double>(size) / 3) + (after_space ? 1 : 0);
    } else {
      size = capitals > 1 ? capitals
                          : capitals + leading(run.substr(capitals), absl::ascii_islower).size();
      tokens += has_digit      ? 1 + 0.4 * beyond(size, 1)
                : capitals > 1 ? 1 + 0.28 * beyond(size, 1)
                               : word_tokens(run.substr(0, size), after_space);
    }
    run.remove_prefix(size);
  }
  return tokens;
}

// Every vocabulary has runs of one sign, and of JSON's.
double punctuation_tokens(std::string_view run) {
  static constexpr absl::CharSet kOfJson("\":,{}[]");
  double tokens = 1;
  for (std::size_t i = 1; i < run.size(); ++i) {
    if (run[i] == run[i - 1]) {
      tokens += 0.07;
    } else if (!kOfJson.contains(run[i]) || !kOfJson.contains(run[i - 1])) {
      tokens += i < 3 ? 0.2 : 0.5;
    } else if (i > 2) {
      tokens += 0.4;
    }
  }
  return tokens;
}

}  // namespace

int estimate_tokens(std::string_view text) {
  const double at_least = static_cast<double>(text.size()) / 4;
  double tokens = 0;
  bool after_space = false;
  while (!text.empty()) {
    const char first = text[0];
    std::size_t size = 0;
    if (absl::ascii_isalnum(first)) {
      size = leading(text, absl::ascii_isalnum).size();
      tokens += alphanumeric_tokens(text.substr(0, size), after_space);
    } else if (absl::ascii_ispunct(first)) {
      size = leading(text, absl::ascii_ispunct).size();
      // One sign often merges with the word after it, and any with the line breaks after them.
      const bool leads_word =
          size == 1 && !after_space && text.size() > 1 && absl::ascii_isalpha(text[1]);
      tokens += leads_word ? 0.42 : punctuation_tokens(text.substr(0, size));
      size += leading(text.substr(size, 2), [](char byte) { return byte == '\n'; }).size();
    } else if (absl::ascii_isascii(first)) {
      size = leading(text, [first](char other) { return other == first; }).size();
      // One space joins what follows it.
      const bool joins = first == ' ' && size == 1 && text.size() > 1;
      if (!joins) tokens += 0.9 + beyond(size, 8) / (first == ' ' ? 32 : 4);
    } else {
      const char32_t character = next_character(text, size);
      const bool common_sign = character >= 0x2010 && character <= 0x2192;  // Such as — ’ … →
      tokens += common_sign ? 1 : std::max(beyond(size, 1), 1.0);
    }
    after_space = first == ' ';
    text.remove_prefix(size);
  }
  const double with_margin = kMargin * tokens + kMarginByRoot * std::sqrt(tokens);
  return static_cast<int>(std::min<double>(std::ceil(std::max(with_margin, at_least)), INT_MAX));
}

TokenCounter make_token_counter(const std::filesystem::path& tokenizer_json) {
  return [tokenizer = experimental::Tokenizer(tokenizer_json)](std::string_view text) {
    return static_cast<int>(tokenizer.encode(text).size());
  };
}

}  // namespace ocrmem
