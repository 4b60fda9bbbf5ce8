#include "logs/formats/shared/claude_code.h"

#include <absl/strings/ascii.h>
#include <absl/strings/match.h>

#include <utility>

#include "base/pattern.h"
#include "logs/compressed.h"
#include "logs/formats/formats.h"
#include "logs/formats/shared/content.h"
#include "logs/formats/shared/dialects.h"
#include "logs/formats/shared/wrappers.h"
#include "store/traces.h"

namespace ocrmem {
namespace {

bool is_claude_code_record(const Json& record) {
  return record.contains("type") &&
         (record.contains("sessionId") || record.contains("parentUuid") ||
          record.contains("leafUuid") || member(record, "message").contains("role"));
}

// A sub-agent's run is an episode of its own.
std::string episode_of(const Json& record) {
  std::string session = text_of(member(record, "sessionId"));
  if (member(record, "isSidechain") != true || session.empty()) return session;
  return session + "/" + (record.contains("agentId") ? text_of(record["agentId"]) : "sidechain");
}

// The harness starts sub-agents with this word only to fill a cache.
bool is_warm_up(const Json& record) {
  const Json& content = member(member(record, "message"), "content");
  return member(record, "type") == "user" &&
         (content.is_array() && content.size() == 1 ? member(content[0], "text") : content) ==
             "Warmup";
}

void read_record_steps(const Json& record, Transcript& transcript) {
  const std::string_view type = string_member(record, "type");
  const Json& message = member(record, "message");
  const Json& attachment = member(record, "attachment");
  if (member(record, "isCompactSummary") == true || member(record, "isMeta") == true) {
    transcript.message(
        member(record, "isCompactSummary") == true ? "summary" : "system",
        read_content(member(message.is_null() ? record : message, "content"), transcript));
  } else if (type == "user" || type == "assistant" ||
             type == "tool_result") {  // The last is Qwen's.
    read_any_message(message, transcript);
  } else if (type == "system" && record.contains("content")) {
    transcript.message("system", read_content(record["content"], transcript));
  } else if (member(attachment, "type") == "queued_command") {
    // What the user typed while the agent was at work.
    transcript.message("user", read_content(member(attachment, "prompt"), transcript));
  } else {
    transcript.skip(type);
  }
}

class ClaudeCodeReader final : public LogReader {
 public:
  using LogReader::LogReader;

  void read(const Json& record) override {
    const std::string_view type = string_member(record, "type");
    const std::string episode = episode_of(record);
    if (!has_prompt_ && is_warm_up(record)) warm_up_ = episode;
    if (type == "user" && episode == warm_up_ && member(record, "isSidechain") != true &&
        !is_warm_up(record))
      warm_up_.reset();
    if (episode == warm_up_) return transcript().skip("warm-up");
    has_prompt_ |= type == "user";
    if (type == "assistant" || (!episode.empty() && episode != episode_)) finish();
    transcript().expect_hook();
    if (!episode.empty())
      transcript().set_session(episode_ = episode, string_member(record, "sessionId"));
    transcript().set_folder(string_member(record, "cwd"));

    read_time(member(record, "timestamp"), transcript());
    if (type == "queue-operation") {
      read_queue_operation(record);
      return;
    }
    // A session that is forked or resumed copies records, so a step is known by its record alone.
    const std::string_view uuid = string_member(record, "uuid");
    Digest place = Digest().add(uuid);
    for (Step& step : part_from_wrappers(
             transcript().capture([&] { read_record_steps(record, transcript()); }))) {
      place.add(step.role).add(step.text);
      if (!uuid.empty()) step.id = place.short_id();
      if (step.call_id.empty()) {
        add_message(std::move(step), type == "attachment");
      } else {
        add_call_or_result(std::move(step));
      }
    }
  }

  // Prompts that the queue alone has recorded.
  void finish() override {
    for (Step& step : std::exchange(absorbed_, {})) {
      stored_from_queue_.insert(words_of(step));
      transcript().add({std::move(step)});
    }
  }

 private:
  static constexpr std::size_t kMaxQueued = 100;

  std::string words_of(const Step& step) const {
    return Digest().add(episode_).add(step.role).add(absl::StripAsciiWhitespace(step.text)).hex();
  }

  void read_queue_operation(const Json& record) {
    const std::string_view operation = string_member(record, "operation");
    std::string text = read_content(member(record, "content"), transcript()).text;
    ++queue_operations_;
    if (operation == "enqueue" && queue_.size() < kMaxQueued) queue_.push_back({text});
    const auto queued =
        text.empty() ? queue_.begin() : std::ranges::find(queue_, text, &Queued::text);
    bool is_recorded = false;
    if (operation != "enqueue" && queued != queue_.end()) {
      text = queued->text;
      is_recorded = queued->is_recorded;
      queue_.erase(queued);
    }
    if (member(record, "reason") != "absorbed_mid_turn" || is_recorded) {
      transcript().skip("queue-operation");
      return;
    }
    if (absorbed_.size() >= kMaxQueued) finish();
    for (Step& step :
         part_from_wrappers(transcript().capture([&] { transcript().message("user", {text}); }))) {
      step.id = Digest().add(words_of(step)).add("queue").add(queue_operations_).short_id();
      absorbed_.push_back(std::move(step));
    }
  }

  void add_message(Step step, bool is_attachment) {
    const std::string words = words_of(step);
    if (const auto stored = stored_from_queue_.find(words);
        is_attachment && stored != stored_from_queue_.end()) {
      stored_from_queue_.erase(stored);
      return;
    }
    Entry entry{std::move(step)};
    const auto absorbed =
        std::ranges::find(absorbed_, words, [&](const Step& each) { return words_of(each); });
    const auto queued = std::ranges::find_if(queue_, [&](const Queued& each) {
      return !each.is_recorded && absl::StrContains(each.text, entry.step.text);
    });
    if (absorbed != absorbed_.end()) {
      // An import of the file as it was a moment ago has stored the queue's copy.
      entry.alias = absorbed->id;
      absorbed_.erase(absorbed);
    } else if (queued != queue_.end() && entry.step.role != "assistant") {
      queued->is_recorded = true;
    }
    transcript().add(std::move(entry));
  }

  void add_call_or_result(Step step) {
    if (is_unique_call(step.call_id)) step.id = claude_code::id_of_call(episode_, step);

    if (step.role == "tool" && step.text.starts_with("<persisted-output>")) take_saved_output(step);
    std::optional<Step> reason = claude_code::take_reason(step);
    const std::string id = step.id;
    transcript().add({std::move(step)});
    if (!reason) return;
    // An earlier release stored the reason within the result.
    if (!id.empty()) reason->id = Digest().add(id).add("reason").short_id();
    Entry entry{*std::move(reason)};
    entry.alias = id;
    transcript().add(std::move(entry));
  }

  // Only a file's name is taken from the log, so a log cannot have any other file read.
  void take_saved_output(Step& result) {
    const std::filesystem::path log = uncompressed_name(transcript().path());
    if (log.empty()) return;
    const std::filesystem::path session = log.parent_path().filename() == "subagents"
                                              ? log.parent_path().parent_path()
                                              : log.parent_path() / log.stem();
    static const Pattern kSavedTo(R"(saved to: .*[/\\]\K[\w.-]+)");
    std::vector<std::filesystem::path> names = {result.call_id + ".txt"};
    kSavedTo.for_each_match(std::string_view(result.text).substr(0, 4096),
                            [&](std::string_view name) { names.emplace_back(name); });
    for (const std::filesystem::path& name : names) {
      const std::filesystem::path file = session / "tool-results" / name.filename();
      if (std::optional<std::string> output = claude_code::read_saved_output(file)) {
        result.text = *std::move(output);
        transcript().take_file(file);
        return;
      }
    }
    transcript().skip("saved output that is missing (its preview is stored)");
  }

  struct Queued {
    std::string text;
    bool is_recorded = false;  // A record of its own has come.
  };

  std::string episode_;
  std::optional<std::string> warm_up_;  // That episode.
  bool has_prompt_ = false;
  std::vector<Queued> queue_;
  std::vector<Step> absorbed_;  // Held while a record of their own may still come.
  std::multiset<std::string> stored_from_queue_;
  int queue_operations_ = 0;
};

}  // namespace

const Format kClaudeCode{is_claude_code_record, open_reader<ClaudeCodeReader>, true};

}  // namespace ocrmem
