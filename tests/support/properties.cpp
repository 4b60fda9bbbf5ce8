#include "support/properties.h"

#include <climits>

#include "ocrmem/json.h"
#include "support/testing.h"

namespace ocrmem::test {
namespace {

constexpr int kSteps = 150;

Time day(unsigned number) { return parse_time("2031-01-01") + std::chrono::days(number); }

std::string name(std::mt19937& random, std::string_view prefix, unsigned count) {
  return std::format("{}{}", prefix, random() % count);
}

std::vector<Step> fill(MemoryBank& bank, const std::string& scope, std::mt19937& random) {
  std::vector<Step> steps(kSteps);
  for (int i = 0; i < kSteps; ++i) {
    steps[i] = {.scope = scope,
                .id = std::to_string(i),
                .episode = name(random, "e", 6),
                .role = name(random, "r", 3),
                .text = random_text(random, i % 10 == 0 ? 2000 : random() % 40),
                .tool = name(random, "t", 3)};
    if (random() % 4 != 0) steps[i].time = day(random() % 10);
  }
  bank.store().add_all(steps, {.stamp = false});
  for (const char* episode : {"e0", "e1"}) bank.store().end_episode(scope, episode, "won");
  return steps;
}

Filter random_filter(std::mt19937& random) {
  const auto sometimes = [&] { return random() % 5 == 0; };
  Filter filter;
  if (sometimes()) filter.episode = name(random, "e", 7);
  if (sometimes()) filter.before = name(random, "", kSteps);
  if (sometimes()) filter.since = day(random() % 5);
  if (sometimes()) filter.until = day(5 + random() % 5);
  if (sometimes()) filter.roles = {name(random, "r", 4), name(random, "r", 4)};
  if (sometimes()) filter.tools = {name(random, "t", 4)};
  if (sometimes()) filter.outcome = "won";
  if (sometimes()) filter.exclude_roles = {name(random, "r", 3)};
  while (random() % 20 != 0) filter.exclude_ids.push_back(name(random, "", kSteps));
  return filter;
}

bool allows(const Filter& filter, const Step& step) {
  const auto has = [](const auto& names, const std::string& one) {
    return std::ranges::count(names, one) > 0;
  };
  return filter.episode.value_or(step.episode) == step.episode &&
         (!filter.before || std::stoi(step.id) < std::stoi(*filter.before)) &&
         (!filter.since || (step.time && step.time >= filter.since)) &&
         (!filter.until || (step.time && step.time <= filter.until)) &&
         (!filter.roles.names() || has(*filter.roles.names(), step.role)) &&
         (!filter.tools.names() || has(*filter.tools.names(), step.tool)) &&
         (!filter.outcome || step.episode < "e2") && !has(filter.exclude_roles, step.role) &&
         !has(filter.exclude_ids, step.id);
}

}  // namespace

void check_random_recalls(MemoryBank& bank) {
  std::mt19937 random(3);
  const std::vector<Step> steps = fill(bank, "a", random);
  fill(bank, "b", random);
  int hits = 0;
  for (int round = 0; round < 150; ++round) {
    RecallOptions options{.scope = "a",
                          .filter = random_filter(random),
                          .budget_tokens = static_cast<int>(random() % 2000),
                          .shortlist = round % 5 != 0,
                          .max_pages = static_cast<int>(1 + random() % 8)};
    if (random() % 3 == 0) options.top_k = static_cast<int>(random() % 20);
    if (random() % 4 == 0) options.limit = static_cast<int>(random() % 6);
    std::vector<Step> allowed = steps;
    std::erase_if(allowed, [&](const Step& step) { return !allows(options.filter, step); });
    ASSERT_EQ(ids_of(bank.store().list({"a", options.filter})), ids_of(allowed));
    const Recall recall = bank.recall("valve " + random_text(random, 4), options);
    ASSERT_LE(std::ssize(recall.hits), options.limit.value_or(INT_MAX));
    ASSERT_LE(recall.tokens, options.budget_tokens);
    ASSERT_EQ(recall.tokens, estimate_tokens(recall.text));
    for (const Hit& hit : recall.hits) {
      const Step& step = steps.at(std::stoi(hit.step));
      ASSERT_EQ(hit.text, step.text.substr(hit.begin, hit.end - hit.begin));
      ASSERT_THAT(recall.text, HasSubstr(hit.text));
      ASSERT_TRUE(allows(options.filter, step)) << "round " << round;
      ++hits;
    }
  }
  EXPECT_GT(hits, 200);
}

void check_that_scopes_are_apart(MemoryBank& bank) {
  std::mt19937 random(4);
  fill(bank, "red", random);
  const auto ask = [&] {
    return to_json(bank.recall("valve rack-09 倉庫",
                               {.scope = "red", .top_k = 20, .peek = true, .max_pages = 4}));
  };
  const std::string before = ask();
  EXPECT_THAT(before, HasSubstr("locator_score"));
  for (const char* scope : {"red2", "r%", "Red"}) {
    fill(bank, scope, random);
    bank.recall("valve", {.scope = scope});
  }
  EXPECT_EQ(ask(), before);
}

}  // namespace ocrmem::test
