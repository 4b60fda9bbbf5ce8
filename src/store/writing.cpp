#include "store/writing.h"

#include <algorithm>
#include <deque>
#include <random>
#include <set>

#include "base/digest.h"
#include "store/facts.h"
#include "store/images.h"
#include "store/masking.h"
#include "store/removal.h"
#include "store/screen_steps.h"
#include "store/sessions.h"
#include "store/steps.h"
#include "store/traces.h"
#include "store/validation.h"

namespace ocrmem {
namespace {

void number_segments(NewStep& step, ScopeState& scope) {
  step.first_number = scope.segments_made + 1;
  scope.segments_made += std::ssize(step.segments);
}

// Settles what a batch would change if its steps were added one by one, and then changes it at
// once.
class Addition {
 public:
  Addition(Writer& writer, const AddOptions& options, bool are_masked)
      : writer_(writer), options_(options), are_masked_(are_masked), pasts_(writer) {}

  std::vector<Added> settle(std::span<const Prepared> steps) {
    std::vector<StepName> names;
    for (const Prepared& each : steps) names.push_back({each.step->scope, each.id});
    for (const auto& [scope, session] : sessions_to_check(steps))
      names.push_back({scope, mark_id(session)});
    const std::vector<Whereabouts> found =
        options_.revive ? writer_.look_up(names) : pasts_.look_up(names);
    for (std::size_t i = steps.size(); i < names.size(); ++i) {
      if (found[i].presence == Presence::kForgotten) marks_.emplace(names[i].scope, names[i].id);
    }
    read_stored(names, found);

    std::vector<Added> added;
    for (std::size_t i = 0; i < steps.size(); ++i) {
      const Prepared& kept = *redacted(steps[i]);
      added.push_back(settle(kept, found[i]));
      if (&kept != &steps[i] && added.back().stored) remember_unredacted(steps[i]);
    }
    return added;
  }

  // True if it replaced a step.
  bool apply() {
    if (inserts_.empty()) return false;
    std::vector<std::string_view> names;
    std::map<std::string_view, std::size_t> places;
    for (const NewStep& each : inserts_) {
      if (places.try_emplace(each.step->scope, names.size()).second)
        names.push_back(each.step->scope);
    }
    const std::vector<ScopeState> before = writer_.make_scopes(names);
    std::vector<ScopeState> scopes = before;
    for (NewStep& each : inserts_) {
      ScopeState& scope = scopes[places[each.step->scope]];
      if (each.key == 0) each.key = first_key(scope.number) + ++scope.steps_made;
      number_segments(each, scope);
      scope.masks_images = scope.masks_images || (are_masked_ && !each.step->images.empty());
    }
    for (auto& [scope, removal] : removals_) removal.apply(writer_, scope);
    writer_.unbury(std::vector(revived_.begin(), revived_.end()));
    if (!formers_.empty()) writer_.bury(formers_);
    writer_.insert(inserts_);
    writer_.join_sessions(std::vector(members_.begin(), members_.end()));
    writer_.insert_derived(inserts_);
    writer_.save_scopes(scopes);
    for (std::size_t i = 0; i < scopes.size(); ++i) {
      removals_[names[i]].prune(writer_);
      pack_blocks(writer_, scopes[i], before[i].steps_made, removals_[names[i]].keys);
    }
    return std::ranges::any_of(removals_,
                               [](const auto& each) { return !each.second.keys.empty(); });
  }

 private:
  using Name = std::pair<std::string_view, std::string_view>;  // In a scope.

  std::set<Name> sessions_to_check(std::span<const Prepared> steps) const {
    std::set<Name> sessions;
    for (const Prepared& each : steps) {
      if (!each.heeds_marks || options_.revive) continue;
      sessions.emplace(each.step->scope, each.step->episode);
      if (!each.session.empty()) sessions.emplace(each.step->scope, each.session);
    }
    return sessions;
  }

  bool is_of_forgotten_session(const Prepared& offered) const {
    const Step& step = *offered.step;
    return offered.heeds_marks && (marks_.contains({step.scope, mark_id(step.episode)}) ||
                                   marks_.contains({step.scope, mark_id(offered.session)}));
  }

  // Or an import of its log would bring the old text back.
  void remember_former(const StoredStep& former, const Step& step) {
    const Trace trace = trace_of(former.step);
    if (step.role == kScreenRole || trace.content == trace_of(step).content) return;
    const auto [thread, is_new] = threads_.try_emplace({step.scope, former.step.episode});
    if (is_new) {
      for (const auto& [episode, last] : writer_.episodes(step.scope, former.step.episode))
        thread->second = thread_of(step.scope, thread_name(episode));
    }
    const Tombstone own = tombstone_of(step.scope, former.step.id);
    formers_.push_back(
        {digest_of_former(own.digest), own.owner, thread->second, trace, former.key});
  }

  const Prepared* redacted(const Prepared& offered) {
    const Redactions& redactions = pasts_.of(offered.step->scope).redactions;
    if (redactions.empty()) return &offered;
    Step step = *offered.step;
    if (!redactions.apply(step)) return &offered;
    auto& [kept, prepared] = redacted_.emplace_back(std::move(step), offered);
    prepared.step = &kept;
    prepared.segments = derive(kept, prepared.time);
    return &prepared;
  }

  // Or an import of its log would take it for another step.
  void remember_unredacted(const Prepared& offered) {
    const Step& step = *offered.step;
    if (step.role == kScreenRole) return;
    const Episode episode{.name = step.episode, .session = offered.session};
    const Tombstone own = tombstone_of(step.scope, offered.id);
    Trace trace = trace_of(step);
    trace.time = offered.time;
    formers_.push_back({digest_of_former(own.digest), own.owner,
                        thread_of(step.scope, thread_name(episode)), trace});
  }

  // An episode that has steps again is no longer forgotten.
  void enter_session(const Prepared& offered) {
    const Step& step = *offered.step;
    revived_.insert(tombstone_of(step.scope, mark_id(step.episode)).digest);
    for (const std::string& former : pasts_.of(step.scope).former_names)
      revived_.insert(tombstone_of(former, mark_id(step.episode)).digest);
    if (!offered.session.empty() || !offered.agent.empty())
      members_.insert({step.scope, step.episode, offered.session, offered.agent});
  }

  void read_stored(std::span<const StepName> names, std::span<const Whereabouts> found) {
    std::map<std::string_view, std::vector<std::string>> ids;
    for (std::size_t i = 0; i < names.size(); ++i) {
      if (found[i].presence == Presence::kStored) ids[names[i].scope].push_back(names[i].id);
    }
    for (const auto& [scope, own] : ids) {
      for (StoredStep& stored : writer_.steps({.scope = scope,
                                               .ids = own,
                                               .with_expired = true,
                                               .detail = StepQuery::Detail::kWhole}))
        stored_.emplace(stored.key, std::move(stored));
    }
  }

  bool replaces(const Prepared& prepared, const Step& stored) const {
    const Step& offered = *prepared.step;
    if (repeats(offered, stored)) return false;
    if (options_.replace || prepared.id_is_ours) return options_.replace;
    Step masked = stored;
    if (are_masked_ && mask_secrets(masked) && repeats(offered, masked)) return true;
    throw conflict_with(offered);
  }

  Added settle(const Prepared& offered, const Whereabouts& found) {
    const Step& step = *offered.step;
    NewStep insert{0, &step, offered.id, offered.time, offered.segments, 0, offered.stored};
    const Name name(step.scope, offered.id);
    if (const auto place = places_.find(name); place != places_.end()) {
      NewStep& earlier = inserts_[place->second];
      Step as_stored = *earlier.step;
      as_stored.time = earlier.time;
      if (!replaces(offered, as_stored)) return {offered.id, false};
      insert.key = earlier.key;
      earlier = insert;
      return {offered.id, true};
    }
    if (found.presence != Presence::kStored && is_of_forgotten_session(offered))
      return {offered.id, false, true};
    if (found.presence == Presence::kForgotten) {
      if (!options_.revive) return {offered.id, false, true};
      revived_.insert(tombstone_of(step.scope, offered.id).digest);
      for (const Image& image : step.images)
        revived_.insert(tombstone_of(step.scope, screen_id(offered.id, name_of(image))).digest);
    } else if (found.presence == Presence::kStored &&
               !removals_[step.scope].screen_ids.contains(offered.id)) {
      if (!replaces(offered, stored_[found.key].step)) return {offered.id, false};
      removals_[step.scope].add(stored_[found.key]);
      remember_former(stored_[found.key], step);
      insert.key = found.key;
    }
    enter_session(offered);
    places_[name] = inserts_.size();
    inserts_.push_back(insert);
    return {offered.id, true};
  }

  Writer& writer_;
  const AddOptions& options_;
  bool are_masked_;
  Pasts pasts_;
  std::deque<std::pair<Step, Prepared>> redacted_;
  std::set<std::pair<std::string_view, std::string>> marks_;  // Their scopes and ids.
  std::set<Membership> members_;
  std::map<Name, std::int64_t> threads_;  // By episode.
  std::vector<Tombstone> formers_;
  std::map<std::int64_t, StoredStep> stored_;
  std::vector<NewStep> inserts_;        // With no key yet, unless they replace a step.
  std::map<Name, std::size_t> places_;  // Among those.
  std::map<std::string_view, Removal> removals_;
  std::set<std::int64_t> revived_;
};

std::string fresh_id() {
  std::random_device random;
  return Digest().add(random()).add(random()).short_id();
}

}  // namespace

Prepared prepare(const Step& step, bool stamp) {
  validate(step);
  const Time now = time_now();
  std::optional<Time> time = step.time;
  if (!time && stamp) time = std::chrono::floor<std::chrono::seconds>(now);
  return {&step, step.id.empty() ? fresh_id() : step.id, time, derive(step, time), now};
}

Additions add_prepared(Writer& writer, std::span<const Prepared> steps, const AddOptions& options,
                       bool are_masked) {
  Addition addition(writer, options, are_masked);
  return {addition.settle(steps), addition.apply()};
}

std::vector<Added> add_prepared(Storage& storage, std::span<const Prepared> steps,
                                const AddOptions& options, bool are_masked) {
  std::vector<std::string_view> scopes;
  for (const Prepared& each : steps) scopes.push_back(each.step->scope);
  Additions done;
  storage.write(scopes,
                [&](Writer& writer) { done = add_prepared(writer, steps, options, are_masked); });
  if (done.has_replaced) storage.erase_soon();
  return std::move(done.steps);
}

std::size_t revise_steps(Writer& writer, std::string_view scope, std::vector<std::string> ids,
                         const std::function<bool(Step&)>& revise) {
  std::size_t count = 0;
  read_whole(writer, {.scope = scope, .ids = std::move(ids), .with_expired = true},
             [&](std::vector<StoredStep>& steps) {
               std::vector<Prepared> revised;
               for (StoredStep& each : steps) {
                 if (damage_of(each) || !revise(each.step)) continue;
                 revised.push_back(prepare(each.step, false));
                 revised.back().stored = each.stored;
               }
               if (!revised.empty()) add_prepared(writer, revised, {.replace = true}, false);
               count += revised.size();
             });
  return count;
}

std::vector<std::string> ids_to_redact(Reader& reader, std::string_view scope) {
  const Redactions redactions = ScopePast(reader, scope).redactions;
  std::vector<std::string> ids;
  if (redactions.empty()) return ids;
  read_whole(reader, {.scope = scope, .with_expired = true}, [&](std::vector<StoredStep>& steps) {
    for (StoredStep& each : steps) {
      if (redactions.apply(each.step)) ids.push_back(each.step.id);
    }
  });
  return ids;
}

void derive_again(Writer& writer, std::string_view scope) {
  ScopeState state = writer.scope(scope);
  read_whole(writer, {.scope = scope, .with_expired = true},
             [&](const std::vector<StoredStep>& batch) {
               std::vector<std::vector<DerivedSegment>> segments;
               std::vector<NewStep> steps;
               for (const StoredStep& stored : batch) {
                 const Step& step = stored.step;
                 segments.push_back(derive(step, step.time));
                 // Or a recall would take the changed text for what was stored.
                 if (checksum_of(step, step.id, step.time) != stored.checksum) {
                   for (DerivedSegment& segment : segments.back())
                     segment.checksum = ~segment.checksum;
                 }
                 steps.push_back({stored.key, &step, step.id, step.time, segments.back()});
                 number_segments(steps.back(), state);
               }
               writer.insert_derived(steps);
             });
  writer.save_scopes({&state, 1});
  pack_blocks(writer, state, 0, {});
}

}  // namespace ocrmem
