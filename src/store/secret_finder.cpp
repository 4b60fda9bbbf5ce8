#include "store/secret_finder.h"

#include <absl/base/no_destructor.h>
#include <absl/strings/ascii.h>
#include <absl/strings/match.h>
#include <absl/strings/str_split.h>

#define PCRE2_CODE_UNIT_WIDTH 8
#include <pcre2.h>

#include <algorithm>
#include <array>
#include <deque>
#include <format>
#include <memory>
#include <mutex>
#include <optional>
#include <stdexcept>

#include "store/secret_rules.h"

// One pass over the text finds the rules' cues. Most texts have few, so most rules are never
// compiled, which matters to a process that masks one step and ends.
namespace ocrmem {
namespace {

class LazyPattern {
 public:
  LazyPattern(std::string_view pattern, std::string_view cues, bool is_anchored)
      : pattern_(pattern), cues_(cues), is_anchored_(is_anchored) {}

  // If the engine runs out of room, all the rest of the text is taken to match.
  std::optional<ByteRange> match(std::string_view text, std::size_t from) const {
    std::call_once(compiled_, [&] { compile(); });
    thread_local const std::unique_ptr<pcre2_match_data, decltype(&pcre2_match_data_free)> kData(
        pcre2_match_data_create(1, nullptr), pcre2_match_data_free);
    const int status = pcre2_match(code_.get(), reinterpret_cast<PCRE2_SPTR>(text.data()),
                                   text.size(), from, 0, kData.get(), limits());
    if (status == PCRE2_ERROR_NOMATCH) return std::nullopt;
    if (status < 0) return ByteRange{from, text.size()};
    const std::size_t* bounds = pcre2_get_ovector_pointer(kData.get());
    return ByteRange{bounds[0], bounds[1]};
  }

  void match_all(std::string_view text, std::size_t from, std::vector<ByteRange>& found) const {
    while (const auto next = from < text.size() ? match(text, from) : std::nullopt) {
      found.push_back(*next);
      from = std::max(next->end, from + 1);
    }
  }

 private:
  static pcre2_match_context* limits() {
    static pcre2_match_context* const kLimits = [] {
      pcre2_match_context* context = pcre2_match_context_create(nullptr);
      pcre2_set_match_limit(context, UINT32_MAX);
      return context;
    }();
    return kLimits;
  }

  // PCRE2 would look far ahead for a byte that a match must hold, at every cue.
  void compile() const {
    const std::string source = spell_out(pattern_, cues_);
    int error = 0;
    std::size_t offset = 0;
    code_.reset(pcre2_compile(
                    reinterpret_cast<PCRE2_SPTR>(source.data()), source.size(),
                    PCRE2_EXTENDED | (is_anchored_ ? PCRE2_ANCHORED | PCRE2_NO_START_OPTIMIZE : 0),
                    &error, &offset, nullptr),
                pcre2_code_free);
    if (!code_)
      throw std::logic_error(std::format("error {} at {} in the rule {}", error, offset, cues_));
    pcre2_jit_compile(code_.get(), PCRE2_JIT_COMPLETE);
  }

  std::string_view pattern_;
  std::string_view cues_;
  bool is_anchored_;
  mutable std::once_flag compiled_;
  mutable std::shared_ptr<pcre2_code> code_;
};

struct CompiledRule {
  explicit CompiledRule(const SecretRule& rule)
      : start(rule.start),
        pattern(rule.pattern, rule.cues, rule.start != SecretRule::Start::kAnywhere) {
    if (!rule.within.empty()) within.emplace(rule.within, rule.cues, false);
  }

  // Returns where the rule may next be tried.
  std::size_t apply(std::string_view text, std::size_t cue, std::vector<ByteRange>& found) const {
    if (start == SecretRule::Start::kAnywhere) {
      pattern.match_all(text, 0, found);
      return text.size();
    }
    const auto match =
        pattern.match(text, start == SecretRule::Start::kWord ? word_start(text, cue) : cue);
    if (!match) return cue + 1;
    if (within) {
      std::vector<ByteRange> parts;
      within->match_all(text.substr(match->begin, match->end - match->begin), 0, parts);
      for (const auto& [begin, end] : parts)
        found.push_back({match->begin + begin, match->begin + end});
    } else {
      found.push_back(*match);
    }
    return std::max(match->end, cue + 1);
  }

  static std::size_t word_start(std::string_view text, std::size_t at) {
    constexpr std::size_t kLongestWord = 100;
    const std::size_t first = at - std::min(at, kLongestWord);
    while (at > first &&
           (absl::ascii_isalnum(text[at - 1]) || absl::StrContains("_.~*-", text[at - 1])))
      --at;
    return at;
  }

  SecretRule::Start start;
  LazyPattern pattern;
  std::optional<LazyPattern> within;
};

class SecretFinder {
 public:
  SecretFinder() {
    for (const SecretRule& rule : secret_rules()) {
      for (const std::string_view cue : absl::StrSplit(rule.cues, ' ')) add_cue(cue);
      rules_.emplace_back(rule);
    }
  }

  std::vector<ByteRange> find(std::string_view text) const {
    std::vector<ByteRange> found;
    std::vector<std::size_t> resume(rules_.size());
    for (std::size_t at = 0; at + 2 < text.size(); ++at) {
      for (std::size_t next = first_cues_[slot_of(text[at], text[at + 1], text[at + 2])];
           next != 0;) {
        const Cue& cue = cues_[next];
        if (at >= resume[cue.rule] && absl::StartsWithIgnoreCase(text.substr(at), cue.text) &&
            (cue.text.size() > 2 || text.substr(at).starts_with(cue.text)))
          resume[cue.rule] = rules_[cue.rule].apply(text, at, found);
        next = cue.next;
      }
    }
    return found;
  }

 private:
  static constexpr int kSlotBits = 16;

  struct Cue {
    std::string_view text;
    std::uint16_t rule;
    std::uint16_t next;  // In the same slot, or zero.
  };

  static std::size_t slot_of(std::uint8_t first, std::uint8_t second, std::uint8_t third) {
    constexpr std::uint32_t kGoldenRatio = 0x9E3779B1;
    return (first | second << 8U | third << 16U) * kGoldenRatio >> (32 - kSlotBits);
  }

  void add_cue(std::string_view cue) {
    const auto add = [&](char first, char second, char third) {
      std::uint16_t& head = first_cues_[slot_of(first, second, third)];
      cues_.push_back({cue, static_cast<std::uint16_t>(rules_.size()), head});
      head = cues_.size() - 1;
    };
    if (cue.size() == 2) {
      for (char third = ' '; third <= '~'; ++third) add(cue[0], cue[1], third);
      return;
    }
    add(cue[0], cue[1], cue[2]);
    if (std::ranges::any_of(cue, absl::ascii_isupper)) return;
    const std::string upper = absl::AsciiStrToUpper(cue);
    add(upper[0], cue[1], cue[2]);
    add(upper[0], upper[1], upper[2]);
  }

  std::deque<CompiledRule> rules_;
  std::vector<Cue> cues_{1};
  std::array<std::uint16_t, std::size_t{1} << kSlotBits> first_cues_{};  // By their first bytes.
};

}  // namespace

std::vector<ByteRange> match_secret_rules(std::string_view text) {
  static const absl::NoDestructor<SecretFinder> kFinder;
  return kFinder->find(text);
}

}  // namespace ocrmem
