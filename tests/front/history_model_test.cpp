#include <map>
#include <random>
#include <set>

#include "support/claude_records.h"
#include "support/cli_test.h"

// Everything that can bring a step in or take one out, at random, beside a model that simply knows
// which message is which.
namespace ocrmem::test {
namespace {

using Json = nlohmann::json;

struct Message {
  enum class Fate : std::uint8_t { kUnseen, kStored, kForgotten };

  std::string text;
  std::string as_stored{};
  bool is_old = false;  // Its time is past the retention period, when there is one.
  Fate fate = Fate::kUnseen;
};

struct Conversation {
  std::string scope;
  std::string name;
  bool is_hooked;  // A Claude Code session, or else a list of messages in a file.
  std::vector<Message> messages{};
  std::size_t start = 0;  // Of what its file still holds.
  int renames = 0;
  bool is_forgotten = false;
};

class HistoryModel : public CliTest, public testing::WithParamInterface<int> {
 protected:
  using enum Message::Fate;

  unsigned below(std::size_t count) { return random_() % count; }

  // A common word is said again and again, but never twice running or among a log's first words.
  Message& say(Conversation& talk) {
    const std::size_t count = talk.messages.size();
    const bool is_common = count >= 3 && talk.messages.back().text != "ok" && below(3) == 0;
    const std::string text =
        is_common ? "ok" : std::format("{} of {} w{}", talk.name, talk.scope, count);
    return talk.messages.emplace_back(
        Message{text, text, talk.is_hooked && !is_common && below(4) == 0});
  }

  static std::string time_of(const Message& message) {
    return message.is_old ? "2020-01-01T00:00:00.5Z" : "2990-01-01T00:00:00.5Z";
  }

  void hook(Conversation& talk) {
    if (below(5) == 0) send(talk, {{"hook_event_name", "SessionStart"}, {"source", "compact"}});
    Message& message = say(talk);
    send(talk, {{"hook_event_name", "UserPromptSubmit"},
                {"prompt", message.text},
                {"prompt_id", std::to_string(++prompts_)},
                {"timestamp", time_of(message)}});
    if (!talk.is_forgotten) message.fate = kStored;
  }

  void send(const Conversation& talk, Json event) {
    event["session_id"] = talk.name;
    out({"hook", "--scope", talk.scope, "--locator", "bm25"}, {.input = event.dump()});
  }

  void import(Conversation& talk) {
    if (talk.messages.size() < 3) return;
    std::string log;
    for (std::size_t i = talk.start; i < talk.messages.size(); ++i) {
      Message& message = talk.messages[i];
      Json record = {{"role", "user"}, {"content", message.text}};
      if (talk.is_hooked) {
        record = Json::parse(
            claude::record(talk.name, talk.name + std::to_string(i), "user", message.text));
        record["timestamp"] = time_of(message);
      }
      log += record.dump() + '\n';
      if (message.fate != kUnseen || talk.is_forgotten) continue;
      message.fate = talk.is_hooked && lies_among_forgotten(talk, i) ? kUnseen : kStored;
    }
    out({"import", "--scope", talk.scope,
         folder_.write(std::format("{}/{}/{}.jsonl", talk.scope, talk.renames, talk.name), log)});
  }

  static bool lies_among_forgotten(const Conversation& talk, std::size_t place) {
    const auto is_seen = [](const Message& each) { return each.fate != kUnseen; };
    const auto after = std::find_if(talk.messages.begin() + place, talk.messages.end(), is_seen);
    const auto before = std::find_if(talk.messages.rend() - place, talk.messages.rend(), is_seen);
    return after != talk.messages.end() && before != talk.messages.rend() &&
           after->fate == kForgotten && before->fate == kForgotten;
  }

  // The file keeps at least three messages that an import has seen.
  void trim(Conversation& talk) {
    const std::size_t seen =
        std::ranges::find(talk.messages, kUnseen, &Message::fate) - talk.messages.begin();
    if (!talk.is_hooked && seen > talk.start + 3) talk.start += 1 + below(seen - talk.start - 3);
  }

  std::optional<Step> step_of(const Conversation& talk, const Message& message) const {
    if (message.fate != kStored || message.text == "ok") return std::nullopt;
    for (const Step& step : Store::open(path_).list({.scope = talk.scope})) {
      if (step.text == message.as_stored) return step;
    }
    ADD_FAILURE() << message.as_stored << " is lost";
    return std::nullopt;
  }

  void forget_or_replace(Conversation& talk) {
    if (talk.messages.empty()) return;
    Message& message = talk.messages[below(talk.messages.size())];
    std::optional<Step> step = step_of(talk, message);
    if (!step) return;
    if (below(2) == 0) {
      Store::open(path_).forget({.scope = talk.scope, .ids = {{step->id}}, .defer = below(2) == 0});
      message.fate = kForgotten;
    } else {
      step->text = message.as_stored += " again";
      Store::open(path_).add(*step, {.replace = true});
    }
  }

  void forget_session(Conversation& talk) {
    const auto first = std::ranges::find_if(
        talk.messages, [&](const Message& each) { return step_of(talk, each).has_value(); });
    if (first == talk.messages.end()) return;
    out({"forget", "--scope", talk.scope, "--episode",
         talk.is_hooked ? talk.name : step_of(talk, *first)->episode});
    talk.is_forgotten = true;
    for (Message& message : talk.messages)
      message.fate = message.fate == kUnseen ? kUnseen : kForgotten;
  }

  void expire(const std::string& scope) {
    Store store = Store::open(path_);
    store.set_retention(scope, std::chrono::days(30));
    store.compact();
    store.set_retention(scope, std::nullopt);
    for (Conversation& talk : talks_) {
      for (Message& message : talk.messages) {
        if (talk.scope == scope && message.is_old && message.fate == kStored)
          message.fate = kForgotten;
      }
    }
  }

  void move_bank() {
    const std::string exported = out({"export"});
    path_ = new_bank_location(folder_ / std::format("{}.db", ++moves_));
    out({"import", "-"}, {.input = exported});
    EXPECT_EQ(out({"export"}), exported);
  }

  void compare(const std::string& scope) {
    std::multiset<std::string> expected;
    std::multiset<std::string> found;
    for (const Conversation& talk : talks_) {
      for (const Message& message : talk.messages) {
        if (talk.scope == scope && message.fate == kStored) expected.insert(message.as_stored);
      }
    }
    for (const Step& step : Store::open(path_).list({.scope = scope})) found.insert(step.text);
    ASSERT_EQ(found, expected);
  }

  std::mt19937 random_{static_cast<unsigned>(GetParam())};
  int moves_ = 0;
  std::vector<Conversation> talks_ = {{"red", "s1", true},
                                      {"blue", "s1", true},
                                      {"red", "chat", false},
                                      {"blue", "chat", false},
                                      {"red", "other", false}};
  int prompts_ = 0;
};

INSTANTIATE_TEST_SUITE_P(Seeds, HistoryModel, testing::Range(1, 4));

TEST_P(HistoryModel, NothingIsDoubledLostRevivedOrCrossed) {
  for (int round = 0; round < 150; ++round) {
    Conversation& talk = talks_[below(talks_.size())];
    const unsigned action = below(40);
    SCOPED_TRACE(
        std::format("round {}, action {} on {} of {}", round, action, talk.name, talk.scope));
    if (action < 14) {
      for (unsigned count = 1 + below(2); count > 0; --count)
        talk.is_hooked&& below(4) != 0 ? hook(talk) : void(say(talk));
    } else if (action < 28) {
      if (below(2) == 0) trim(talk);
      if (below(3) == 0) ++talk.renames;
      import(talk);
    } else if (action < 36) {
      forget_or_replace(talk);
    } else if (action < 37 && round > 75) {
      forget_session(talk);
    } else if (action < 39) {
      expire(talk.scope);
    } else {
      move_bank();
    }
    for (const char* scope : {"red", "blue"}) ASSERT_NO_FATAL_FAILURE(compare(scope));
  }
  EXPECT_THAT(Store::open(path_).check(), IsEmpty());
}

}  // namespace
}  // namespace ocrmem::test
