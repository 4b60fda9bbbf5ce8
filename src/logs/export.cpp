#include <absl/strings/str_join.h>

#include <deque>
#include <format>
#include <ostream>
#include <utility>

#include "logs/export_fields.h"
#include "logs/native.h"
#include "store/facts.h"
#include "store/steps.h"

namespace ocrmem {
namespace {

constexpr std::size_t kItemsInLine = 10'000;
constexpr std::size_t kDamagedStepsNamed = 20;

// Upkeep and the marks of the start and the end ride on steps' lines, so that a reader which takes
// each line for a step goes on working. Only what no step is left to carry gets lines of its own.
class Exporter {
 public:
  Exporter(Reader& reader, std::ostream& out, const std::optional<std::string>& scope)
      : reader_(reader), out_(out), scopes_(scope ? std::vector{*scope} : reader.scopes()) {
    const auto owner = scope ? std::optional(owner_of(*scope)) : std::nullopt;
    std::vector owners = {owner};
    for (const Fact& each : reader.facts(owner)) {
      if (fact::is_exported(each.kind)) lists_["facts"].push_back(item_of(each));
      if (scope && each.kind == fact::kFormerName) owners.emplace_back(owner_of(each.name));
    }
    for (const auto& one : owners) {
      for (const Tombstone& each : reader.tombstones(one))
        lists_["forgotten"].push_back(item_of(each));
      for (const Landmark& each : reader.landmarks(one)) lists_["logs"].push_back(item_of(each));
    }
    retentions_ = reader.retentions();
    std::erase_if(retentions_, [&](const auto& each) { return owner && each.first != owner; });
  }

  // Returns what is wrong with the steps that it left out.
  std::vector<std::string> run() && {
    for (const std::string& scope : scopes_) write_scope(scope);
    while (!lists_.empty()) write(Json::object());
    if (!held_) write(Json::object());
    for (const auto& [owner, retention] : retentions_)
      (*held_)["periods"].push_back(item_of(owner, retention));
    (*held_)[kExportEnds] = true;
    flush();
    return std::move(damage_);
  }

 private:
  void write_scope(const std::string& scope) {
    std::map<std::string, StoredEpisode> episodes;
    for (const StoredEpisode& each : reader_.episodes(scope, std::nullopt))
      episodes.emplace(each.episode.name, each);
    const bool expires = retentions_.contains(owner_of(scope));
    read_whole(reader_, {.scope = scope}, [&](const std::vector<StoredStep>& batch) {
      for (const StoredStep& stored : batch) {
        if (auto damage = damage_of(stored)) {
          damage_.push_back(*std::move(damage));
          continue;
        }
        Json record = json_of(stored.step);
        const auto& [episode, last] = episodes[stored.step.episode];
        if (!episode.session.empty()) record["session"] = episode.session;
        if (!episode.agent.empty()) record["agent"] = episode.agent;
        if (expires && !stored.step.time) record["stored"] = format_time(stored.stored);
        if (episode.ended && stored.key == last) record["outcome"] = episode.outcome;
        if (const auto own = retentions_.extract(owner_of(scope)))
          record["retention_seconds"] = own.mapped().period.count();
        write(std::move(record));
      }
    });
  }

  // The first mark opens its line, so that an export which is cut there is still known for one.
  void write(Json record) {
    if (!held_) {
      Json first = {{kExportBegins, kFormatVersion}};
      first.update(record);
      record = std::move(first);
    } else {
      flush();
    }
    for (auto& [name, items] : lists_) {
      for (std::size_t i = 0; i < kItemsInLine && !items.empty(); ++i, items.pop_front())
        record[name].push_back(std::move(items.front()));
    }
    std::erase_if(lists_, [](const auto& list) { return list.second.empty(); });
    held_ = std::move(record);
  }

  void flush() {
    if (!(out_ << dump_json(*held_) << '\n'))
      throw Error(ErrorCode::kIo, "the export could not be written");
  }

  Reader& reader_;
  std::ostream& out_;
  std::vector<std::string> scopes_;
  std::map<std::string, std::deque<std::string>> lists_;  // What is still to be written of each.
  std::map<std::int64_t, Retention> retentions_;          // Likewise.
  std::optional<Json> held_;  // The last line, until it is known whether it ends the export.
  std::vector<std::string> damage_;
};

}  // namespace

void export_steps(const Store& store, std::ostream& out, const std::optional<std::string>& scope) {
  bool has_begun = false;
  std::vector<std::string> damage = Storage::of(store).read([&](Reader& reader) {
    Exporter exporter(reader, out, scope);
    if (std::exchange(has_begun, true))
      throw Error(ErrorCode::kIo, "the connection was lost, so the export is incomplete");
    return std::move(exporter).run();
  });
  if (!out.flush()) throw Error(ErrorCode::kIo, "the export could not be written");
  if (damage.empty()) return;
  const std::size_t count = damage.size();
  damage.resize(std::min(count, kDamagedStepsNamed));
  throw Error(ErrorCode::kDamaged,
              std::format("the bank is damaged, and the export lacks {} of its steps: {}", count,
                          absl::StrJoin(damage, "; ")));
}

}  // namespace ocrmem
