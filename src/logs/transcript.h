#pragma once

#include <deque>
#include <set>
#include <unordered_map>

#include "base/digest.h"
#include "base/json.h"
#include "logs/entry.h"
#include "ocrmem/logs.h"

namespace ocrmem {

struct Content {
  std::string text{};
  std::vector<Image> images{};
};

struct LogSource {
  std::filesystem::path path{};  // Empty for a stream.
  // Names the episodes that the log does not. If it is empty, their first words do.
  std::string name{};
  std::vector<std::string> names{};  // With one folder, with two and so on. It is one of them.
};

// Where steps go if their log does not say.
std::string usual_scope(const ImportOptions& options);

// Turns what one file's reader finds into steps with episodes, stable ids and paired calls.
class Transcript {
 public:
  using Sink = std::function<void(Entry&&)>;

  Transcript(const ImportOptions& options, LogSource source, Sink sink);

  // Begins another of several runs in the file.
  void next_run();
  // With a `parent`, it is a sub-agent's run in that session, whose prompts are not a person's.
  void set_session(std::string_view name, std::string_view parent = {});
  // Where the session's agent was started. Later calls for it change nothing.
  void set_folder(std::string_view folder);
  void expect_hook() { may_be_hooked_ = true; }
  void set_agent(std::string_view name) { agent_ = name; }
  void set_episode_in_format_1(std::string_view name) { episode_in_format_1_ = name; }
  void set_time(std::optional<Time> time) { time_ = time; }
  // The next steps take their ids from this name. With none, a step is known by all before it.
  void set_record(std::string_view name);

  void message(std::string_view role, Content content);
  void thought(std::string_view text) { message("thought", {std::string(text)}); }
  // With no id, a call is given one, and a result goes with the last call that lacks one.
  void call(std::string_view id, std::string_view tool, std::string arguments);
  void result(std::string_view call_id, Content content, bool is_error, std::string_view tool = {});
  // For a result that names only its tool: the id of the oldest call that waits for one, if any.
  std::string claim_call(std::string_view tool);
  bool awaits_result(const std::string& call_id) const { return calls_.tools.contains(call_id); }
  void forget_calls() { calls_ = {}; }

  void end(std::string_view outcome);
  void skip(std::string_view type);
  void ignore_field(std::string_view name);
  // A file beside the log that holds a part of it.
  void take_file(const std::filesystem::path& path) { files_taken_.push_back(path); }

  // Returns the steps that `read` makes, instead of adding them.
  std::vector<Step> capture(const std::function<void()>& read);
  // Adds a step to the current episode. One with no id is given one.
  void add(Entry entry);
  // For a native step, which has its scope and episode. Returns its run.
  Run& add_whole(Entry entry);
  Upkeep& upkeep() { return upkeep_; }
  // Whether the records between an export's marks are being read.
  bool is_in_export = false;

  void finish();

  const ImportOptions& options() const { return options_; }
  std::vector<Run>& runs() { return runs_; }
  const std::filesystem::path& path() const { return source_.path; }
  const std::map<std::string, std::size_t>& skipped() const { return skipped_; }
  const std::set<std::string>& ignored_fields() const { return ignored_fields_; }
  const std::vector<std::filesystem::path>& files_taken() const { return files_taken_; }

 private:
  struct Held {
    Entry entry;
    std::optional<Digest> record;
  };

  struct Calls {
    std::unordered_map<std::string, std::string> tools;  // Of those with no result yet, by id.
    std::unordered_map<std::string, std::deque<std::string>> unclaimed;  // Ids, by tool.
    std::string last;
    int unnamed = 0;
    std::set<std::string> own;  // The ids of those that print a bank.
  };

  void add_step(Step step);
  void release(Held held, std::size_t run);
  const std::string& episode();
  std::size_t run_of(const std::string& scope, const std::string& episode);
  std::size_t current_run();

  const ImportOptions& options_;
  LogSource source_;
  Sink sink_;
  int run_number_ = 0;
  std::string session_;
  std::string parent_;
  std::string folder_;
  std::string agent_;
  std::string episode_in_format_1_;
  bool may_be_hooked_ = false;

  std::string episode_;
  std::vector<Held> unnamed_;  // Held until the episode can be named.
  std::optional<Time> time_;
  std::optional<Digest> record_;
  std::vector<Run> runs_;
  std::vector<Digest> histories_;                         // Of each of those.
  std::unordered_map<std::int64_t, std::size_t> places_;  // Among them, by scope and episode.
  Upkeep upkeep_;
  Calls calls_;
  std::vector<Step>* captured_ = nullptr;
  std::map<std::string, std::size_t> skipped_;
  std::set<std::string> ignored_fields_;
  std::vector<std::filesystem::path> files_taken_;
};

}  // namespace ocrmem
