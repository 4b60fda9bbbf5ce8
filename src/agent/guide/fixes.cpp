#include "agent/guide/fixes.h"

#include <absl/strings/ascii.h>
#include <absl/strings/match.h>
#include <absl/strings/str_cat.h>
#include <absl/strings/str_split.h>

#include <algorithm>
#include <map>

#include "agent/guide/sentences.h"
#include "base/json.h"
#include "base/pattern.h"
#include "logs/formats/shared/claude_code.h"
#include "logs/own_output.h"

namespace ocrmem {
namespace {

constexpr std::int64_t kFailuresLookedAt = 1000;
constexpr std::int64_t kBytesAtEachEnd = 1500;
constexpr std::int64_t kStepsToMend = 24;
constexpr std::size_t kMaxMendingCalls = 3;
constexpr std::size_t kLongestLine = 400;
constexpr int kMaxTries = 5;

// Without what differs each time: folders, numbers and hashes.
std::string gist_of(std::string_view line) {
  static const Pattern kWord(
      R"re((?x) (?:[\w.~-]*+/)++ (*SKIP)(*F) | \b[0-9a-f]{7,}\b (*SKIP)(*F) | \b\pL[\w-]*+)re");
  std::string gist;
  kWord.for_each_match(line, [&](std::string_view word) { absl::StrAppend(&gist, word, " "); });
  return gist;
}

// The lines that tell one failure from another, by their gist.
std::map<std::string, std::string_view> symptoms_in(std::string_view output) {
  static const Pattern kComplaint(
      R"re((?xi) error | exception | fatal | fail | denied | refused | unknown | undefined |
      unrecognized | invalid | missing | cannot | can't | unable | could\ not | not\ found | no\ such | no\ module |
      not\ installed | no\ space | in\ use | \w:\d+:\d+:)re");
  static const std::vector<Stem> kOfAnyFailure = subject_of(
      "error exit exited status code fail failed failure command task test tests process returned "
      "non zero fatal finished completed make build ci lint npm ERR result traceback recent call "
      "last");
  std::map<std::string, std::string_view> symptoms;
  if (output.starts_with("<tool_use_error>") || output.starts_with(claude_code::kRejection))
    return symptoms;
  for (const std::string_view line : absl::StrSplit(output, '\n')) {
    // A runner's "FAIL package" is the same whatever went wrong in it.
    if (line.size() > kLongestLine || line.starts_with("FAIL\t") || !kComplaint.is_in(line))
      continue;
    std::string gist = gist_of(line);
    const auto telling = std::ranges::count_if(subject_of(gist), [](Stem stem) {
      return !std::ranges::binary_search(kOfAnyFailure, stem);
    });
    if (telling >= 2) symptoms.try_emplace(std::move(gist), absl::StripAsciiWhitespace(line));
  }
  return symptoms;
}

std::string ends_of(std::string_view output) {
  return output.size() <= 2 * kBytesAtEachEnd
             ? std::string(output)
             : absl::StrCat(output.substr(0, kBytesAtEachEnd), "\n",
                            output.substr(output.size() - kBytesAtEachEnd));
}

std::string ends_of(const StoredStep& read) {
  if (read.text_bytes > 2 * kBytesAtEachEnd) return absl::StrCat(read.step.text, "\n", read.tail);
  return read.step.text +
         read.tail.substr(read.tail.size() - (read.text_bytes - read.step.text.size()));
}

// Without how its output is shown.
std::vector<std::string> words_of_call(const Step& call) {
  std::string command = command_in(call.text);
  command.resize(std::min({command.size(), command.find(" 2>"), command.find(" | ")}));
  return absl::StrSplit(command, absl::ByAnyChar(" \n\t"), absl::SkipEmpty());
}

// Two of three words are the same, or all but one.
bool is_variant(const std::vector<std::string>& first, const std::vector<std::string>& second) {
  const std::size_t most = std::max(first.size(), second.size());
  const auto shared = static_cast<std::size_t>(std::ranges::count_if(
      second, [&](const std::string& word) { return std::ranges::count(first, word) > 0; }));
  return shared > 0 && (3 * shared >= 2 * most || shared + 1 >= most);
}

bool only_looks(const Step& call) {
  static const Pattern kTool("(?i)^(?:read|grep|glob|ls|todo|task|web|toolsearch|view|search)");
  static const Pattern kCommand(R"re((?x) ^ \s* (?: cd\ \S+\ &&\ )?
      (?: cat|ls|grep|rg|find|head|tail|pwd|which|wc|stat|file|sed\ -n|echo |
          git\ (?:-C\ \S+\ )?(?:status|log|diff|show|branch|rev-parse|cat-file) ) \b (?: 2>\S+ | [^>] )*+ $)re");
  return kTool.is_in(call.tool) || kCommand.is_in(command_in(call.text.substr(0, 4096)));
}

// The calls between a failure and the same call passing, or else a variant of it that passed next.
std::vector<StoredStep> calls_that_mended(Reader& reader, const std::string& scope,
                                          const StoredStep& failure, const std::string& symptom) {
  const Step& failed = failure.step;
  const std::vector<StoredStep> before = sound_steps(reader, {.scope = scope,
                                                              .episode = failed.episode,
                                                              .before = count_of(failure.key),
                                                              .call_id = failed.call_id,
                                                              .role = "assistant",
                                                              .newest_first = true,
                                                              .limit = 1});
  if (before.empty()) return {};
  const std::vector<std::string> command = words_of_call(before[0].step);
  const std::vector<StoredStep> later = sound_steps(reader, {.scope = scope,
                                                             .episode = failed.episode,
                                                             .after = count_of(failure.key),
                                                             .limit = kStepsToMend});
  std::vector<StoredStep> calls;
  for (auto call = later.begin(); call != later.end(); ++call) {
    const auto result = std::find_if(call + 1, later.end(), [&](const StoredStep& each) {
      return each.step.role == "tool" && each.step.call_id == call->step.call_id;
    });
    if (call->step.role == "tool" || call->step.tool.empty() || result == later.end()) continue;
    const bool recurs = symptoms_in(ends_of(result->step.text)).contains(symptom);
    const bool passed = !result->step.is_error && !recurs;
    const std::vector<std::string> words = words_of_call(call->step);
    const bool is_retry = call->step.tool == before[0].step.tool &&
                          (words == command || (calls.empty() && is_variant(command, words)));
    if (is_retry && passed) {
      // What passes with nothing changed was only unlucky.
      if (calls.size() > kMaxMendingCalls || (calls.empty() && words == command)) return {};
      if (words != command && only_looks(call->step) && !only_looks(before[0].step)) continue;
      calls.push_back(*call);
      return calls;
    }
    if (recurs && !only_looks(call->step)) {
      calls.clear();
    } else if (passed && !only_looks(call->step)) {
      calls.push_back(*call);
    }
  }
  return {};
}

}  // namespace

std::optional<Fix> find_fix(Reader& reader, const std::string& scope, std::string_view tool,
                            std::string_view error, const std::vector<std::string>& own_episodes) {
  const std::string ends = ends_of(error);
  const auto symptoms = symptoms_in(ends);
  if (symptoms.empty()) return std::nullopt;
  std::vector<StoredStep> failures = reader.steps({.scope = scope,
                                                   .role = "tool",
                                                   .failed = true,
                                                   .newest_first = true,
                                                   .limit = kFailuresLookedAt,
                                                   .head_bytes = kBytesAtEachEnd,
                                                   .tail_bytes = kBytesAtEachEnd});
  std::ranges::stable_sort(failures, std::greater(), [](const StoredStep& each) {
    return each.step.time.value_or(each.stored);
  });
  int tries = 0;
  for (auto old = failures.begin(); old != failures.end() && tries < kMaxTries; ++old) {
    if ((!old->step.tool.empty() && old->step.tool != tool) ||
        std::ranges::count(own_episodes, old->step.episode) > 0)
      continue;
    const std::string old_ends = ends_of(*old);
    auto shared = symptoms_in(old_ends);
    const std::size_t most = std::max(shared.size(), symptoms.size());
    std::erase_if(shared, [&](const auto& each) { return !symptoms.contains(each.first); });
    if (2 * shared.size() < most) continue;
    ++tries;
    const auto& [symptom, line] = *shared.begin();
    std::vector<StoredStep> calls = calls_that_mended(reader, scope, *old, symptom);
    if (calls.empty()) continue;
    for (StoredStep& whole :
         sound_steps(reader, {.scope = scope, .counts = {{count_of(old->key)}}})) {
      if (const std::size_t begin = whole.step.text.find(line); begin != std::string::npos)
        return Fix{std::move(whole), begin, line.size(), std::move(calls)};
    }
  }
  return std::nullopt;
}

}  // namespace ocrmem
