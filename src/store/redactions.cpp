#include "store/redactions.h"

#include <absl/strings/escaping.h>
#include <absl/strings/numbers.h>
#include <absl/strings/str_split.h>
#include <openssl/sha.h>

#include <array>
#include <format>

#include "base/json.h"
#include "ocrmem/limits.h"

namespace ocrmem {
namespace {

constexpr std::uint64_t kRollingBase = 0x9E3779B97F4A7C15;
constexpr std::size_t kMostGrowthByEscapes = 7;

std::uint64_t roll_in(std::uint64_t hash, char byte) {
  return (hash + static_cast<unsigned char>(byte)) * kRollingBase;
}

std::uint64_t rolling_hash(std::string_view text) {
  std::uint64_t hash = 0;
  for (const char byte : text) hash = roll_in(hash, byte);
  return hash;
}

std::size_t tag_of(std::uint64_t hash) { return hash >> 48; }

// The size and the tag.
std::optional<std::pair<std::size_t, std::size_t>> read_seal(std::string_view seal) {
  const std::vector<std::string_view> parts = absl::StrSplit(seal, ' ');
  std::size_t size = 0;
  std::size_t tag = 0;
  if (parts.size() != 3 || !absl::SimpleAtoi(parts[0], &size) ||
      !absl::SimpleAtoi(parts[1], &tag) || size == 0 ||
      size > kMostGrowthByEscapes * kMaxRedactedBytes || tag > UINT16_MAX)
    return std::nullopt;
  return std::pair(size, tag);
}

}  // namespace

std::string Redactions::seal_of(std::string_view text) {
  std::array<unsigned char, SHA256_DIGEST_LENGTH> digest{};
  SHA256(reinterpret_cast<const unsigned char*>(text.data()), text.size(), digest.data());
  return std::format(
      "{} {} {}", text.size(), tag_of(rolling_hash(text)),
      absl::BytesToHexString({reinterpret_cast<const char*>(digest.data()), digest.size()}));
}

bool Redactions::is_seal(std::string_view seal) { return read_seal(seal).has_value(); }

void Redactions::add(std::string_view seal) {
  if (const auto read = read_seal(seal)) {
    by_size_[read->first].tags.set(read->second);
    by_size_[read->first].whole.emplace(seal);
  }
}

std::vector<ByteRange> Redactions::find(std::string_view text) const {
  std::vector<ByteRange> found;
  for (const auto& [size, seals] : by_size_) {
    if (size > text.size()) break;
    std::uint64_t weight_of_first = 1;
    for (std::size_t i = 0; i < size; ++i) weight_of_first *= kRollingBase;
    std::optional<std::uint64_t> false_alarm;  // A text may repeat it at every byte.
    std::uint64_t hash = rolling_hash(text.substr(0, size));
    for (std::size_t begin = 0, free = 0;; ++begin) {
      if (seals.tags[tag_of(hash)] && hash != false_alarm && begin >= free) {
        if (seals.whole.contains(seal_of(text.substr(begin, size)))) {
          found.push_back({begin, free = begin + size});
        } else {
          false_alarm = hash;
        }
      }
      if (begin + size == text.size()) break;
      hash = roll_in(hash - weight_of_first * static_cast<unsigned char>(text[begin]),
                     text[begin + size]);
    }
  }
  return found;
}

std::vector<Rect> Redactions::apply(std::string& text, std::vector<PlacedWord>& words) const {
  return mask_ranges(text, find(text), kRedacted, words);
}

bool Redactions::apply(Step& step) const {
  std::optional<Reading> reading = Reading::of(step.role, step.meta);
  std::vector<PlacedWord> no_words;
  std::vector<ByteRange> in_text = find(step.text);
  std::vector<ByteRange> in_meta = reading ? std::vector<ByteRange>() : find(step.meta);
  if (in_text.empty() && in_meta.empty()) return false;
  mask_ranges(step.text, std::move(in_text), kRedacted, reading ? reading->words : no_words);
  mask_ranges(step.meta, std::move(in_meta), kRedacted, no_words);
  if (reading) step.meta = reading->to_meta();
  if (!step.meta.empty() && !Json::accept(step.meta)) step.meta = dump_json(step.meta);
  return true;
}

}  // namespace ocrmem
