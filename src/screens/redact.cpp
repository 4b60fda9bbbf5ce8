#include "ocrmem/redact.h"

#include <absl/strings/match.h>

#include <algorithm>
#include <set>

#include "screens/blot.h"
#include "store/facts.h"
#include "store/images.h"
#include "store/steps.h"
#include "store/validation.h"
#include "store/writing.h"

namespace ocrmem {
namespace {

constexpr std::size_t kShortestRedacted = 3;

std::optional<StoredStep> whole_step(Writer& writer, std::string_view scope,
                                     const std::string& id) {
  std::vector<StoredStep> found = writer.steps(
      {.scope = scope, .ids = {{id}}, .with_expired = true, .detail = StepQuery::Detail::kWhole});
  return found.empty() ? std::nullopt : std::optional(std::move(found.front()));
}

// Replacing a step removes what was read from its images, so that is stored again with it.
void redact_with_images(Writer& writer, StoredStep owner, const Redactions& redactions) {
  require_sound(owner);
  std::vector<Step> screens;
  for (Image& image : owner.step.images) {
    auto screen = whole_step(writer, owner.step.scope, screen_id(owner.step.id, name_of(image)));
    auto reading = screen ? Reading::of(screen->step.role, screen->step.meta) : std::nullopt;
    if (!screen || !reading) continue;
    Step& read = screens.emplace_back(std::move(screen->step));
    if (const std::vector<Rect> taken = redactions.apply(read.text, reading->words); !taken.empty())
      image = blot(image, taken);
    reading->image = name_of(image);
    read.id = screen_id(owner.step.id, reading->image);
    read.meta = reading->to_meta();
  }
  std::vector<Prepared> prepared = {prepare(owner.step, false)};
  for (const Step& screen : screens) prepared.push_back(prepare(screen, false));
  for (Prepared& each : prepared) each.stored = owner.stored;
  add_prepared(writer, prepared, {.replace = true}, false);
}

Redaction redact_stored(Writer& writer, std::string_view scope, std::string_view text) {
  const Redactions redactions = ScopePast(writer, scope).redactions;
  const std::vector<std::string> ids = ids_to_redact(writer, scope);
  std::set<std::string> with_images;
  std::vector<std::string> plain;
  for (const StoredStep& each : writer.steps({.scope = scope,
                                              .ids = ids,
                                              .with_expired = true,
                                              .detail = StepQuery::Detail::kImageNames})) {
    if (const auto reading = Reading::of(each.step.role, each.step.meta))
      with_images.insert(reading->owner);
    if (each.image_names.empty()) {
      plain.push_back(each.step.id);
    } else {
      with_images.insert(each.step.id);
    }
  }
  for (const std::string& id : with_images) {
    if (auto owner = whole_step(writer, scope, id))
      redact_with_images(writer, *std::move(owner), redactions);
  }
  read_whole(
      writer, {.scope = scope, .ids = plain, .with_expired = true},
      [](const std::vector<StoredStep>& steps) { std::ranges::for_each(steps, require_sound); });
  revise_steps(writer, scope, plain, [](Step&) { return true; });

  Redaction done{ids.size()};
  read_in_pages(
      writer, {.scope = scope, .with_expired = true}, [&](const std::vector<StoredStep>& page) {
        for (const StoredStep& each : page) {
          const Step& step = each.step;
          if (std::ranges::any_of(
                  std::array{&step.id, &step.episode, &step.role, &step.tool, &step.call_id},
                  [&](const std::string* name) { return absl::StrContains(*name, text); }))
            done.named_so.push_back(step.id);
        }
        return true;
      });
  return done;
}

}  // namespace

Redaction redact(Store& store, std::string_view scope, std::string_view text) {
  validate_name("scope", scope);
  if (text.size() > kMaxRedactedBytes)
    throw Error(ErrorCode::kLimitExceeded, "the text to redact is over the limit of 8 KiB");
  if (text.size() < kShortestRedacted || absl::StrContains(kRedacted, text)) {
    throw Error(ErrorCode::kInvalidArgument,
                "the text to redact must have 3 bytes or more, and not be a part of [redacted]");
  }
  std::vector<Fact> seals;
  for (const std::string& form : escaped_forms(text))
    seals.push_back({owner_of(scope), std::string(fact::kRedaction), Redactions::seal_of(form)});
  Storage& bank = Storage::of(store);
  Redaction done;
  bank.write_at_length({&scope, 1}, [&](Writer& writer) {
    writer.put_facts(seals);
    done = redact_stored(writer, scope, text);
  });
  bank.erase();
  return done;
}

}  // namespace ocrmem
