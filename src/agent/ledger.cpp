#include "agent/ledger.h"

#include <absl/strings/numbers.h>

#include <algorithm>
#include <array>

#include "base/json.h"
#include "recall/pack/block.h"
#include "store/steps.h"

namespace ocrmem {
namespace {

// The number changes whenever a plan would give other bytes, so that a conversation folds anew.
constexpr const char* kLedgerKind = "context 1";
constexpr const char* kStatsKind = "prompts";
constexpr std::array<std::pair<const char*, std::int64_t PromptStats::*>, 6> kStats = {
    {{"prompts", &PromptStats::prompts},
     {"sent", &PromptStats::sent_tokens},
     {"cached", &PromptStats::cached_tokens},
     {"saved", &PromptStats::saved_tokens},
     {"folds", &PromptStats::folds},
     {"failures", &PromptStats::failures}}};

std::string kind_of_plan(const Line& last) { return "fold " + last.key.hex(); }

std::string name_of_recall(const History& history, std::size_t index, const Fold* fold) {
  return Digest(history.lines[index].key).add(fold != nullptr ? fold->plan.made_at : 0).hex();
}

// Each reference is a step's id, two offsets, the id of its call, and the id of what outdates it.
std::string block_from(Reader& reader, std::string_view scope, std::string_view episode,
                       const Json& references) {
  StepQuery query{.scope = scope, .ids = std::vector<std::string>(), .head_bytes = 2000};
  for (const Json& each : references) {
    query.ids->insert(query.ids->end(), {each[0].get<std::string>(), each[3].get<std::string>()});
    query.head_bytes = std::max(query.head_bytes, each[2].get<std::int64_t>());
  }
  std::map<std::string, StoredStep> steps;
  for (StoredStep& each : reader.steps(query)) steps[each.step.id] = each;
  std::vector<Hit> hits;
  for (const Json& each : references) {
    const auto found = steps.find(each[0]);
    if (found == steps.end() || found->second.step.text.size() < each[2]) continue;
    const Step& step = found->second.step;
    const auto call = steps.find(each[3]);
    Hit& hit = hits.emplace_back(Hit{.step = step.id,
                                     .episode = step.episode,
                                     .role = step.role,
                                     .time = step.time,
                                     .begin = each[1],
                                     .end = each[2],
                                     .sequence = found->second.key,
                                     .tool = step.tool,
                                     .call = call != steps.end() ? brief_of(call->second.step) : "",
                                     .is_error = step.is_error,
                                     .superseded_by = each[4],
                                     .from_other_episode = step.episode != episode});
    hit.text = step.text.substr(hit.begin, hit.end - hit.begin);
  }
  std::vector<const Hit*> all;
  for (const Hit& hit : hits) all.push_back(&hit);
  return compose_block(all, {.name_episodes = std::ranges::any_of(hits, &Hit::from_other_episode)});
}

PromptStats stats_in(Reader& reader, std::string_view scope) {
  std::map<std::string, std::string> notes = reader.notes({scope, "", kStatsKind});
  PromptStats stats;
  for (const auto& [name, field] : kStats) {
    if (!absl::SimpleAtoi(notes[name], &(stats.*field))) stats.*field = 0;
  }
  return stats;
}

}  // namespace

Ledger::Ledger(Reader& reader, std::string scope, std::string episode)
    : scope_(std::move(scope)), episode_(std::move(episode)) {
  if (!episode_.empty()) notes_ = reader.notes({scope_, episode_, kLedgerKind});
}

bool Ledger::has_fold(const Line& last) const {
  return !notes_.empty() && notes_.contains(last.key.hex());
}

std::optional<FoldPlan> Ledger::fold_at(Reader& reader, const History& history,
                                        std::size_t made_at) const {
  const Json note =
      Json::parse(reader.notes({scope_, episode_, kind_of_plan(history.lines[made_at - 1])})[""],
                  nullptr, false);
  if (!note.is_array()) return std::nullopt;
  FoldPlan plan{made_at, note.at(0)};
  for (const Json& piece : note.at(1))
    plan.pieces.push_back({piece.at(0), piece.at(1), piece.at(2)});
  return plan;
}

std::optional<std::map<std::size_t, std::string>> Ledger::recalled(Reader& reader,
                                                                   const History& history,
                                                                   const Fold* fold) const {
  std::map<std::size_t, std::string> blocks;
  for (std::size_t i = fold != nullptr ? fold->plan.made_at - 1 : 0;
       i + 1 < history.size() && !notes_.empty(); ++i) {
    const auto found = history[i].speaker == Speaker::kUser
                           ? notes_.find(name_of_recall(history, i, fold))
                           : notes_.end();
    if (found == notes_.end()) continue;
    const Json note = parse_json(found->second);
    std::string block = block_from(reader, scope_, episode_, note.at(0));
    if (note.at(1) != Digest().add(block).number()) return std::nullopt;
    if (!block.empty()) blocks[i] = std::move(block);
  }
  return blocks;
}

void save_fold(Writer& writer, const History& history, const std::string& episode,
               const FoldPlan& plan) {
  const Line& last = history.lines[plan.made_at - 1];
  Json pieces = Json::array();
  for (const auto& [step, begin, end] : plan.pieces) pieces.push_back({step, begin, end});
  writer.put_note({history.conversation.scope, episode, kind_of_plan(last)}, "",
                  dump_json(Json::array({plan.cut, pieces})));
  writer.put_note({history.conversation.scope, episode, kLedgerKind}, last.key.hex(), "fold");
}

std::string save_recalled(Storage& bank, const History& history, const std::string& episode,
                          const Fold* fold, std::span<const Hit> hits) {
  const std::string& scope = history.conversation.scope;
  const std::string name = name_of_recall(history, history.size() - 1, fold);
  const NoteKey key{scope, episode, kLedgerKind};
  if (hits.empty() && !bank.ask([&](Reader& reader) { return reader.notes(key).contains(name); }))
    return {};
  std::string block;
  bank.write({{scope}}, [&](Writer& writer) {
    Json references = Json::array();
    for (const Hit& hit : hits) {
      const auto calls = hit.call.empty()
                             ? std::vector<StoredStep>()
                             : writer.steps({.scope = scope,
                                             .episode = hit.episode,
                                             .before = static_cast<std::uint32_t>(hit.sequence),
                                             .call_id = hit.call_id,
                                             .newest_first = true,
                                             .limit = 1});
      references.push_back(Json::array({hit.step, hit.begin, hit.end,
                                        calls.empty() ? "" : calls[0].step.id, hit.superseded_by}));
    }
    block = block_from(writer, scope, episode, references);
    writer.put_note(key, name, dump_json(Json::array({references, Digest().add(block).number()})));
  });
  return block;
}

void add_stats(Writer& writer, const std::string& scope, const PromptStats& more) {
  const PromptStats stats = stats_in(writer, scope);
  for (const auto& [name, field] : kStats) {
    if (more.*field != 0)
      writer.put_note({scope, "", kStatsKind}, name, std::to_string(stats.*field + more.*field));
  }
}

PromptStats prompt_stats(const Store& store, std::string_view scope) {
  return Storage::of(store).ask([&](Reader& reader) { return stats_in(reader, scope); });
}

}  // namespace ocrmem
