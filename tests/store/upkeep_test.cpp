#include <sstream>

#include "ocrmem/logs.h"
#include "support/ranked_test.h"

namespace ocrmem::test {
namespace {

using namespace std::chrono_literals;

class Upkeep : public RankedTest {
 protected:
  std::string exported(const std::optional<std::string>& scope = {}) const {
    std::ostringstream lines;
    export_steps(store_, lines, scope);
    return lines.str();
  }

  Store moved(const std::string& lines, const std::string& name) const {
    Store other = Store::open(folder_ / name);
    Import import;
    import.read(folder_.write("export.jsonl", lines));
    import.commit(other);
    return other;
  }

  // As a failing disk or a careless hand would.
  void change_text(const std::string& from, const std::string& to) const {
    run_sql(path_,
            is_on_postgres()
                ? std::format("UPDATE step SET text = convert_to(replace(convert_from(text, "
                              "'UTF8'), '{}', '{}'), 'UTF8')",
                              from, to)
                : std::format("UPDATE body SET text = CAST(replace(text, '{}', '{}') AS BLOB)",
                              from, to));
  }

  Store& store_ = bank_.store();
};

TEST_F(Upkeep, ADeferredStepIsGoneAtOnceAndErasedByCompact) {
  say("a", "the code is 73519024");
  say("b", "the code is long");
  ASSERT_THAT(ids_of(bank_.recall("code 73519024").hits), Contains("a"));
  EXPECT_EQ(out({"forget", "--scope", "default", "--id", "a", "--defer"}), "1 forgotten\n");
  EXPECT_THAT(ids_of(bank_.recall("code 73519024").hits), Not(Contains("a")));
  EXPECT_EQ(store_.get("default", "a"), std::nullopt);
  EXPECT_TRUE(store_.add({.id = "a"}, {.revive = false}).forgotten);
  EXPECT_THAT(stored_bytes(path_), HasSubstr("3519024"));
  EXPECT_THAT(out({"stats"}), HasSubstr("1 waiting for compact"));

  EXPECT_EQ(out({"compact"}), "0 expired, 1 erased\n");
  EXPECT_THAT(stored_bytes(path_), Not(HasSubstr("3519024")));
  EXPECT_EQ(json({"stats"})["waiting"], 0);
  EXPECT_THAT(ids_of(bank_.recall("the code").hits), ElementsAre("b"));
  EXPECT_THAT(store_.check(), IsEmpty());
}

TEST_F(Upkeep, RetentionIsOfOneScopeAndOutlastsItsSteps) {
  out({"retain", "--scope", "brief", "--for", "30d"});
  const auto add = [&](const std::string& scope, const std::string& age) {
    store_.add({.scope = scope, .id = age, .time = parse_time_or_age(age)});
  };
  add("brief", "31d");
  add("other", "31d");
  EXPECT_EQ(store_.compact().expired, 1);
  EXPECT_THAT(store_.scopes(), ElementsAre("other"));

  add("brief", "29d");
  add("brief", "32d");
  store_.add({.scope = "brief", .id = "undated"}, {.stamp = false});
  EXPECT_EQ(json({"stats"})["scopes"][1]["retention_seconds"], 30 * 86'400);
  EXPECT_EQ(out({"compact"}), "1 expired, 1 erased\n");
  EXPECT_THAT(ids_of(store_.list({.scope = "brief"})), ElementsAre("29d", "undated"));

  out({"retain", "--scope", "brief", "--forever"});
  add("brief", "33d");
  EXPECT_EQ(store_.compact().expired, 0);
}

TEST_F(Upkeep, APeriodThatCouldBeMisreadIsRefused) {
  say("a", "valve");
  for (const char* period : {"30", "6M", "0d", "-1d", "soon", "99999999999999999w", ""})
    EXPECT_NE(run({"retain", "--scope", "default", "--for", period}).status, 0) << period;
  EXPECT_EQ(run({"retain", "--scope", "default"}).status, 2);
  EXPECT_EQ(store_.stats().scopes.at(0).retention, std::nullopt);
}

TEST_F(Upkeep, APeriodIsReadHoweverItsNumberIsSpelled) {
  for (const std::string number : {"60", "60.0", R"("60")"}) {
    const Store other = moved(R"({"text": "x", "retention_seconds": )" + number + "}", number);
    EXPECT_EQ(other.stats().scopes.at(0).retention, 60s) << number;
  }
}

TEST_F(Upkeep, AnExportCarriesWhatItsOwnScopesForgot) {
  for (const char* scope : {"red", "blue"}) {
    store_.add_all({{{.scope = scope, .id = "kept"}, {.scope = scope, .id = "gone"}}});
    store_.forget({.scope = scope, .ids = {{"gone"}}});
  }
  store_.set_retention("red", 48h);
  const auto is_forgotten = [](Store bank, const char* scope) {
    return bank.add({.scope = scope, .id = "gone"}, {.revive = false}).forgotten;
  };
  EXPECT_EQ(std::ranges::count(exported(), '\n'), 2);
  const Store whole = moved(exported(), "whole.db");
  EXPECT_TRUE(is_forgotten(whole, "red") && is_forgotten(whole, "blue"));
  EXPECT_EQ(whole.stats().scopes.at(0).retention, 48h);

  const Store red = moved(exported("red"), "red.db");
  EXPECT_TRUE(is_forgotten(red, "red"));
  EXPECT_FALSE(is_forgotten(red, "blue"));

  store_.forget({.scope = "blue", .all = true});
  EXPECT_TRUE(is_forgotten(moved(exported("blue"), "empty.db"), "blue"));
}

TEST_F(Upkeep, ChangedTextIsNeverReturned) {
  say("before", "the locker is blue");
  say("sum", "the refund is 1000 euros");
  say("after", "the refund was late");
  call("paid", "pay", R"({"refund": 1000})", "the refund has been paid");
  ASSERT_THAT(bank_.recall("refund").text, HasSubstr("1000"));
  change_text("1000", "9000");
  for (const bool is_rebuilt : {false, true}) {
    if (is_rebuilt) store_.rebuild();
    EXPECT_TRUE(fails(ErrorCode::kDamaged, "\"sum\"", [&] { store_.get("default", "sum"); }));
    EXPECT_TRUE(fails(ErrorCode::kDamaged, "\"sum\"", [&] { store_.list(); }));
    EXPECT_TRUE(fails(ErrorCode::kDamaged, "\"sum\"", [&] { bank_.outline("run"); }));
    EXPECT_THAT(store_.check(), SizeIs(2));

    const Outcome written = run({"export"});
    EXPECT_EQ(written.status, 1);
    EXPECT_THAT(written.err, AllOf(HasSubstr("damaged"), HasSubstr("\"sum\"")));
    EXPECT_THAT(written.out, AllOf(HasSubstr("blue"), HasSubstr("late"), Not(HasSubstr("9000"))));

    EXPECT_THAT(bank_.recall("refund").damaged, ElementsAre("paid-call", "sum"));
    const Outcome recalled = run({"recall", "refund paid"});
    EXPECT_THAT(recalled.out, AllOf(HasSubstr("has been paid"), Not(HasSubstr("9000"))));
    EXPECT_THAT(recalled.err, HasSubstr("step sum is damaged"));
  }
  store_.add({.id = "sum", .text = "the refund is 1000 euros"}, {.replace = true});
  store_.forget({.scope = "default", .ids = {{"paid-call"}}});
  EXPECT_THAT(store_.check(), IsEmpty());
}

TEST_F(Upkeep, ASmallScopeIsAnsweredAsIfNoOtherExisted) {
  for (int i = 0; i < 5; ++i)
    store_.add({.scope = "small", .text = std::format("locker {} holds the gasketing", 50 + i)});
  const auto ask = [&](const char* query) {
    return MemoryBank::open(path_).recall(query, {.scope = "small", .top_k = 5, .peek = true});
  };
  const Recall alone = ask("locker");
  const Recall misspelt = ask("casket");
  store_.add_all(std::vector(3000, Step{.scope = "big", .text = "locker gaskets"}));
  EXPECT_THAT(alone.hits, SizeIs(5));
  EXPECT_EQ(to_json(ask("locker")), to_json(alone));
  EXPECT_EQ(to_json(ask("casket")), to_json(misspelt));
}

// Steps come singly and in batches, across several stored packs of shapes and folds of postings.
TEST_F(Upkeep, ABankThatFollowedEveryChangeAgreesWithAFreshOne) {
  std::mt19937 random(1);
  int made = 0;
  const auto step = [&](int number) {
    return Step{.id = std::format("s{}", number),
                .episode = std::format("e{}", number / 2 % 3),
                .role = number % 2 == 0 ? "assistant" : "tool",
                .text = std::format("pump p{} read {}", random() % 40, random()),
                .time = parse_time("2031-03-01") + std::chrono::hours(random() % 99),
                .tool = "gauge",
                .call_id = std::to_string(number / 2)};
  };
  for (const int size : {500, 1, 30, 600, 380, 40}) {
    std::vector<Step> batch;
    for (int i = 0; i < size; ++i) batch.push_back(step(made++));
    store_.add_all(batch);
    store_.add(step(static_cast<int>(random() % made)), {.replace = true});
    store_.forget(
        {.scope = "default", .ids = {{std::format("s{}", random() % made)}}, .defer = size > 99});
    bank_.recall("pump p7", {.peek = true});
    store_.add(step(made++));
    const auto ask = [](const MemoryBank& bank) {
      return to_json(bank.recall("pump p7 on 2 March 2031", {.peek = true}));
    };
    const std::string name = std::format("{}.db", made);
    moved(exported(), name);
    ASSERT_EQ(ask(bank_), ask(MemoryBank::open(folder_ / name))) << made;
  }
  EXPECT_THAT(store_.check(), IsEmpty());
  for (const char* damage : {"DELETE FROM shape WHERE key = (SELECT min(key) FROM shape)",
                             "UPDATE shape SET steps = 'nonsense'"}) {
    run_sql(path_, damage);
    EXPECT_THAT(store_.check(), ElementsAre(HasSubstr("a rebuild mends")));
    store_.rebuild();
    EXPECT_THAT(store_.check(), IsEmpty());
  }
}

TEST_F(Upkeep, ABatchDoesWhatItsStepsWouldDoOneByOne) {
  const Step first{.id = "a", .episode = "old", .text = "one"};
  const Step second{.id = "a", .episode = "new", .text = "two"};
  EXPECT_TRUE(
      fails(ErrorCode::kConflict, "other content", [&] { store_.add_all({{first, second}}); }));
  EXPECT_THAT(store_.scopes(), IsEmpty());
  const std::vector<Added> added =
      store_.add_all({{first, {.id = "b"}, first, second}}, {.replace = true});
  EXPECT_THAT(added, ElementsAre(Field(&Added::stored, true), Field(&Added::stored, true),
                                 Field(&Added::stored, false), Field(&Added::stored, true)));
  EXPECT_THAT(store_.list(), ElementsAre(Field(&Step::text, "two"), Field(&Step::id, "b")));
  EXPECT_THAT(store_.episodes("default"), SizeIs(2));
}

}  // namespace
}  // namespace ocrmem::test
