#include "logs/sifting.h"

#include <absl/strings/match.h>

#include <algorithm>
#include <chrono>
#include <format>
#include <memory>
#include <utility>

#include "logs/projects.h"
#include "logs/recognition.h"
#include "logs/threads.h"
#include "logs/transcript.h"
#include "store/facts.h"
#include "store/masking.h"
#include "store/quotes.h"
#include "store/steps.h"
#include "store/validation.h"

namespace ocrmem {
namespace {

// The rules of masking improve, so the same step may have been masked otherwise before.
bool repeats_when_masked(Step offered, Step stored) {
  if (absl::StrContains(stored.text, kMask)) offered.text = stored.text;
  if (absl::StrContains(stored.meta, kMask)) offered.meta = stored.meta;
  mask_secrets(offered);
  mask_secrets(stored);
  return repeats_in_a_log(offered, stored);
}

std::optional<Time> last_change_of(const std::filesystem::path& file) {
  std::error_code absent;
  const auto changed = std::filesystem::last_write_time(file, absent);
  if (absent) return std::nullopt;
  return std::chrono::floor<Time::duration>(std::chrono::file_clock::to_sys(changed));
}

class Sifter {
 public:
  Sifter(Spool& spool, Storage& bank, const ImportOptions& options)
      : spool_(spool), bank_(bank), options_(options) {}

  // Whether its own scope has or had any of it.
  bool is_known(const Run& run, std::size_t index) {
    const Threads& threads = scope_of(run.scope).threads;
    std::vector<Offered> offered = spool_.list(index).offered;
    const std::int64_t thread = threads.thread_named(run.episode);
    return threads.is_used(thread) ||
           (!run.session.empty() && threads.is_used(threads.thread_named(run.session))) ||
           threads.line_up_with(thread, offered, arrival_of(run)).matched > 0;
  }

  // A project's old logs follow its memory, but a new project in its folder starts afresh.
  std::string project_now(Run run, std::size_t index, const std::string& project) {
    if (project.size() > kMaxNameBytes) return project;
    run.scope = scope_of(project).past.successor;
    std::error_code absent;
    return !run.scope.empty() && (!std::filesystem::exists(project, absent) || is_known(run, index))
               ? run.scope
               : project;
  }

  void judge(Run& run, std::size_t index) {
    Spool::Listing listing = spool_.list(index);
    if (listing.offered.empty() || run.scope.empty()) return;
    Threads& threads = scope_of(run.scope).threads;
    Placement placement{run.episode, std::move(listing.offered), threads.thread_named(run.episode)};
    if (run.is_nameless) {
      placement =
          scope_of(run.scope).recogniser.place(run, placement.offered, sifted_.upkeep.landmarks);
    } else {
      placement.fit = threads.line_up_with(placement.thread, placement.offered, arrival_of(run));
    }
    std::ranges::copy(placement.tombstones, std::back_inserter(sifted_.upkeep.tombstones));
    placement.fit.has_unmatched_old |=
        threads.find_among_old(run.episode_in_format_1, placement.offered);
    if (!options_.revive) heed_former_names(run, index, placement.offered);
    const std::optional<Time> doubt = doubt_about(run, placement.fit);
    const std::optional<Time> changed = doubt ? last_change_of(run.file) : std::nullopt;
    std::set<std::string> loose_ids;
    for (std::size_t i = 0; i < placement.offered.size(); ++i) {
      const Offered& each = placement.offered[i];
      const auto is_by = [&](std::optional<Time> time) { return time && time <= doubt; };
      if (each.presence == Presence::kAbsent && doubt &&
          (each.precedes_old || (!run.is_native && (is_by(each.trace.time) || is_by(changed))))) {
        ++doubted_;
        continue;
      }
      if (each.presence == Presence::kStored && listing.lost_secret[i])
        sifted_.to_mask[run.scope].push_back(each.stored_id);
      const bool is_loose =
          each.presence == Presence::kAbsent && each.is_late && !run.may_be_hooked;
      const std::string id = !is_loose ? each.id : bank_.ask([&](Reader& reader) {
        return next_loose_id(reader, run.scope, placement.thread, each.trace.content, loose_ids);
      });
      spool_.judge(listing.rows[i], run.scope, each.id, id,
                   verdict_on(each.presence, each.stored_id == each.id));
    }
    // The episode that has this name may be another log's.
    if (placement.episode.empty()) run.outcome.reset();
    run.episode = placement.episode;
  }

  // Steps whose ids a log gave are known by those alone.
  void judge_by_ids(std::span<Spooled> batch) {
    std::map<std::string_view, std::vector<std::string>> ids;
    std::vector<StepName> names;
    for (const Spooled& each : batch) names.push_back({each.entry.step.scope, each.entry.step.id});
    const std::vector<Whereabouts> found = look_up_all(bank_, names);
    for (std::size_t i = 0; i < batch.size(); ++i) {
      if (found[i].presence == Presence::kStored && !options_.replace)
        ids[names[i].scope].push_back(names[i].id);
    }
    std::map<std::int64_t, Step> stored;
    for (auto& [scope, own] : ids) {
      const StepQuery query{.scope = scope,
                            .ids = std::move(own),
                            .with_expired = true,
                            .detail = StepQuery::Detail::kWhole};
      for (StoredStep& each : bank_.ask([&](Reader& reader) { return reader.steps(query); }))
        stored[each.key] = std::move(each.step);
    }
    for (std::size_t i = 0; i < batch.size(); ++i) {
      const Step& step = batch[i].entry.step;
      if (const auto same = stored.find(found[i].key); same != stored.end())
        require_repeat(batch[i], same->second);
      spool_.judge(batch[i].row, step.scope, step.id, step.id, verdict_on(found[i].presence, true));
    }
  }

  Sifted finish(ImportReport& report) && {
    if (doubted_ > 0) {
      report.warnings.push_back(
          std::format("{} steps were left out, because they are older than this bank's upgrade and "
                      "an earlier release may have "
                      "stored or forgotten them under other ids; ask to revive steps to add them",
                      doubted_));
    }
    return std::move(sifted_);
  }

 private:
  struct Scope {
    Scope(Storage& bank, const std::string& name, bool revives)
        : threads(bank, name),
          recogniser(threads, revives),
          past(bank.ask([&](Reader& reader) { return ScopePast(reader, name); })) {}

    Threads threads;
    Recogniser recogniser;
    ScopePast past;
  };

  Scope& scope_of(const std::string& name) {
    return scopes_.try_emplace(name, bank_, name, options_.revive).first->second;
  }

  // Marks those of the new steps that the scope forgot before it was moved.
  void heed_former_names(const Run& run, std::size_t index, std::span<Offered> offered) {
    for (const std::string& name : scope_of(run.scope).past.former_names) {
      Scope& former = scope_of(name);
      std::vector<Offered> then = spool_.list(index).offered;
      if (std::vector<Landmark> unused; run.is_nameless) {
        then = former.recogniser.place(run, then, unused).offered;
      } else {
        former.threads.line_up_with(former.threads.thread_named(run.episode), then,
                                    arrival_of(run));
      }
      // Its other steps have gone from there, so a tombstone may have been paired with a twin.
      std::multiset<std::int64_t> forgotten;
      for (const Offered& each : then) {
        if (each.presence == Presence::kForgotten) forgotten.insert(each.trace.content);
      }
      for (Offered& each : offered) {
        if (each.presence == Presence::kAbsent && forgotten.extract(each.trace.content))
          each.presence = Presence::kForgotten;
      }
    }
  }

  Presence verdict_on(Presence presence, bool has_its_id) const {
    const bool is_wanted =
        presence == Presence::kForgotten ? options_.revive : options_.replace && has_its_id;
    return is_wanted ? Presence::kAbsent : presence;
  }

  // The time up to which a step that seems new may not be. Earlier formats kept only a hash of each
  // forgotten id, and earlier releases read some logs otherwise.
  std::optional<Time> doubt_about(const Run& run, const Fit& fit) {
    if (options_.revive) return std::nullopt;
    const Legacy& own = scope_of(run.scope).threads.legacy();
    // It may have gone to the usual scope before projects were told apart.
    const Legacy& usual = run.is_native ? own : scope_of(usual_scope(options_)).threads.legacy();
    std::optional<Time> doubt = std::max({own.forgot_blindly, usual.forgot_blindly,
                                          fit.has_unmatched_old ? own.migrated : std::nullopt});
    for (const std::string& name : scope_of(run.scope).past.former_names)
      doubt = std::max(doubt, scope_of(name).threads.legacy().forgot_blindly);
    return doubt;
  }

  void require_repeat(Spooled& offered, const Step& stored) {
    Step& step = offered.entry.step;
    if (repeats_in_a_log(step, stored)) return;
    cut_forgotten_quotes(bank_, step.scope, step.text);
    scope_of(step.scope).past.redactions.apply(step);
    if (offered.masking == Masking::kOff ? !repeats_in_a_log(step, stored)
                                         : !repeats_when_masked(step, stored))
      throw Error(ErrorCode::kConflict,
                  std::format("{}: {}", offered.origin, conflict_with(step).what()));
    if (offered.masking == Masking::kChanged) sifted_.to_mask[step.scope].push_back(step.id);
  }

  Spool& spool_;
  Storage& bank_;
  const ImportOptions& options_;
  std::map<std::string, Scope> scopes_;
  Sifted sifted_;
  std::size_t doubted_ = 0;
};

}  // namespace

Sifted sift(Spool& spool, std::span<Run> runs, Storage& bank, const ImportOptions& options,
            ImportReport& report) {
  Sifter sifter(spool, bank, options);
  part_projects(runs, options,
                {[&](std::size_t index) { return sifter.is_known(runs[index], index); },
                 [&](std::size_t index, const std::string& project) {
                   return sifter.project_now(runs[index], index, project);
                 }},
                report);
  spool.atomically([&] {
    spool.forget_verdicts();
    spool.for_each_with_own_id([&](std::span<Spooled> batch) { sifter.judge_by_ids(batch); });
    for (std::size_t index = 0; index < runs.size(); ++index) sifter.judge(runs[index], index);
  });
  return std::move(sifter).finish(report);
}

}  // namespace ocrmem
