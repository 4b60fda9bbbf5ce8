#include "store/masking.h"

#include <absl/strings/ascii.h>
#include <absl/strings/match.h>

#include <algorithm>
#include <array>

#include "base/json.h"
#include "store/secret_finder.h"

namespace ocrmem {
namespace {

// A mask may change what stands around the next secret, so a text is masked until it settles.
constexpr int kMaxMaskingRounds = 8;

constexpr std::string_view kPrivateOpening = "<private>";
constexpr std::string_view kPrivateClosing = "</private>";

bool is_json_document(std::string_view text) {
  text = absl::StripLeadingAsciiWhitespace(text);
  return !text.empty() && absl::StrContains("{[\"", text[0]) && nlohmann::json::accept(text);
}

// As in `<private>`, or "a <private> tag". The tag ends at `end`.
bool is_mere_mention(std::string_view text, std::size_t end) {
  const std::string_view before = text.substr(0, end - kPrivateOpening.size());
  const std::string_view after = text.substr(end);
  if (before.ends_with('`') || after.starts_with('`')) return true;
  if (!after.empty() && absl::StrContains("\"'\1\2\3", after[0]) && before.ends_with(after[0]))
    return true;
  return std::ranges::any_of(std::array{" tag", " marker", " element", " block"},
                             [&](const char* word) { return after.starts_with(word); });
}

// Nested tags count as one passage. One that is never closed runs to the end of the text, or of its
// string if `original` is JSON.
void add_private_passages(std::string_view text, std::string_view original,
                          std::vector<ByteRange>& found) {
  std::vector<std::size_t> open;
  for (std::size_t at = text.find('<'); at != std::string_view::npos; at = text.find('<', at + 1)) {
    if (absl::StartsWithIgnoreCase(text.substr(at), kPrivateOpening)) {
      const std::size_t end = at + kPrivateOpening.size();
      if (!text.substr(0, at).ends_with('`') || !text.substr(end).starts_with('`'))
        open.push_back(end);
    } else if (!open.empty() && absl::StartsWithIgnoreCase(text.substr(at), kPrivateClosing)) {
      found.push_back({open.back(), at});
      open.pop_back();
    }
  }
  const bool is_json = !open.empty() && is_json_document(original);
  std::size_t end = 0;
  for (const std::size_t begin : open) {
    if (begin < end || is_mere_mention(text, begin)) continue;
    end = is_json ? text.find('"', begin) : text.size();
    found.push_back({begin, std::min(end, text.size())});
  }
}

std::vector<ByteRange> joined_in_order(std::vector<ByteRange> ranges) {
  std::ranges::sort(ranges);
  std::vector<ByteRange> joined;
  for (const ByteRange& range : ranges) {
    if (!joined.empty() && range.begin <= joined.back().end) {
      joined.back().end = std::max(joined.back().end, range.end);
    } else if (range.begin < range.end) {
      joined.push_back(range);
    }
  }
  return joined;
}

// The quote of the key, if the secret is a number in a JSON object. Its mask needs quotes too.
std::string_view quote_for_number(std::string_view text, const ByteRange& secret) {
  const std::string_view value = text.substr(secret.begin, secret.end - secret.begin);
  const std::string_view before = absl::StripTrailingAsciiWhitespace(text.substr(0, secret.begin));
  if (!before.ends_with("\":") || !std::ranges::all_of(value, absl::ascii_isdigit)) return "";
  const std::size_t quote = before.size() - 2;
  const std::size_t first = before.substr(0, quote).find_last_not_of('\\') + 1;
  return before.substr(first, quote + 1 - first);
}

// Cuts the secrets to what lies inside the values of a JSON text.
std::vector<ByteRange> inside_json_values(std::string_view text,
                                          std::span<const ByteRange> secrets) {
  std::vector<ByteRange> parts;
  auto secret = secrets.begin();
  for (std::size_t at = 0; secret != secrets.end();) {
    const std::size_t opening = std::min(text.find('"', at), text.size());
    for (; secret != secrets.end() && secret->end <= opening; ++secret) {
      if (secret->begin >= at && !quote_for_number(text, *secret).empty()) parts.push_back(*secret);
    }
    std::size_t closing = opening + 1;
    while (closing < text.size() && text[closing] != '"') closing += text[closing] == '\\' ? 2 : 1;
    at = std::min(closing + 1, text.size());
    const bool is_key = absl::StripLeadingAsciiWhitespace(text.substr(at)).starts_with(':');
    for (; secret != secrets.end() && secret->begin < closing; ++secret) {
      const ByteRange part{std::max(secret->begin, opening + 1), std::min(secret->end, closing)};
      if (part.begin < part.end && (!is_key || secret->begin > opening)) parts.push_back(part);
      if (secret->end > closing) break;
    }
  }
  return parts;
}

// In order and apart, and without those that are masked already.
std::vector<ByteRange> find_secrets(std::string_view text) {
  const std::string plain = unescaped(text);
  std::vector<ByteRange> secrets = match_secret_rules(plain);
  add_private_passages(plain, text, secrets);
  secrets = joined_in_order(std::move(secrets));
  map_to_escaped(text, secrets);
  if (!secrets.empty() && is_json_document(text)) secrets = inside_json_values(text, secrets);
  std::erase_if(secrets, [&](const ByteRange& secret) {
    return text.substr(secret.begin, secret.end - secret.begin) == kMask;
  });
  return secrets;
}

// Moves each word to where it now stands, and drops those that a mask has taken whole.
void move_words(std::span<const ByteRange> secrets, std::span<const ByteRange> masks,
                std::vector<PlacedWord>& words, std::vector<Rect>& taken) {
  for (PlacedWord& word : words) {
    const std::size_t first =
        std::ranges::upper_bound(secrets, word.begin, {}, &ByteRange::end) - secrets.begin();
    const std::size_t last =
        std::ranges::lower_bound(secrets, word.end, {}, &ByteRange::begin) - secrets.begin();
    if (first < last) taken.push_back(word.rect);
    const auto moved = [&](std::size_t offset, std::size_t secrets_before) {
      return secrets_before == 0
                 ? offset
                 : offset - secrets[secrets_before - 1].end + masks[secrets_before - 1].end;
    };
    word.begin = first < last && secrets[first].begin <= word.begin ? masks[first].end
                                                                    : moved(word.begin, first);
    word.end = first < last && secrets[last - 1].end >= word.end ? masks[last - 1].begin
                                                                 : moved(word.end, last);
  }
  std::erase_if(words, [](const PlacedWord& word) { return word.begin >= word.end; });
}

// Returns where the masks stand.
std::vector<ByteRange> replace_with_masks(std::string& text, std::span<const ByteRange> secrets,
                                          std::string_view mask) {
  std::string masked;
  std::vector<ByteRange> masks;
  std::size_t rest = 0;
  for (const ByteRange& secret : secrets) {
    const std::string_view quote = quote_for_number(text, secret);
    const std::size_t begin = masked.append(text, rest, secret.begin - rest).size();
    masks.push_back({begin, masked.append(quote).append(mask).append(quote).size()});
    rest = secret.end;
  }
  text = std::move(masked.append(text, rest));
  return masks;
}

bool mask_text(std::string& text, std::vector<PlacedWord>& words, std::vector<Rect>& taken) {
  for (int round = 0;; ++round) {
    std::vector<ByteRange> secrets = find_secrets(text);
    if (secrets.empty()) return round > 0;
    if (round == kMaxMaskingRounds) {
      secrets = {{0, text.size()}};
      if (is_json_document(text)) secrets = inside_json_values(text, secrets);
    }
    move_words(secrets, replace_with_masks(text, secrets, kMask), words, taken);
    if (round == kMaxMaskingRounds) return true;
  }
}

}  // namespace

std::vector<Rect> mask_ranges(std::string& text, std::vector<ByteRange> ranges,
                              std::string_view mask, std::vector<PlacedWord>& words) {
  std::vector<Rect> taken;
  ranges = joined_in_order(std::move(ranges));
  move_words(ranges, replace_with_masks(text, ranges, mask), words, taken);
  return taken;
}

std::vector<Rect> mask_words(std::string& text, std::vector<PlacedWord>& words) {
  std::vector<Rect> taken;
  mask_text(text, words, taken);
  return taken;
}

bool mask_secrets(Step& step) {
  std::optional<Reading> reading = Reading::of(step.role, step.meta);
  std::vector<PlacedWord> no_words;
  std::vector<Rect> taken;
  const bool text_changed = mask_text(step.text, reading ? reading->words : no_words, taken);
  if (reading && text_changed) step.meta = reading->to_meta();
  return mask_text(step.meta, no_words, taken) || text_changed;
}

}  // namespace ocrmem
