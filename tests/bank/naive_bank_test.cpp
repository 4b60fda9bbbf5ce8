#include <set>

#include "support/testing.h"

namespace ocrmem::test {
namespace {

// A bank as a plain list.
struct NaiveBank {
  // What add() would do: 0 nothing, 1 store, 2 refuse.
  int add(const Step& step, const AddOptions& options) {
    const auto old = std::ranges::find_if(
        steps, [&](const Step& each) { return each.scope == step.scope && each.id == step.id; });
    if (old != steps.end()) {
      if (*old == step) return 0;
      if (!options.replace) return 2;
      *old = step;
      return 1;
    }
    if (!options.revive && forgotten.contains({step.scope, step.id})) return 0;
    forgotten.erase({step.scope, step.id});
    steps.push_back(step);
    return 1;
  }

  std::size_t forget(const ForgetOptions& options) {
    return std::erase_if(steps, [&](const Step& step) {
      const bool goes = step.scope == options.scope &&
                        options.episode.value_or(step.episode) == step.episode &&
                        (!options.ids || options.ids->front() == step.id) &&
                        (!options.older_than || step.time < options.older_than);
      if (goes) forgotten.emplace(step.scope, step.id);
      return goes;
    });
  }

  std::vector<Step> list(const std::string& scope, std::string_view word = "") const {
    std::vector<Step> found = steps;
    std::erase_if(found, [&](const Step& step) {
      return step.scope != scope || step.text.find(word) == std::string::npos;
    });
    return found;
  }

  std::vector<Step> steps;
  std::set<std::pair<std::string, std::string>> forgotten;
};

TEST_F(BankTest, RandomOperationsAgreeWithANaiveBank) {
  std::mt19937 random(1);
  const auto pick = [&](std::string_view prefix, unsigned count) {
    return std::format("{}{}", prefix, random() % count);
  };
  const auto day = [&] { return parse_time("2031-01-01") + std::chrono::days(random() % 3); };
  NaiveBank naive;
  MemoryBank other = open();
  for (int round = 0; round < 1200; ++round) {
    Store& store = (random() % 2 == 0 ? bank_ : other).store();
    const std::string scope = pick("s", 2);
    const unsigned action = random() % 40;
    if (action < 2) {
      ForgetOptions options{.scope = scope};
      if (random() % 4 != 0) options.episode = pick("e", 3);
      if (random() % 2 != 0) options.ids = {pick("", 30)};
      if (random() % 2 != 0) options.older_than = day();
      options.all = !options.episode && !options.ids && !options.older_than;
      ASSERT_EQ(store.forget(options), naive.forget(options));
    } else if (action == 2) {
      store.rebuild();
    } else if (action == 3) {
      other = open();
    } else {
      Step step{.scope = scope,
                .id = pick("", 30),
                .episode = pick("e", 3),
                .text = pick("w", 6),
                .time = day()};
      if (action % 4 == 0) step.images = {{.bytes = pick("i", 3)}};
      if (action % 9 == 0 && !naive.steps.empty())
        step = naive.steps[random() % naive.steps.size()];
      const AddOptions options{.replace = random() % 2 == 0, .revive = random() % 2 == 0};
      if (const int expected = naive.add(step, options); expected == 2) {
        ASSERT_TRUE(fails(ErrorCode::kConflict, "", [&] { store.add(step, options); }));
      } else {
        ASSERT_EQ(store.add(step, options).stored, expected == 1);
      }
    }
    ASSERT_EQ(store_.list({.scope = scope}), naive.list(scope)) << "round " << round;

    const std::string word = pick("w", 6);
    std::vector<Hit> hits = bank_.recall(word, {.scope = scope, .top_k = 99, .limit = 99}).hits;
    std::erase_if(hits, [&](const Hit& hit) { return hit.text != word; });
    const std::vector<Step> holding = naive.list(scope, word);
    ASSERT_EQ(hits.empty(), holding.empty()) << "round " << round;
    ASSERT_THAT(ids_of(hits), testing::IsSubsetOf(ids_of(holding)));
    int copies = 0;
    for (const Hit& hit : hits) copies += hit.copies;
    ASSERT_EQ(copies, holding.size());
  }
  EXPECT_THAT(store_.check(), IsEmpty());
}

}  // namespace
}  // namespace ocrmem::test
