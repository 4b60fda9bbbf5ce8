#include "ocrmem/file_history.h"

#include <absl/strings/str_split.h>

#include <algorithm>
#include <map>

#include "base/utf8.h"
#include "search/changed_files.h"
#include "store/sessions.h"
#include "store/shapes.h"
#include "store/steps.h"
#include "store/terms.h"
#include "store/unescaped.h"

namespace ocrmem {
namespace {

constexpr std::size_t kCallsReadAtOnce = 32;
constexpr std::int64_t kRequestCharacters = 300;

// Either may be relative, and so only the end of the other.
bool is_same_file(const std::filesystem::path& one, const std::filesystem::path& other) {
  const std::string first = one.lexically_normal();
  const std::string second = other.lexically_normal();
  return first == second || first.ends_with('/' + second) || second.ends_with('/' + first);
}

// The segments that have the longest term of the name before its dot.
std::vector<bool> segments_naming(Reader& reader, const ScopeState& scope,
                                  const std::string& name) {
  std::vector<std::string> terms;
  for (const std::string_view part : absl::StrSplit(name, '.')) {
    if (terms.empty()) terms = query_terms(part);
  }
  if (terms.empty())
    throw Error(ErrorCode::kInvalidArgument,
                "the file's name has no letter or digit: " + quote(name));

  const std::string& term = *std::ranges::max_element(terms, {}, &std::string::size);
  std::vector<bool> naming(scope.segments_made + 1);
  const auto lists = reader.postings(scope.number, scope.segments_made, {{{term, 0}}});
  for (const TermCount& each : lists.front()) naming[each.segment_number] = true;
  return naming;
}

// In stored order, the counts of the calls that name the file and may have changed it.
std::vector<std::uint32_t> candidate_calls(Reader& reader, std::string_view scope,
                                           const std::string& name) {
  const Survey survey = reader.survey({.scope = scope});
  std::vector<std::uint32_t> counts;
  if (survey.scope.number == 0) return counts;
  const std::vector<bool> naming = segments_naming(reader, survey.scope, name);
  std::map<std::string, bool> changes_files;
  for (const std::string& pack : survey.shapes) {
    for (ShapeUnpacker shapes(pack); shapes.next();) {
      if (std::ranges::none_of(shapes.step().segments, [&](const SegmentShape& each) {
            return each.number < naming.size() && naming[each.number];
          }))
        continue;
      const StepKind& kind = shapes.kinds()[shapes.step().kind];
      const auto [known, is_new] = changes_files.try_emplace(kind.tool);
      if (is_new) known->second = may_change_files(kind.tool);
      if (kind.role != "tool" && known->second) counts.push_back(count_of(shapes.step().key));
    }
  }
  return counts;
}

class History {
 public:
  History(Reader& reader, std::string_view path, const FileHistoryOptions& options)
      : reader_(reader), path_(path), options_(options) {}

  std::vector<FileChange> read() && {
    const std::string name = path_.filename();
    std::vector<std::uint32_t> counts = candidate_calls(reader_, options_.scope, name);
    while (!counts.empty() && changes_.size() <= options_.limit) {
      const auto first = counts.end() - std::min(kCallsReadAtOnce, counts.size());
      for (const StoredStep& call : reader_.steps(
               {.scope = options_.scope,
                .counts = {{first, counts.end()}},
                .holding = escaped_forms(name).size() == 1 ? std::optional<std::string_view>(name)
                                                           : std::nullopt,
                .newest_first = true,
                .detail = StepQuery::Detail::kWhole}))
        consider(call);
      counts.erase(first, counts.end());
    }
    changes_.resize(std::min(changes_.size(), options_.limit));
    std::ranges::reverse(changes_);
    std::ranges::stable_sort(changes_, {}, &FileChange::time);
    return std::move(changes_);
  }

 private:
  bool has_failed(const StoredStep& call) {
    if (call.step.call_id.empty()) return false;
    constexpr std::uint32_t kFarthestResult = 1000;
    const auto results = reader_.steps({.scope = options_.scope,
                                        .episode = call.step.episode,
                                        .after = count_of(call.key),
                                        .before = count_of(call.key) + kFarthestResult,
                                        .call_id = call.step.call_id,
                                        .limit = 1});
    return !results.empty() && results.front().step.is_error;
  }

  // A sub-agent's request is its brief. After a compaction, there may be none.
  StoredStep request_before(const StoredStep& call, const Episode& episode) {
    for (const std::string_view role : {std::string_view("user"), kBriefRole}) {
      if (role == kBriefRole && !is_sub_agents_run(episode)) break;
      std::vector<StoredStep> found = reader_.steps({.scope = options_.scope,
                                                     .episode = episode.name,
                                                     .before = count_of(call.key),
                                                     .role = role,
                                                     .newest_first = true,
                                                     .limit = 1,
                                                     .detail = StepQuery::Detail::kWhole});
      if (found.empty()) continue;
      require_sound(found.front());
      return std::move(found.front());
    }
    return {};
  }

  void consider(const StoredStep& call) {
    const Step& step = call.step;
    const std::vector<std::string> files = changed_files(step.tool, step.text);
    const auto file = std::ranges::find_if(
        files, [&](const std::string& each) { return is_same_file(each, path_); });
    if (changes_.size() > options_.limit || file == files.end() || has_failed(call)) return;
    require_sound(call);
    if (const auto open = open_.find(step.episode);
        open != open_.end() && open->second.request_key < call.key) {
      std::vector<std::string>& calls = changes_[open->second.place].calls;
      calls.insert(calls.begin(), step.id);
      return;
    }
    const Episode episode = reader_.episodes(options_.scope, step.episode).at(0).episode;
    const StoredStep request = request_before(call, episode);
    open_[step.episode] = {request.key, changes_.size()};
    changes_.push_back({episode,
                        step.time,
                        *file,
                        {step.id},
                        request.step.id,
                        one_line(request.step.text, kRequestCharacters)});
  }

  struct Open {
    std::int64_t request_key;
    std::size_t place;
  };

  Reader& reader_;
  std::filesystem::path path_;
  const FileHistoryOptions& options_;
  std::vector<FileChange> changes_;   // Newest first.
  std::map<std::string, Open> open_;  // Each episode's oldest change so far.
};

}  // namespace

std::vector<FileChange> file_history(const Store& store, std::string_view path,
                                     const FileHistoryOptions& options) {
  if (path.size() > kMaxQueryBytes)
    throw Error(ErrorCode::kLimitExceeded, "the path is over the limit of 64 KiB");
  return Storage::of(store).read(
      [&](Reader& reader) { return History(reader, path, options).read(); });
}

}  // namespace ocrmem
