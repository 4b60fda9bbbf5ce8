#pragma once

#include <set>
#include <unordered_map>

#include "base/digest.h"
#include "base/json.h"
#include "ocrmem/logs.h"

namespace ocrmem {

struct Content {
  std::string text{};
  std::vector<Image> images{};
};

// Turns what one file's reader finds into steps with episodes, stable ids and paired calls.
class Transcript {
 public:
  struct Sink {
    std::function<void(Step&&)> step;
    std::function<void(const std::string& scope, const std::string& episode,
                       const std::string& outcome)>
        ending;
  };

  // `file_name` names the episodes that the log does not. If it is empty, their first words do.
  Transcript(const ImportOptions& options, std::string file_name, Sink sink);

  // Begins another of several runs in the file.
  void next_run();
  void set_session(std::string_view name);
  void set_time(std::optional<Time> time) { time_ = time; }
  // The next steps take their ids from this name. With none, a step is known by all before it.
  void set_record(std::string_view name);

  void message(std::string_view role, Content content);
  void thought(std::string_view text) { message("thought", {std::string(text)}); }
  // With no id, a call is given one, and a result goes with the last call that lacks one.
  void call(std::string_view id, std::string_view tool, std::string arguments);
  void result(std::string_view call_id, Content content, bool is_error, std::string_view tool = {});
  void end(std::string_view outcome);
  void skip(std::string_view type);
  void ignore_field(std::string_view name);

  // For a step that already has its scope and episode.
  void add_whole(Step step, const std::optional<std::string>& outcome);

  void finish();

  const ImportOptions& options() const { return options_; }
  const std::map<std::string, std::size_t>& skipped() const { return skipped_; }
  const std::set<std::string>& ignored_fields() const { return ignored_fields_; }

 private:
  void add(Step step);
  const std::string& episode();

  const ImportOptions& options_;
  std::string file_name_;
  Sink sink_;
  int runs_ = 0;
  std::string episode_;
  std::vector<Step> unnamed_;  // Held until the episode can be named.
  std::optional<Time> time_;
  std::optional<Digest> record_;
  std::unordered_map<std::int64_t, Digest> histories_;
  std::unordered_map<std::string, std::string> open_calls_;  // Their tools, by id.
  std::string last_call_;
  int calls_ = 0;
  std::map<std::string, std::size_t> skipped_;
  std::set<std::string> ignored_fields_;
};

}  // namespace ocrmem
