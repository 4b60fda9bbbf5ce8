#include "ocrmem/grep.h"

#include <absl/strings/ascii.h>
#include <absl/strings/str_join.h>

#include <algorithm>
#include <cstring>

#include "base/parallel.h"
#include "base/pattern.h"
#include "base/utf8.h"
#include "store/sieve.h"
#include "store/steps.h"
#include "store/unescaped.h"

namespace ocrmem {
namespace {

constexpr std::size_t kBytesAround = 160;
constexpr std::size_t kLongestCompiled = 64;
constexpr std::size_t kLongestMatchShown = 2000;
constexpr std::int64_t kStepsInScan = 16'384;
constexpr std::size_t kScanThreads = 4;
constexpr std::size_t kStepsReadAtOnce = 64;

std::string expression_for(std::span<const std::string> literals) {
  return absl::StrJoin(literals, "|", [](std::string* out, const std::string& literal) {
    for (const char byte : literal) {
      if (absl::ascii_ispunct(static_cast<unsigned char>(byte))) *out += '\\';
      *out += byte;
    }
  });
}

class Matcher {
 public:
  Matcher(std::string_view text, const GrepOptions& options) {
    if (text.empty()) throw Error(ErrorCode::kInvalidArgument, "the text to search for is empty");
    if (text.size() > kMaxQueryBytes)
      throw Error(ErrorCode::kLimitExceeded, "the text to search for is over the limit of 64 KiB");
    if (!options.regex) literals_ = escaped_forms(text);
    // A compiled pattern is the quicker, but its worst case grows with its length.
    if (!options.regex && !options.ignore_case &&
        (text.size() > kLongestCompiled || !is_utf8(text)))
      return;
    pattern_.emplace((options.ignore_case ? "(*ANYCRLF)(?mi)" : "(*ANYCRLF)(?m)") +
                     (options.regex ? std::string(text) : expression_for(literals_)));
    if (options.ignore_case) literals_.clear();
  }

  std::span<const std::string> literals() const { return literals_; }

  // The first at or after `offset`, as a view into `text`. Empty if there is none.
  std::string_view find(std::string_view text, std::size_t offset) const {
    if (pattern_) return pattern_->find(text, offset);
    std::string_view first;
    for (const std::string& literal : literals_) {
      const std::size_t end =
          first.empty() ? text.size()
                        : std::min(text.size(), first.data() - text.data() + literal.size());
      if (const void* found =
              memmem(text.data() + offset, end - offset, literal.data(), literal.size()))
        first = {static_cast<const char*>(found), literal.size()};
    }
    return first;
  }

 private:
  std::vector<std::string> literals_;
  std::optional<Pattern> pattern_;
};

std::vector<std::uint32_t> counts_of_matching(Storage& storage, std::string_view name,
                                              const Matcher& matcher) {
  const ScopeState scope = storage.ask([&](Reader& reader) { return reader.scope(name); });
  const std::function<bool(std::string_view)> test = [&](std::string_view text) {
    return !text.empty() && !matcher.find(text, 0).empty();
  };
  std::vector<std::vector<std::int64_t>> found((scope.steps_made + kStepsInScan - 1) /
                                               kStepsInScan);
  for_each_in_parallel(
      found.size(), std::clamp<std::size_t>(std::thread::hardware_concurrency(), 1, kScanThreads),
      {}, [&](std::size_t index, const std::stop_token&) {
        const std::int64_t after =
            first_key(scope.number) + static_cast<std::int64_t>(index) * kStepsInScan;
        found[index] = storage.ask([&](Reader& reader) {
          return reader.scan({after, after + kStepsInScan, matcher.literals(), test});
        });
      });
  std::vector<std::uint32_t> counts;
  for (const auto& keys : found) std::ranges::transform(keys, std::back_inserter(counts), count_of);
  return counts;
}

std::vector<Step> read_allowed(Reader& reader, const GrepOptions& options,
                               std::span<const std::uint32_t> counts) {
  Sieve sieve(reader, options.scope, options.filter);
  StepQuery query = sieve.query();
  query.counts.emplace(counts.begin(), counts.end());
  query.detail = StepQuery::Detail::kWhole;
  std::vector<Step> steps;
  for (StoredStep& each : reader.steps(query)) {
    if (count_of(each.key) >= query.before ||
        (query.episode && each.step.episode != query.episode) || !sieve.allows(each))
      continue;
    require_sound(each);
    steps.push_back(std::move(each.step));
  }
  return steps;
}

bool use_lines(const Step& step, const Matcher& matcher,
               const std::function<bool(const GrepMatch&)>& use) {
  const std::string_view text = step.text;
  GrepMatch match{step.id, step.episode, step.role, step.tool, step.time, 1};
  for (std::size_t done = 0; done < text.size();) {
    const std::string_view found = matcher.find(text, done);
    if (found.empty()) break;
    const auto begin = static_cast<std::size_t>(found.data() - text.data());
    match.line += std::count(text.begin() + match.match_begin, text.begin() + begin, '\n');
    match.match_begin = begin;
    match.match_end = begin + found.size();
    const std::size_t earliest =
        std::min(begin, character_start(text, begin - std::min(begin, kBytesAround)));
    match.begin = earliest + (text.substr(earliest, begin - earliest).rfind('\n') + 1);
    const std::size_t latest = std::max(
        begin,
        character_start(text, begin + std::min(found.size(), kLongestMatchShown) + kBytesAround));
    const std::size_t end = std::min(latest, text.substr(0, latest).find('\n', begin));
    match.text = text.substr(match.begin, end - match.begin);
    if (!use(match)) return false;
    // A match that the cut runs through is still to be shown.
    for (done = match.match_end; done < end;) {
      const std::string_view next = matcher.find(text.substr(0, end), done);
      if (next.empty()) break;
      done = next.data() - text.data() + next.size();
    }
  }
  return true;
}

}  // namespace

void grep(const Store& store, std::string_view text, const GrepOptions& options,
          const std::function<bool(const GrepMatch&)>& use) {
  const Matcher matcher(text, options);
  Storage& storage = Storage::of(store);
  std::vector<std::uint32_t> counts = counts_of_matching(storage, options.scope, matcher);
  if (options.newest_first) std::ranges::reverse(counts);
  for (std::size_t first = 0; first < counts.size(); first += kStepsReadAtOnce) {
    const auto some =
        std::span(counts).subspan(first, std::min(kStepsReadAtOnce, counts.size() - first));
    std::vector<Step> steps =
        storage.read([&](Reader& reader) { return read_allowed(reader, options, some); });
    if (options.newest_first) std::ranges::reverse(steps);
    for (const Step& step : steps) {
      if (!use_lines(step, matcher, use)) return;
    }
  }
}

}  // namespace ocrmem
