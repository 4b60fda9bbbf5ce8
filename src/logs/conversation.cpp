#include "logs/conversation.h"

#include <algorithm>

#include "base/digest.h"
#include "logs/line_up.h"
#include "store/facts.h"
#include "store/masking.h"
#include "store/quotes.h"
#include "store/sessions.h"
#include "store/steps.h"
#include "store/traces.h"
#include "store/validation.h"
#include "store/writing.h"

namespace ocrmem {
namespace {

// Empties the id of each step that is not to be stored, and may give the others new ones. Returns
// the id that each has or will have.
std::vector<std::string> line_up_arrivals(Storage& bank, const std::string& scope,
                                          std::span<Step> steps, std::size_t fresh,
                                          std::vector<Tombstone>& tombstones) {
  const bool masks = bank.options().mask_secrets;
  const std::string episode = steps.front().episode;
  const std::int64_t thread = thread_of(scope, episode);
  std::vector<Offered> offered;
  std::vector<StepName> names;
  for (const Step& step : steps) {
    offered.push_back({step.id, masks ? trace_of_masked(step) : trace_of(step), is_aside(step)});
    names.push_back({scope, step.id});
  }
  Legacy legacy;
  std::vector<Known> known;
  std::vector<Whereabouts> found;
  bank.read([&](Reader& reader) {
    constexpr std::int64_t kSlackSteps = 32;
    legacy = reader.legacy(scope);
    known = read_known(reader, scope, thread, {&episode, 1}, 2 * std::ssize(steps) + kSlackSteps,
                       legacy);
    Pasts pasts(reader);
    found = pasts.look_up(names);
    for (const std::string& former : pasts.of(scope).former_names) {
      std::vector<Known> then =
          read_known(reader, former, thread_of(former, episode), {}, 0, legacy);
      for (Known& each : then) each.is_loose = true;
      known.insert(known.begin(), then.begin(), then.end());
    }
  });
  const bool is_all_old = std::ranges::all_of(known, &Known::is_old);
  const std::int64_t last_key = known.empty() ? 0 : known.back().key;
  // With nothing older to place them by, they repeat only what the episode ends with.
  if (std::ranges::all_of(std::span(offered).first(std::min(fresh, offered.size())),
                          &Offered::is_aside)) {
    std::ptrdiff_t room = std::ranges::count(offered, false, &Offered::is_aside);
    std::ranges::reverse(known);
    std::erase_if(known, [&](const Known& each) {
      return !each.is_aside && !(each.id.empty() && each.is_loose) && room-- <= 0;
    });
    std::ranges::reverse(known);
  }
  line_up(scope, known, offered, Arrival::kLive);

  std::set<std::string> loose_ids;
  std::vector<std::string> ids;
  for (std::size_t i = 0; i < steps.size(); ++i) {
    const Offered& each = offered[i];
    ids.push_back(each.stored_id);
    Step& step = steps[i];
    step.id.clear();
    if (each.presence != Presence::kAbsent) continue;
    // Earlier formats kept only a hash of each forgotten id, and the first release's ids were
    // others.
    if ((found[i].presence == Presence::kForgotten && found[i].thread == 0) ||
        (legacy.forgot_blindly && each.precedes_old) ||
        (legacy.has_ownerless && is_all_old && i < fresh)) {
      tombstones.push_back(tombstone_of(scope, Digest().add(each.id).add("blind").short_id()));
      tombstones.back().thread = thread;
      tombstones.back().trace = each.trace;
      continue;
    }
    step.id = each.id;
    if (each.is_late) {
      step.id = bank.ask([&](Reader& reader) {
        return next_loose_id(reader, scope, thread, each.trace.content, loose_ids);
      });
    } else if (found[i].presence != Presence::kAbsent) {
      step.id = Digest().add(step.id).add(last_key).short_id();
    }
    ids.back() = step.id;
  }
  return ids;
}

}  // namespace

std::vector<std::string> store_arrivals(Storage& bank, const std::string& scope,
                                        Arrivals arrivals) {
  const bool masks = bank.options().mask_secrets;
  std::vector<std::string> ids;
  for (Step& step : arrivals.steps) {
    validate(step);
    if (masks) mask_secrets(step);
    ids.push_back(step.id);
  }
  std::vector<Tombstone> tombstones;
  if (arrivals.fresh && !ids.empty())
    ids = line_up_arrivals(bank, scope, arrivals.steps, *arrivals.fresh, tombstones);
  std::vector<Prepared> prepared;
  for (Step& step : arrivals.steps) {
    if (step.id.empty()) continue;
    cut_forgotten_quotes(bank, scope, step.text);
    prepared.emplace_back(prepare(step, true)).id_is_ours = true;
    prepared.back().session = arrivals.session;
  }
  if (prepared.empty() && tombstones.empty() && !arrivals.also) return ids;
  bank.write({{scope}}, [&](Writer& writer) {
    if (arrivals.only_if && !arrivals.only_if(writer)) return;
    if (!tombstones.empty()) writer.bury(tombstones);
    add_prepared(writer, prepared, {.revive = false}, masks);
    if (arrivals.also) arrivals.also(writer);
  });
  return ids;
}

}  // namespace ocrmem
