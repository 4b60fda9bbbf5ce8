#include "logs/line_up.h"

#include <absl/container/flat_hash_map.h>

#include <algorithm>
#include <ranges>
#include <utility>

#include "base/digest.h"
#include "logs/overlap.h"
#include "store/screen_steps.h"
#include "store/sessions.h"
#include "store/steps.h"
#include "store/traces.h"

namespace ocrmem {
namespace {

// A step that was replaced is known by what its log said.
void restore_formers(std::vector<Known>& known) {
  absl::flat_hash_map<std::int64_t, Known*> by_digest;
  for (Known& each : known) by_digest[each.digest] = &each;
  for (Known& each : known) {
    if (const auto former = by_digest.find(digest_of_former(each.digest));
        former != by_digest.end())
      each.trace = std::exchange(former->second->trace, {});
  }
  std::erase_if(known, [](const Known& each) { return each.trace.content == 0; });
}

void mark_loose(std::string_view scope, std::int64_t thread, std::span<Known> known) {
  absl::flat_hash_map<std::int64_t, Known*> by_digest;
  absl::flat_hash_map<std::int64_t, int> counts;
  for (Known& each : known) by_digest[each.digest] = &each;
  for (const Known& each : known) {
    const std::string id = loose_id(thread, each.trace.content, ++counts[each.trace.content]);
    if (const auto loose = by_digest.find(tombstone_of(scope, id).digest); loose != by_digest.end())
      loose->second->is_loose = true;
  }
}

class Matching {
 public:
  Matching(std::span<const Known> known, std::span<Offered> offered, Arrival arrival)
      : known_(known),
        offered_(offered),
        arrival_(arrival),
        partners_(offered.size(), kUnpaired),
        is_taken_(known.size()) {}

  Fit run(std::string_view scope) {
    pair_ids(scope);
    if (arrival_ == Arrival::kHooked) pair_by([](const Trace& trace) { return trace.call; });
    pair_by([](const Trace& trace) {
      return trace.time ? Digest().add(trace.content).add(*time_value(trace.time)).number() : 0;
    });
    pair_contents([&](std::size_t i, std::size_t j) {
      return arrival_ == Arrival::kHooked || offered_[i].is_aside || known_[j].is_loose;
    });
    const auto [end_offered, end_known] = pair_in_order();
    // What comes after the overlap is said anew, unless the thread has forgotten it since.
    pair_contents([&](std::size_t i, std::size_t j) {
      return i < end_offered || (j >= end_known && known_[j].id.empty());
    });
    return settle();
  }

 private:
  void pair(std::size_t i, std::size_t j) {
    partners_[i] = static_cast<int>(j);
    is_taken_[j] = true;
  }

  bool is_open(std::size_t i) const {
    return partners_[i] == kUnpaired && offered_[i].presence == Presence::kAbsent;
  }

  // A hook's times are whole seconds, and its own.
  bool may_be_one(std::size_t i, std::size_t j) const {
    const std::optional<Time>& own = known_[j].trace.time;
    return !own || !offered_[i].trace.time || own == offered_[i].trace.time ||
           (arrival_ == Arrival::kHooked && *own == std::chrono::floor<std::chrono::seconds>(*own));
  }

  void pair_ids(std::string_view scope) {
    absl::flat_hash_map<std::int64_t, std::size_t> places;
    for (std::size_t j = 0; j < known_.size(); ++j) places[known_[j].digest] = j;
    for (std::size_t i = 0; i < offered_.size(); ++i) {
      if (offered_[i].presence == Presence::kAbsent) continue;
      for (const std::string* id : {&offered_[i].id, &offered_[i].alias}) {
        if (const auto place = places.extract(tombstone_of(scope, *id).digest))
          pair(i, place.mapped());
      }
    }
  }

  // The first open step with the first free one that has its key, unless that is zero.
  template <typename Key, typename Allows>
  void pair_by(const Key& key_of, const Allows& allows) {
    constexpr std::size_t kMaxTries = 64;
    absl::flat_hash_map<std::int64_t, std::vector<std::size_t>> free;  // Last first.
    for (std::size_t j = known_.size(); j-- > 0;) {
      if (const std::int64_t key = key_of(known_[j].trace); key != 0 && !is_taken_[j])
        free[key].push_back(j);
    }
    for (std::size_t i = 0; i < offered_.size() && !free.empty(); ++i) {
      const auto same = is_open(i) ? free.find(key_of(offered_[i].trace)) : free.end();
      if (same == free.end()) continue;
      std::vector<std::size_t>& places = same->second;
      // Where there are very many alike, those at either end are tried.
      for (std::size_t n = 0; n < std::min(places.size(), 2 * kMaxTries); ++n) {
        const std::size_t at = n < kMaxTries ? places.size() - 1 - n : n - kMaxTries;
        if (!allows(i, places[at])) continue;
        pair(i, places[at]);
        places.erase(places.begin() + at);
        break;
      }
    }
  }

  template <typename Key>
  void pair_by(const Key& key_of) {
    pair_by(key_of, [](std::size_t, std::size_t) { return true; });
  }

  template <typename Allows>
  void pair_contents(const Allows& allows) {
    pair_by([](const Trace& trace) { return trace.content; },
            [&](std::size_t i, std::size_t j) { return may_be_one(i, j) && allows(i, j); });
  }

  bool has_place(std::size_t j) const { return !known_[j].is_aside && !known_[j].is_loose; }

  // Returns where the overlap ends, among the offered steps and among the known.
  std::pair<std::size_t, std::size_t> pair_in_order() {
    std::vector<bool> is_moved(known_.size());
    std::vector<std::size_t> ours;
    for (std::size_t i = 0; i < offered_.size(); ++i) {
      if (partners_[i] != kUnpaired && offered_[i].is_aside) is_moved[partners_[i]] = true;
      if (!offered_[i].is_aside &&
          (is_open(i) || (partners_[i] != kUnpaired && has_place(partners_[i]))))
        ours.push_back(i);
    }
    std::vector<std::size_t> theirs;
    for (std::size_t j = 0; j < known_.size(); ++j) {
      if (has_place(j) && !is_moved[j]) theirs.push_back(j);
    }
    // Those that are paired already can go only with each other.
    std::vector<std::int64_t> earlier;
    std::vector<std::int64_t> later;
    for (const std::size_t j : theirs)
      earlier.push_back(is_taken_[j] ? known_[j].digest : known_[j].trace.content);
    for (const std::size_t i : ours)
      later.push_back(is_open(i) ? offered_[i].trace.content : known_[partners_[i]].digest);
    std::pair<std::size_t, std::size_t> end;
    for (const auto& [place, their_place] :
         find_overlap(earlier, later, arrival_ != Arrival::kLive)) {
      const std::size_t i = ours[place];
      const std::size_t j = theirs[their_place];
      if (is_open(i) && may_be_one(i, j)) pair(i, j);
      if (!is_open(i)) end = {i + 1, j + 1};
    }
    reaches_end_ = theirs.empty() || is_taken_[theirs.back()];
    return end;
  }

  // A step between two that were forgotten, such as a thought that no hook saw, goes with them.
  void forget_gaps() {
    for (std::size_t begin = 1, end = 0; begin < offered_.size(); begin = end + 1) {
      for (end = begin; end < offered_.size() && offered_[end].presence == Presence::kAbsent;)
        ++end;
      if (end == offered_.size() || offered_[begin - 1].presence != Presence::kForgotten ||
          offered_[end].presence != Presence::kForgotten)
        continue;
      for (Offered& each : offered_.subspan(begin, end - begin))
        each.presence = Presence::kForgotten;
    }
  }

  Fit settle() {
    Fit fit{.reaches_end = reaches_end_};
    for (std::size_t j = 0; j < known_.size(); ++j) {
      fit.has_old |= known_[j].is_old;
      fit.has_unmatched_old |= known_[j].is_old && !is_taken_[j];
    }
    bool known_follows = false;
    bool placed_follows = false;
    bool old_follows = false;
    for (std::size_t i = offered_.size(); i-- > 0;) {
      Offered& each = offered_[i];
      if (partners_[i] != kUnpaired) {
        const Known& partner = known_[partners_[i]];
        each.presence = partner.id.empty() ? Presence::kForgotten : Presence::kStored;
        each.stored_id = partner.id;
        old_follows |= partner.is_old;
        // Nothing says whether a loose grave came before the thread's last placed step.
        fit.reaches_end |= partner.is_loose && partner.id.empty();
      }
      const bool is_new = each.presence == Presence::kAbsent;
      each.is_late = is_new && known_follows;
      each.precedes_old = is_new && old_follows;
      if (each.is_aside) continue;
      known_follows |= !is_new;
      ++(is_new ? fit.added : fit.matched);
      fit.late += is_new && placed_follows ? 1 : 0;
      placed_follows |= !is_new && (partners_[i] == kUnpaired || !known_[partners_[i]].is_loose);
      fit.forgotten += each.presence == Presence::kForgotten ? 1 : 0;
    }
    if (arrival_ == Arrival::kHooked) forget_gaps();
    return fit;
  }

  static constexpr int kUnpaired = -1;

  std::span<const Known> known_;
  std::span<Offered> offered_;
  Arrival arrival_;
  std::vector<int> partners_;  // Of the offered, among the known.
  std::vector<bool> is_taken_;
  bool reaches_end_ = false;
};

}  // namespace

bool is_aside(const Step& step) { return step.role == "system" || step.role == "summary"; }

std::vector<Known> read_known(Reader& reader, std::string_view scope, std::int64_t thread,
                              std::span<const std::string> episodes, std::int64_t newest,
                              const Legacy& legacy) {
  std::vector<Known> known;
  for (const Tombstone& each : reader.tombstones_in(thread)) {
    if (!is_mark(each))
      known.push_back(
          {.digest = each.digest, .trace = each.trace, .key = each.key, .is_loose = each.key == 0});
  }
  for (const std::string& episode : episodes) {
    StepQuery query{.scope = scope, .episode = episode, .with_expired = true};
    if (newest < INT64_MAX) {
      const auto last = reader.steps({.scope = scope,
                                      .episode = episode,
                                      .with_expired = true,
                                      .newest_first = true,
                                      .limit = newest});
      if (last.empty()) continue;
      query.after = count_of(last.back().key) - 1;
    }
    read_whole(reader, query, [&](const std::vector<StoredStep>& steps) {
      for (const StoredStep& each : steps) {
        const Step& step = each.step;
        if (step.role == kScreenRole ||
            (step.text.empty() && step.images.empty() && step.call_id.empty()))
          continue;
        known.push_back({.digest = tombstone_of(scope, step.id).digest,
                         .id = step.id,
                         .trace = trace_of(step),
                         .key = each.key,
                         .is_aside = is_aside(step),
                         .is_old = each.stored <= legacy.migrated});
      }
    });
  }
  restore_formers(known);
  std::ranges::sort(known, {}, [](const Known& each) { return std::pair(each.key, each.digest); });
  mark_loose(scope, thread, known);
  return known;
}

Fit line_up(std::string_view scope, std::span<const Known> known, std::span<Offered> offered,
            Arrival arrival) {
  return Matching(known, offered, arrival).run(scope);
}

std::string loose_id(std::int64_t thread, std::int64_t content, int nth) {
  return Digest().add(thread).add(content).add(nth).short_id();
}

std::string next_loose_id(Reader& reader, std::string_view scope, std::int64_t thread,
                          std::int64_t content, std::set<std::string>& given) {
  for (int nth = 1;; ++nth) {
    std::string id = loose_id(thread, content, nth);
    if (given.insert(id).second &&
        reader.look_up({{{scope, id}}}).front().presence == Presence::kAbsent)
      return id;
  }
}

}  // namespace ocrmem
