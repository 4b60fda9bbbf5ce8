#include "recall/rules/versions.h"

#include <absl/container/flat_hash_set.h>
#include <absl/strings/ascii.h>

#include <algorithm>
#include <map>
#include <unordered_map>
#include <unordered_set>
#include <utility>

#include "base/identifiers.h"
#include "base/pattern.h"

namespace ocrmem {
namespace {

// A shorter text, such as "OK", means little without the call that it answers.
constexpr std::size_t kSelfContainedBytes = 80;

bool is_later(const Hit& a, const Hit& b) {
  return a.sequence == b.sequence ? a.begin > b.begin : is_newer(a, b);
}

// Screenshots of one scene differ by the clock, and by what a cursor is read as.
std::string scene_of(std::string_view text, std::string_view query) {
  static const Pattern kWord(R"(\d\d?:\d\d(?::\d\d)?(?i: ?[ap]m)?|[\p{L}\p{N}]+)");
  std::string scene;
  kWord.for_each_match(text, [&](std::string_view word) {
    const bool is_noise = word.find(':') != std::string_view::npos
                              ? query.find(word.substr(0, 4)) == std::string_view::npos
                              : word.size() == 1 && absl::ascii_islower(word[0]);
    if (!is_noise) scene.append(word).push_back(' ');
  });
  return scene;
}

using Identity =
    std::tuple<std::string_view, std::string_view, std::string_view, std::string_view, std::string>;

Identity identity_of(const Hit& hit, std::string_view query) {
  if (!hit.rects.empty()) return {"", hit.role, "", "", scene_of(hit.text, query)};
  const bool needs_call = hit.is_error || hit.text.size() < kSelfContainedBytes;
  return {hit.text, hit.role, hit.role == "tool" && !needs_call ? "" : std::string_view(hit.tool),
          needs_call ? std::string_view(hit.call) : "",
          hit.images.empty() ? "" : hit.images.front()};
}

using WordSet = absl::flat_hash_set<std::string_view>;

// A time is left out, since each version has its own.
std::vector<std::string_view> ids_in(std::string_view text) {
  std::vector<std::string_view> ids;
  for (const auto& [id, kind, nested] : find_identifiers(text)) {
    if (kind != Identifier::Kind::kDate && std::ranges::any_of(id, absl::ascii_isdigit))
      ids.push_back(id);
  }
  return ids;
}

WordSet set_of(const std::vector<std::string_view>& words) { return {words.begin(), words.end()}; }

WordSet words_in(std::string_view text) {
  const auto is_word_byte = [](char byte) {
    return absl::ascii_isalnum(byte) || byte == '_' || !absl::ascii_isascii(byte);
  };
  WordSet words;
  for (const char* begin = std::ranges::find_if(text, is_word_byte); begin != text.end();) {
    const char* const end = std::find_if_not(begin, text.end(), is_word_byte);
    words.emplace(begin, end);
    begin = std::find_if(end, text.end(), is_word_byte);
  }
  return words;
}

float share_kept(const WordSet& earlier, const WordSet& later) {
  if (earlier.empty()) return 1;
  return static_cast<float>(std::ranges::count_if(
             earlier, [&](std::string_view word) { return later.contains(word); })) /
         static_cast<float>(earlier.size());
}

bool is_record(const Hit& hit) {
  return hit.role == "tool" || (hit.call_id.empty() && hit.text.starts_with('{'));
}

class VersionFinder {
 public:
  explicit VersionFinder(std::string_view query) : asked_(set_of(ids_in(query))) {}

  void offer(const Hit& hit) {
    if (!is_record(hit)) return;
    const std::vector<std::string_view> ids = ids_in(hit.text);
    const Record& record = records_[&hit] = {ids.empty() ? "" : ids.front(), set_of(ids)};
    by_first_id_[record.first_id].push_back(&hit);
  }

  // Null if there is none.
  const Hit* newest_version(const Hit& hit) {
    const auto record = records_.find(&hit);
    if (record == records_.end()) return nullptr;
    const Hit* newest = nullptr;
    for (const Hit* other : by_first_id_[record->second.first_id]) {
      if (is_newer(*other, newest != nullptr ? *newest : hit) && other->role == hit.role &&
          other->text != hit.text && other->is_error == hit.is_error && are_versions(hit, *other)) {
        newest = other;
      }
    }
    return newest;
  }

 private:
  struct Record {
    std::string_view first_id;
    WordSet ids;
    std::optional<WordSet> words{};
  };

  const WordSet& words_of(const Hit& hit) {
    std::optional<WordSet>& words = records_.at(&hit).words;
    if (!words) words = words_in(hit.text);
    return *words;
  }

  // Two orders of one customer differ by one id, and so does an order whose address has changed.
  // Only a call that names the record both times tells the second from the first.
  bool are_versions(const Hit& earlier, const Hit& later) {
    if (later.text.size() > 2 * earlier.text.size() + 100) return false;
    const Record& old = records_.at(&earlier);
    const WordSet& new_ids = records_.at(&later).ids;
    const auto is_lost = [&](std::string_view id) {
      return old.ids.contains(id) && !new_ids.contains(id);
    };
    if (std::ranges::any_of(asked_, is_lost) || std::ranges::any_of(ids_in(earlier.call), is_lost))
      return false;
    const auto words_kept = [&] { return share_kept(words_of(earlier), words_of(later)); };
    if (earlier.call.size() > 2 && earlier.call == later.call && earlier.tool == later.tool)
      return words_kept() >= 0.5F;
    const auto names_it = [&](const Hit& hit) {
      return !old.first_id.empty() && hit.call.find(old.first_id) != std::string::npos;
    };
    return share_kept(old.ids, new_ids) >= (names_it(earlier) && names_it(later) ? 0.7F : 1) &&
           words_kept() >= (old.first_id.empty() ? 0.9F : 0.7F);
  }

  WordSet asked_;
  std::unordered_map<const Hit*, Record> records_;
  std::unordered_map<std::string_view, std::vector<const Hit*>> by_first_id_;
};

}  // namespace

void drop_repeats(std::span<const Candidate> boxes, const RuleContext& context,
                  Verdicts& verdicts) {
  std::unordered_set<std::string_view> in_prompt;
  for (const Hit& hit : context.shown) in_prompt.insert(hit.text);
  std::map<Identity, std::size_t> newest;
  for (std::size_t i = 0; i < boxes.size(); ++i) {
    const Hit& hit = boxes[i].hit;
    if (hit.text.size() >= kSelfContainedBytes && in_prompt.contains(hit.text))
      verdicts[i].copies = 0;
    const auto [entry, is_first] = newest.try_emplace(identity_of(hit, context.query), i);
    if (is_first) continue;
    std::size_t& kept = entry->second;
    const std::size_t older = is_later(hit, boxes[kept].hit) ? std::exchange(kept, i) : i;
    verdicts.pass_place(older, kept);
    verdicts[kept].copies += std::exchange(verdicts[older].copies, 0);
  }
}

void mark_versions(std::span<const Candidate> boxes, const RuleContext& context,
                   Verdicts& verdicts) {
  VersionFinder finder(context.query);
  std::unordered_map<const Hit*, std::size_t> places;
  for (std::size_t i = 0; i < boxes.size(); ++i) {
    if (verdicts[i].copies > 0) finder.offer(boxes[i].hit);
    places[&boxes[i].hit] = i;
  }
  for (const Hit& hit : context.shown) finder.offer(hit);
  for (const std::size_t box : verdicts.leaders(context.depth)) {
    const Hit* later = finder.newest_version(boxes[box].hit);
    if (later == nullptr) continue;
    verdicts[box].superseded_by = later->step;
    if (const auto place = places.find(later); place != places.end())
      verdicts.pass_place(box, place->second);
  }
}

}  // namespace ocrmem
