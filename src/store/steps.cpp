#include "store/steps.h"

#include <absl/strings/ascii.h>

#include <algorithm>
#include <format>
#include <utility>

#include "base/digest.h"
#include "base/utf8.h"
#include "store/images.h"

namespace ocrmem {
namespace {

constexpr std::int64_t kStepsInPage = 1000;
constexpr std::size_t kBytesAtOnce = 2 << 20;

// step-1 is another step's id, not the start of step-12. So is an id that was forgotten.
std::optional<StoredStep> find_by_prefix(Reader& reader, std::string_view scope,
                                         std::string_view prefix) {
  constexpr std::size_t kShortestPrefix = 3;
  if (prefix.size() < kShortestPrefix ||
      reader.look_up({{{scope, std::string(prefix)}}}).front().presence == Presence::kForgotten)
    return std::nullopt;
  const auto found = reader.steps({.scope = scope, .id_prefix = prefix, .limit = 2});
  if (found.empty()) return std::nullopt;
  const std::string& id = found.front().step.id;
  const bool is_ours =
      id.size() == Digest().short_id().size() && std::ranges::all_of(id, absl::ascii_isalnum);
  if (!is_ours && std::ranges::all_of(id.substr(prefix.size() - 1), absl::ascii_isdigit))
    return std::nullopt;
  if (found.size() == 1) return found.front();
  throw Error(ErrorCode::kNotFound,
              std::format("scope {} has no step {}, and several ids start so, such as {} and {}",
                          quote(scope), quote(prefix), quote(id), quote(found.back().step.id)));
}

}  // namespace

StoredStep require_step(Reader& reader, std::string_view scope, std::string_view id) {
  auto found = reader.steps({.scope = scope, .ids = {{std::string(id)}}});
  if (!found.empty()) return std::move(found.front());
  if (auto longer = find_by_prefix(reader, scope, id)) return *std::move(longer);
  throw Error(ErrorCode::kNotFound,
              std::format("scope {} has no step {}", quote(scope), quote(id)));
}

void read_in_pages(Reader& reader, StepQuery query,
                   const std::function<bool(std::vector<StoredStep>&)>& use) {
  if (!query.ids) query.limit = std::min(query.limit, kStepsInPage);
  for (bool more = true; more; query.limit = kStepsInPage) {
    std::vector<StoredStep> page = reader.steps(query);
    if (page.empty()) return;
    query.after = count_of(page.back().key);
    more = std::ssize(page) == query.limit;
    if (!use(page)) return;
  }
}

void read_whole(Reader& reader, StepQuery query,
                const std::function<void(std::vector<StoredStep>&)>& use) {
  StepQuery whole = query;
  whole.detail = StepQuery::Detail::kWhole;
  query.detail = StepQuery::Detail::kImageNames;
  read_in_pages(reader, query, [&](const std::vector<StoredStep>& page) {
    std::size_t bytes = 0;
    std::vector<std::string> ids;
    for (const StoredStep& last : page) {
      bytes += last.text_bytes + last.image_bytes;
      if (query.ids) ids.push_back(last.step.id);
      if (bytes < kBytesAtOnce && &last != &page.back()) continue;
      whole.before = count_of(last.key) + 1;
      if (query.ids) whole.ids = std::exchange(ids, {});
      std::vector<StoredStep> steps = reader.steps(whole);
      use(steps);
      whole.after = count_of(last.key);
      bytes = 0;
    }
    return true;
  });
}

std::optional<std::string> damage_of(const StoredStep& stored) {
  const Step& step = stored.step;
  std::string damage;
  if (checksum_of(step, step.id, step.time) != stored.checksum) damage = "its content has changed";
  for (std::size_t i = 0; i < step.images.size(); ++i) {
    if (name_of(step.images[i]) == stored.image_names[i]) continue;
    damage += std::format("{}its image {} has changed", damage.empty() ? "" : ", and ",
                          quote(stored.image_names[i]));
  }
  if (damage.empty()) return std::nullopt;
  return std::format("step {}: {}", quote(step.id), damage);
}

void require_sound(const StoredStep& whole) {
  if (const auto damage = damage_of(whole))
    throw Error(ErrorCode::kDamaged, "the bank is damaged: " + *damage);
}

std::vector<Step> read_sound_steps(Reader& reader, StepQuery query) {
  query.detail = StepQuery::Detail::kWhole;
  std::vector<Step> steps;
  for (StoredStep& stored : reader.steps(query)) {
    require_sound(stored);
    steps.push_back(std::move(stored.step));
  }
  return steps;
}

std::int64_t checksum_of(const Step& step, std::string_view id, std::optional<Time> time) {
  Digest digest;
  for (const std::string* field :
       {&step.scope, &step.episode, &step.role, &step.text, &step.tool, &step.call_id, &step.meta})
    digest.add(*field);
  return static_cast<std::int32_t>(digest.add(id)
                                       .add(time_value(time).value_or(0))
                                       .add(step.is_error ? 1 : 0)
                                       .add(std::ssize(step.images))
                                       .number());
}

Tombstone tombstone_of(std::string_view scope, std::string_view id) {
  return {Digest().add(scope).add(id).number(), owner_of(scope)};
}

std::int64_t owner_of(std::string_view scope) { return Digest().add(scope).number(); }

Time time_now() { return std::chrono::floor<Time::duration>(std::chrono::system_clock::now()); }

std::optional<Time> time_from(std::optional<std::int64_t> microseconds) {
  if (!microseconds) return std::nullopt;
  return Time(std::chrono::microseconds(*microseconds));
}

std::optional<std::int64_t> time_value(std::optional<Time> time) {
  if (!time) return std::nullopt;
  return time->time_since_epoch().count();
}

}  // namespace ocrmem
