#include "agent/guide/rule_book.h"

#include <absl/strings/ascii.h>

#include <algorithm>
#include <format>
#include <map>

#include "agent/guide/quotations.h"
#include "agent/guide/sentences.h"
#include "base/digest.h"
#include "base/json.h"
#include "base/utf8.h"
#include "logs/formats/shared/claude_code.h"
#include "recall/read/candidate.h"
#include "store/shapes.h"
#include "store/steps.h"

namespace ocrmem {
namespace {

constexpr std::string_view kPinRole = "rule";
constexpr std::string_view kDropRole = "dropped rule";
constexpr std::size_t kMaxPinnedBytes = 1000;
// Of the steps with recognised rules, the plainest and newest count.
constexpr std::size_t kMaxSayings = 100;
// Enough for a harness's wrappers before the typed words.
constexpr std::int64_t kBytesLookedAt = 4 * kTypedBytes;

std::string id_of_rule(std::string_view text) {
  Digest digest;
  for (const Stem stem : stems_of(text)) digest.add(stem);
  return digest.short_id().substr(0, 6);
}

Force strongest_in(const Step& step) {
  Force force = Force::kNone;
  for (const std::string_view sentence : typed_sentences(persons_words(step)))
    force = std::max(force, force_of(sentence));
  return force;
}

// Which steps have rules. It is kept in a note, so that each step is looked at once. The note has
// no text, and is made again after anything but an append.
std::vector<std::uint32_t> steps_with_rules(Storage& storage, const std::string& scope) {
  using Saying = std::pair<Force, std::pair<std::int64_t, std::uint32_t>>;  // Its time and count.
  const NoteKey key{scope, "", "rules"};
  std::vector<Saying> sayings;
  std::string news;
  storage.read([&](Reader& reader) {
    const ScopeState state = reader.scope(scope);
    const Json note = Json::parse(reader.notes(key)["seen"], nullptr, false);
    const bool holds = member(note, "revision") == state.revision;
    const std::uint32_t seen = holds ? note.at("steps").get<std::uint32_t>() : 0;
    sayings = holds ? note.at("sayings").get<std::vector<Saying>>() : std::vector<Saying>();
    if (seen == state.steps_made) return;
    const auto look_at = [&](std::vector<StoredStep>& page) {
      for (const StoredStep& each : page) {
        if (const Force force = strongest_in(each.step); force != Force::kNone)
          sayings.push_back({force,
                             {each.step.time.value_or(each.stored).time_since_epoch().count(),
                              count_of(each.key)}});
      }
      return true;
    };
    read_in_pages(reader,
                  {.scope = scope,
                   .after = seen,
                   .role = "user",
                   .with_expired = true,
                   .head_bytes = kBytesLookedAt},
                  look_at);
    read_in_pages(reader,
                  {.scope = scope,
                   .after = seen,
                   .role = "tool",
                   .failed = true,
                   .with_expired = true,
                   .head_bytes = kBytesLookedAt},
                  look_at);
    std::ranges::sort(sayings, std::greater());
    sayings.resize(std::min(sayings.size(), kMaxSayings));
    // Looking at a few steps again is quicker than a write.
    if (state.steps_made - seen >= kStepsInBlock)
      news = dump_json(
          {{"revision", state.revision}, {"steps", state.steps_made}, {"sayings", sayings}});
  });
  if (!news.empty())
    storage.write_if_possible(scope, [&](Writer& writer) { writer.put_note(key, "seen", news); });
  std::vector<std::uint32_t> counts;
  for (const Saying& saying : sayings) counts.push_back(saying.second.second);
  return counts;
}

struct Said {
  Rule rule;
  Force force;
  Demands demands;
};

Said said_in(const StoredStep& stored, std::string_view words, Rule::Origin origin, Force force) {
  return {{id_of_rule(words), origin, quotation(stored, words)}, force, Demands(words)};
}

bool replaces(const Said& later, const Said& earlier) {
  if (later.rule.origin == Rule::Origin::kPinnedByModel &&
      earlier.rule.origin != Rule::Origin::kPinnedByModel)
    return false;
  return later.rule.quote.sequence != earlier.rule.quote.sequence &&
         later.demands.contradicts(earlier.demands);
}

int precedence_of(const Said& said) {
  if (said.rule.origin == Rule::Origin::kRecognised) return static_cast<int>(said.force);
  return static_cast<int>(Force::kOrder) + (said.rule.origin == Rule::Origin::kPinned ? 1 : 0);
}

}  // namespace

bool RuleBook::quotes_lapsed_rule(const Hit& hit) const {
  return std::ranges::any_of(lapsed, [&](const Hit& rule) { return overlap(rule, hit); });
}

RuleBook read_rules(Storage& storage, const std::string& scope) {
  const std::vector<std::uint32_t> counts = steps_with_rules(storage, scope);
  std::vector<Said> all;
  std::map<std::string, Hit> drops;  // The last for each id.
  storage.ask([&](Reader& reader) {
    all.clear();
    for (const StoredStep& each : sound_steps(reader, {.scope = scope, .counts = counts})) {
      for (const std::string_view sentence : typed_sentences(persons_words(each.step))) {
        if (const Force force = force_of(sentence); force != Force::kNone)
          all.push_back(said_in(each, sentence, Rule::Origin::kRecognised, force));
      }
    }
    for (const StoredStep& each : sound_steps(reader, {.scope = scope, .episode = kRulesEpisode})) {
      const Step& step = each.step;
      const auto origin = step.meta.empty() ? Rule::Origin::kPinned : Rule::Origin::kPinnedByModel;
      if (step.role == kDropRole) drops[step.text] = quotation(each, step.text);
      if (step.role == kPinRole) all.push_back(said_in(each, step.text, origin, Force::kOrder));
    }
  });
  const auto time_of = [](const Said& said) {
    return std::pair(said.rule.quote.time, said.rule.quote.sequence);
  };
  std::ranges::stable_sort(all, std::greater(), time_of);

  RuleBook book;
  std::vector<const Said*> standing;
  for (auto said = all.begin(); said != all.end(); ++said) {
    const Hit& quote = said->rule.quote;
    const auto drop = drops.find(said->rule.id);
    if ((drop != drops.end() &&
         (drop->second.sequence > quote.sequence || is_newer(drop->second, quote))) ||
        std::any_of(all.begin(), said, [&](const Said& later) { return replaces(later, *said); })) {
      book.lapsed.push_back(quote);
    } else {
      standing.push_back(&*said);
    }
  }
  std::ranges::stable_sort(standing, std::greater(),
                           [](const Said* said) { return precedence_of(*said); });
  for (const Said* said : standing) {
    if (std::ranges::count(book.standing, said->rule.id, &Rule::id) == 0)
      book.standing.push_back(said->rule);
  }
  return book;
}

std::vector<Rule> standing_rules(const Store& store, const std::string& scope) {
  std::vector<Rule> rules = read_rules(Storage::of(store), scope).standing;
  std::ranges::sort(rules, {}, [](const Rule& rule) {
    return std::tuple(rule.quote.time, rule.quote.sequence, rule.quote.begin);
  });
  return rules;
}

Rule pin_rule(Store& store, const std::string& scope, std::string_view text, Rule::Origin origin) {
  text = absl::StripAsciiWhitespace(text);
  if (stems_of(text).empty()) throw Error(ErrorCode::kInvalidArgument, "the rule has no words");
  if (text.size() > kMaxPinnedBytes) {
    throw Error(ErrorCode::kLimitExceeded, std::format("the rule has {} bytes, and the limit is {}",
                                                       text.size(), kMaxPinnedBytes));
  }
  const bool by_model = origin == Rule::Origin::kPinnedByModel;
  const std::string id = store
                             .add({.scope = scope,
                                   .episode = std::string(kRulesEpisode),
                                   .role = std::string(kPinRole),
                                   .text = std::string(text),
                                   .meta = by_model ? R"({"written_by":"model"})" : ""})
                             .id;
  return Storage::of(store).ask([&](Reader& reader) {
    const StoredStep stored = sound_steps(reader, {.scope = scope, .ids = {{id}}}).at(0);
    return said_in(stored, stored.step.text, by_model ? origin : Rule::Origin::kPinned,
                   Force::kOrder)
        .rule;
  });
}

std::size_t drop_rule(Store& store, const std::string& scope, std::string_view id) {
  std::vector<Step> drops;
  for (const Rule& rule : standing_rules(store, scope)) {
    if (rule.id == id || rule.quote.step == id) {
      drops.push_back({.scope = scope,
                       .episode = std::string(kRulesEpisode),
                       .role = std::string(kDropRole),
                       .text = rule.id});
    }
  }
  if (drops.empty())
    throw Error(ErrorCode::kNotFound,
                std::format("scope {} has no rule {}", quote(scope), quote(id)));
  return store.add_all(drops).size();
}

void mark_as_models(Step& step) {
  if (step.episode == kRulesEpisode)
    throw Error(ErrorCode::kInvalidArgument, "that episode is only for pinning and dropping rules");
  if (step.role != "user" && !claude_code::start_of_reason(step)) return;
  Json meta = Json::parse(step.meta, nullptr, false);
  if (!meta.is_object()) meta = Json::object();
  meta["written_by"] = "model";
  step.meta = dump_json(meta);
}

}  // namespace ocrmem
