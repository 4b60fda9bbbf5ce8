#include <set>

#include "support/testing.h"

namespace ocrmem::test {
namespace {

using Forgetting = BankTest;

TEST_F(Forgetting, TakesOnlyTheExactScope) {
  for (const char* scope : {"red", "red2", "r%"}) store_.add({.scope = scope});
  EXPECT_EQ(store_.forget({.scope = "r%", .all = true}), 1);
  EXPECT_TRUE(fails(ErrorCode::kInvalidArgument, "scope is empty", [&] { store_.forget({}); }));
  EXPECT_EQ(store_.forget({.scope = "red", .ids = std::vector<std::string>()}), 0);
  EXPECT_THAT(store_.scopes(), ElementsAre("red", "red2"));
}

TEST_F(Forgetting, GoesByEpisodeOrAge) {
  store_.add_all({{{.id = "old", .time = parse_time("2020-01-01")},
                   {.id = "new", .time = parse_time("2032-01-01")},
                   {.id = "undated"},
                   {.id = "other", .episode = "e"}}},
                 {.stamp = false});
  store_.forget({.scope = "default", .older_than = parse_time("2021-01-01")});
  store_.forget({.scope = "default", .episode = "e"});
  EXPECT_THAT(ids_of(store_.list()), ElementsAre("new", "undated"));
}

TEST_F(Forgetting, LeavesNoByteOfThousandsOfSteps) {
  std::mt19937_64 random(1);
  std::vector<std::string> ids;
  std::vector<std::string> words;
  for (int batch = 0; batch < 60; ++batch) {
    std::vector<Step> steps(100);
    for (Step& step : steps) {
      const std::string word = std::format("{:012}", random() % 1'000'000'000'000);
      const bool doomed = random() % 2 == 0;
      step = {.id = "id" + word,
              .episode = doomed ? word : "kept",
              .text = "note " + word,
              .meta = '"' + word + '"',
              .images = {{.bytes = word}}};
      if (!doomed) continue;
      ids.push_back(step.id);
      words.push_back(word);
    }
    store_.add_all(steps);
  }
  // The index drops the start that a term shares with the one before.
  const auto left = [&] {
    const std::string bytes = stored_bytes(path_);
    std::set<std::string_view> tails;
    for (const std::string& word : words) tails.insert(std::string_view(word).substr(3));
    std::size_t found = 0;
    for (std::size_t at = 0; at + 9 <= bytes.size(); ++at) {
      if (std::isdigit(static_cast<unsigned char>(bytes[at])) != 0)
        found += tails.erase({&bytes[at], 9});
    }
    return found;
  };
  bank_.recall(words[0], {.asker = words[0]});
  ASSERT_EQ(left(), words.size());
  EXPECT_EQ(store_.forget({.scope = "default", .ids = ids}), ids.size());
  EXPECT_EQ(left(), 0);
  EXPECT_THAT(store_.check(), IsEmpty());
}

TEST_F(Forgetting, ShrinksTheFile) {
  for (int i = 0; i < 10; ++i)
    store_.add({.episode = i == 0 ? "kept" : "gone", .text = repeat("iVBORw0K", 625'000)});
  store_.forget({.scope = "default", .episode = "gone"});
  EXPECT_LT(stored_bytes(path_).size(), 6'000'000);
}

}  // namespace
}  // namespace ocrmem::test
