#include "ocrmem/experimental/conversation.h"

#include "logs/formats/shared/dialects.h"
#include "logs/line_up.h"
#include "store/masking.h"
#include "store/quotes.h"
#include "store/sessions.h"
#include "store/steps.h"
#include "store/traces.h"
#include "store/validation.h"
#include "store/writing.h"

namespace ocrmem::experimental {

std::vector<std::vector<Step>> steps_of_messages(std::string_view json) {
  const ImportOptions options;
  Transcript transcript(options, {}, {});
  std::vector<std::vector<Step>> steps;
  for (const Json& message : parse_json(json)) {
    try {
      steps.push_back(transcript.capture([&] { read_any_message(message, transcript); }));
    } catch (const Error&) {
      steps.push_back({{.role = "note", .text = dump_json(message)}});
    }
  }
  return steps;
}

std::vector<std::string> store_conversation(Store& store, std::vector<Step> steps,
                                            std::size_t fresh) {
  if (steps.empty()) return {};
  Storage& bank = Storage::of(store);
  const bool masks = bank.options().mask_secrets;
  const std::string scope = steps.front().scope;
  const std::string episode = steps.front().episode;
  const std::int64_t thread = thread_of(scope, episode);
  std::vector<Offered> offered;
  std::vector<StepName> names;
  for (Step& step : steps) {
    validate(step);
    if (masks) mask_secrets(step);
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
    found = reader.look_up(names);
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

  std::vector<Prepared> prepared;
  std::vector<Tombstone> tombstones;
  std::set<std::string> loose_ids;
  std::vector<std::string> ids;
  for (std::size_t i = 0; i < steps.size(); ++i) {
    const Offered& each = offered[i];
    ids.push_back(each.stored_id);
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
    Step& step = steps[i];
    if (each.is_late) {
      step.id = bank.ask([&](Reader& reader) {
        return next_loose_id(reader, scope, thread, each.trace.content, loose_ids);
      });
    } else if (found[i].presence != Presence::kAbsent) {
      step.id = Digest().add(step.id).add(last_key).short_id();
    }
    cut_forgotten_quotes(bank, scope, step.text);
    prepared.emplace_back(prepare(step, true)).id_is_ours = true;
    ids.back() = step.id;
  }
  if (prepared.empty() && tombstones.empty()) return ids;
  bank.write({{scope}}, [&](Writer& writer) {
    if (!tombstones.empty()) writer.bury(tombstones);
    add_prepared(writer, prepared, {.revive = false}, masks);
  });
  return ids;
}

std::vector<std::optional<std::string>> episodes_of(const Store& store, std::string_view scope,
                                                    std::span<const std::string> ids) {
  std::vector<StepName> names;
  for (const std::string& id : ids) names.push_back({scope, id});
  std::vector<std::optional<std::string>> episodes;
  for (const Whereabouts& step :
       Storage::of(store).ask([&](Reader& reader) { return reader.look_up(names); }))
    episodes.push_back(step.presence == Presence::kAbsent ? std::nullopt
                                                          : std::optional(step.episode));
  return episodes;
}

}  // namespace ocrmem::experimental
