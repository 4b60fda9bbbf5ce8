#include "logs/commit.h"

#include <algorithm>
#include <format>
#include <vector>

#include "base/utf8.h"
#include "store/masking.h"
#include "store/quotes.h"
#include "store/writing.h"

namespace ocrmem {
namespace {

// A line of a log must not erase what a scope holds already.
void keep_retentions(Writer& writer, const Upkeep& carried, std::vector<std::string>& warnings) {
  const auto present = writer.retentions();
  for (const auto& [owner, retention] : carried.retentions) {
    const auto own = present.find(owner);
    if ((own != present.end() && own->second.period <= retention.period) ||
        writer.scope(retention.scope).number == 0) {
      writer.set_retention(owner, retention);
    } else {
      warnings.push_back(
          std::format("the log's retention period of {} seconds was not set, because scope {} has "
                      "steps that it might erase",
                      retention.period.count(), quote(retention.scope)));
    }
  }
}

void write_upkeep(const Upkeep& upkeep, Storage& bank, ImportReport& report) {
  if (upkeep.empty()) return;
  std::vector<std::string_view> scopes;
  for (const auto& [owner, retention] : upkeep.retentions) scopes.push_back(retention.scope);
  std::vector<std::string> warnings;
  bank.write(scopes, [&](Writer& writer) {
    warnings.clear();
    writer.bury(upkeep.tombstones);
    writer.put_landmarks(upkeep.landmarks);
    writer.put_facts(upkeep.facts);
    keep_retentions(writer, upkeep, warnings);
  });
  std::ranges::move(warnings, std::back_inserter(report.warnings));
}

void write_batch(std::span<Spooled> batch, std::span<const Run> runs, Storage& bank,
                 const ImportOptions& options, ImportReport& report) {
  std::vector<Prepared> steps;
  for (Spooled& each : batch) {
    Step& step = each.entry.step;
    const Run& run = runs[each.entry.run];
    step.scope = run.scope;
    step.episode = run.episode;
    if (!options.revive) cut_forgotten_quotes(bank, step.scope, step.text);
    Prepared& prepared = steps.emplace_back(prepare(step, false));
    prepared.stored = std::min(prepared.stored, each.entry.stored.value_or(prepared.stored));
    prepared.session = run.session;
    prepared.agent = run.agent;
    prepared.heeds_marks = true;
    prepared.id_is_ours = each.entry.id_is_ours;
  }
  const bool are_masked = std::ranges::count(batch, Masking::kOff, &Spooled::masking) == 0;
  auto each = batch.begin();
  for (const Added& added : add_prepared(
           bank, steps, {.replace = options.replace, .revive = options.revive}, are_masked)) {
    ++(added.stored ? report.added : added.forgotten ? report.forgotten : report.repeated);
    report.masked += added.stored && each->masking == Masking::kChanged ? 1 : 0;
    report.has_images |= added.stored && !each->entry.step.images.empty();
    ++each;
  }
}

std::size_t mask_stored(const std::string& scope, std::span<const std::string> ids, Storage& bank) {
  std::size_t total = 0;
  while (!ids.empty()) {
    const auto some = ids.first(std::min(ids.size(), kBatchSteps / 10));
    std::size_t count = 0;
    bank.write({{scope}}, [&](Writer& writer) {
      count = revise_steps(writer, scope, {some.begin(), some.end()}, mask_secrets);
    });
    total += count;
    ids = ids.subspan(some.size());
  }
  return total;
}

void end_episodes(std::span<const Run> runs, Storage& bank) {
  for (auto run = runs.begin(); run != runs.end();) {
    std::vector<Ending> endings;
    std::vector<std::string_view> scopes;
    for (; run != runs.end() && endings.size() < kBatchSteps; ++run) {
      if (!run->outcome || run->scope.empty()) continue;
      endings.push_back({run->scope, run->episode, *run->outcome});
      scopes.push_back(run->scope);
    }
    if (!endings.empty()) bank.write(scopes, [&](Writer& writer) { writer.end_episodes(endings); });
  }
}

}  // namespace

// Upkeep comes first, so that an import which is cut short is recognised when it is run again.
void write_import(Spool& spool, std::span<const Run> runs, const Sifted& sifted,
                  const Upkeep& carried, Storage& bank, const ImportOptions& options,
                  ImportReport& report) {
  write_upkeep(carried, bank, report);
  write_upkeep(sifted.upkeep, bank, report);
  const Spool::Counts counts = spool.count();
  report.repeated += counts.repeated;
  report.forgotten += counts.forgotten;
  std::size_t done = 0;
  spool.for_each_absent([&](std::span<Spooled> batch) {
    write_batch(batch, runs, bank, options, report);
    if (options.on_progress) options.on_progress(done += batch.size(), counts.absent);
  });
  end_episodes(runs, bank);
  const std::size_t masked_when_new = report.masked;
  for (const auto& [scope, ids] : sifted.to_mask) report.masked += mask_stored(scope, ids, bank);
  if (report.masked > masked_when_new) bank.erase_soon();
}

}  // namespace ocrmem
