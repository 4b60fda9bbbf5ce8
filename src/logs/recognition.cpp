#include "logs/recognition.h"

#include <algorithm>
#include <format>
#include <optional>
#include <span>
#include <utility>

#include "base/digest.h"
#include "logs/compressed.h"
#include "store/sessions.h"
#include "store/steps.h"

namespace ocrmem {
namespace {

// So many steps at a log's start or end are taken to be its own.
constexpr std::size_t kEdgeSteps = 3;
constexpr std::size_t kMaxCandidates = 12;

// The hashes of a run's place and content.
class Signs {
 public:
  Signs(const Run& run, const std::string& scope, std::span<const Offered> offered)
      : seed_(Digest().add(scope)) {
    std::error_code absent;
    Digest place = seed_;
    place.add("path").add(run.number);
    place_ = place
                 .add(run.file.empty() ? run.episode
                                       : weakly_canonical(uncompressed_name(run.file), absent)
                                             .replace_extension()
                                             .native())
                 .number();
    for (const Offered& each : offered) {
      if (!each.is_aside)
        steps_.push_back(
            Digest().add(each.trace.content).add(time_value(each.trace.time).value_or(0)).number());
    }
  }

  std::int64_t place() const { return place_; }

  std::vector<std::int64_t> to_keep() const {
    std::vector<std::int64_t> digests = {place_, of("whole", steps_)};
    for (std::size_t count = 1; count <= std::min(kEdgeSteps, steps_.size()); ++count) {
      digests.push_back(of("start", std::span(steps_).first(count)));
      if (count > 1) digests.push_back(of("end", std::span(steps_).last(count)));
    }
    return digests;
  }

  // Those that the run would have left when it was shorter or longer, or had more at its start. The
  // surest come first.
  std::vector<std::int64_t> to_seek() const {
    std::vector<std::int64_t> digests;
    Digest whole = Digest(seed_).add("whole");
    for (const std::int64_t step : steps_) digests.push_back(whole.add(step).number());
    std::ranges::reverse(digests);
    for (std::size_t end = 2; end <= steps_.size(); ++end)
      digests.push_back(of("end", std::span(steps_).first(end).last(std::min(end, kEdgeSteps))));
    digests.push_back(of("start", std::span(steps_).first(std::min(kEdgeSteps, steps_.size()))));
    return digests;
  }

 private:
  std::int64_t of(std::string_view kind, std::span<const std::int64_t> steps) const {
    Digest digest = Digest(seed_).add(kind);
    for (const std::int64_t step : steps) digest.add(step);
    return digest.number();
  }

  Digest seed_;
  std::int64_t place_ = 0;
  std::vector<std::int64_t> steps_;
};

// Looks for the thread that one run went to before.
class ThreadSearch {
 public:
  ThreadSearch(const Threads& threads, const std::map<std::int64_t, std::int64_t>& claims,
               bool revives, const Run& run, const std::vector<Offered>& offered)
      : threads_(threads),
        claims_(claims),
        revives_(revives),
        run_(run),
        offered_(offered),
        signs_(run, threads_.scope(), offered) {}

  const Signs& signs() const { return signs_; }

  Placement run() {
    for (const std::int64_t thread : threads_with({{signs_.place()}}))
      consider(thread, !run_.file.empty());
    if (!best_ || !is_same_ || best_->fit.added > 0) {
      consider(threads_.thread_named(run_.episode), false);
      for (const std::string& name : run_.longer_names) {
        if (const std::int64_t thread = threads_.thread_named(name);
            threads_.episode_of(thread) != nullptr)
          consider(thread, false);
      }
      for (const std::int64_t thread : threads_with(signs_.to_seek())) consider(thread, false);
    }
    if (was_forgotten_whole_) return nowhere();
    return is_same_ && has_name_ ? *std::move(best_) : in_new_episode();
  }

 private:
  std::vector<std::int64_t> threads_with(std::span<const std::int64_t> digests) const {
    constexpr std::size_t kAtOnce = 10'000;
    std::vector<std::int64_t> found;
    for (std::size_t count = 0; !digests.empty() && found.size() < kMaxCandidates;
         digests = digests.subspan(count)) {
      count = std::min(kAtOnce, digests.size());
      for (const Landmark& each : threads_.bank().ask(
               [&](Reader& reader) { return reader.find_landmarks(digests.first(count)); }))
        found.push_back(each.thread);
    }
    return found;
  }

  // Our ids are made from the episode's name.
  Placement named(const std::string& episode) const {
    Placement placement{episode, offered_, threads_.thread_named(episode)};
    if (episode == run_.episode) return placement;
    for (Offered& each : placement.offered) {
      for (std::string* id : {&each.id, &each.alias}) {
        if (!id->empty()) *id = Digest().add(*id).add(episode).short_id();
      }
    }
    return placement;
  }

  bool is_anothers(std::int64_t thread) const {
    const auto claim = claims_.find(thread);
    return claim != claims_.end() && claim->second != signs_.place();
  }

  void consider(std::int64_t thread, bool is_same_place) {
    const bool is_settled = best_ && is_same_ && best_->fit.added == 0;
    if (is_settled || tried_.size() >= kMaxCandidates || !tried_.insert(thread).second ||
        !threads_.is_used(thread))
      return;
    const Episode* episode = threads_.episode_of(thread);
    Placement placement = named(episode != nullptr ? episode->name : run_.episode);
    const bool has_name = episode != nullptr || thread == threads_.thread_named(run_.episode);
    if (!has_name) {
      for (Offered& each : placement.offered) each.id = each.alias = "";
    }
    const Fit fit = placement.fit =
        threads_.line_up_with(thread, placement.offered, arrival_of(run_));

    // An earlier format did not record where its logs were.
    is_same_place |= fit.has_old && episode != nullptr && episode->name == run_.episode;
    const bool has_ended = episode == nullptr || episode->ended;
    const bool ends_otherwise =
        episode != nullptr && episode->ended && run_.outcome && run_.outcome != episode->outcome;
    const bool goes_on = fit.added == 0 || fit.reaches_end;
    const bool shares_steps =
        fit.matched > 0 || fit.added == 0 || (is_same_place && fit.has_unmatched_old && !has_ended);
    const bool is_same =
        shares_steps && (fit.added == 0 || !is_anothers(thread)) &&
        (is_same_place ? goes_on || !has_ended || fit.has_unmatched_old
                       : goes_on && fit.late == 0 && (!ends_otherwise || fit.forgotten > 0));
    const bool is_better = is_same ? !is_same_ || fit.added < best_->fit.added
                                   : !best_ && is_same_place && fit.forgotten > 0;
    if (!is_better) return;
    best_ = std::move(placement);
    is_same_ = is_same;
    thread_ = thread;
    has_name_ = has_name;
    was_forgotten_whole_ = is_same && episode == nullptr && !revives_ && is_marked(thread);
  }

  bool is_marked(std::int64_t thread) const {
    return std::ranges::any_of(
        threads_.bank().ask([&](Reader& reader) { return reader.tombstones_in(thread); }), is_mark);
  }

  std::string free_name() const {
    const auto is_free = [&](const std::string& name) {
      const std::int64_t thread = threads_.thread_named(name);
      return !is_anothers(thread) && !threads_.is_used(thread);
    };
    if (is_free(run_.episode)) return run_.episode;
    if (const auto longer = std::ranges::find_if(run_.longer_names, is_free);
        longer != run_.longer_names.end())
      return *longer;
    for (int number = 2;; ++number) {
      if (std::string name = std::format("{}~{}", run_.episode, number); is_free(name)) return name;
    }
  }

  void keep_out(std::size_t place, Placement& placement) const {
    const Offered& step = offered_[place];
    Tombstone& tombstone = placement.tombstones.emplace_back(
        tombstone_of(threads_.scope(), Digest().add(step.id).add(placement.thread).hex()));
    tombstone.thread = placement.thread;
    tombstone.trace = step.trace;
    placement.offered[place].presence = Presence::kForgotten;
  }

  Placement nowhere() const {
    Placement placement{.offered = offered_, .thread = thread_};
    for (std::size_t i = 0; i < offered_.size(); ++i) {
      if (best_->offered[i].presence == Presence::kAbsent) keep_out(i, placement);
      placement.offered[i].presence = Presence::kForgotten;
    }
    return placement;
  }

  // What it shares with a forgotten log stays forgotten there too.
  Placement in_new_episode() const {
    Placement placement = named(free_name());
    placement.fit = threads_.line_up_with(placement.thread, placement.offered, arrival_of(run_));
    for (std::size_t i = 0; best_ && !revives_ && i < offered_.size(); ++i) {
      if (best_->offered[i].presence == Presence::kForgotten) keep_out(i, placement);
    }
    return placement;
  }

  const Threads& threads_;
  const std::map<std::int64_t, std::int64_t>& claims_;
  bool revives_;
  const Run& run_;
  const std::vector<Offered>& offered_;
  Signs signs_;
  std::set<std::int64_t> tried_;
  std::optional<Placement> best_;
  std::int64_t thread_ = 0;  // Its own.
  // If not, it is another run in the same file, with forgotten steps in common.
  bool is_same_ = false;
  bool was_forgotten_whole_ = false;
  bool has_name_ = false;  // Its thread has an episode, or the name that this run would get.
};

}  // namespace

Placement Recogniser::place(const Run& run, const std::vector<Offered>& offered,
                            std::vector<Landmark>& landmarks) {
  ThreadSearch search(threads_, claims_, revives_, run, offered);
  Placement placement = search.run();
  const std::int64_t thread = placement.thread;
  claims_.try_emplace(thread, search.signs().place());
  for (const std::int64_t digest : search.signs().to_keep())
    landmarks.push_back({digest, thread, owner_of(threads_.scope())});
  return placement;
}

}  // namespace ocrmem
