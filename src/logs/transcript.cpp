#include "logs/transcript.h"

#include <absl/cleanup/cleanup.h>

#include <format>
#include <utility>

#include "base/time.h"
#include "base/utf8.h"
#include "logs/own_output.h"
#include "store/sessions.h"
#include "store/validation.h"

namespace ocrmem {
namespace {

constexpr std::size_t kMaxSkippedTypes = 200;
constexpr std::size_t kMaxUnnamedSteps = 8;

void add_content(Digest& digest, const Step& step) {
  digest.add(step.role)
      .add(step.text)
      .add(step.tool)
      .add(step.call_id)
      .add(step.meta)
      .add(step.is_error ? 1 : 0);
  for (const Image& image : step.images) digest.add(image.bytes);
}

}  // namespace

std::string usual_scope(const ImportOptions& options) {
  return options.scope.value_or(options.project ? options.project->scope : Step().scope);
}

Transcript::Transcript(const ImportOptions& options, LogSource source, Sink sink)
    : options_(options), source_(std::move(source)), sink_(std::move(sink)) {
  if (!options.episode.empty()) source_ = {source_.path, options.episode};
}

void Transcript::next_run() {
  finish();
  ++run_number_;
  session_.clear();
  parent_.clear();
  folder_.clear();
  episode_.clear();
  time_.reset();
  record_.reset();
  calls_ = {};
}

void Transcript::set_session(std::string_view name, std::string_view parent) {
  if (name.empty()) return;
  finish();
  if (name != session_) folder_.clear();
  episode_ = session_ = name;
  parent_ = parent == name ? "" : parent;
}

void Transcript::set_folder(std::string_view folder) {
  if (folder_.empty()) folder_ = folder;
}

void Transcript::set_record(std::string_view name) {
  record_ = name.empty() ? std::nullopt : std::optional(Digest().add(name));
}

void Transcript::message(std::string_view role, Content content) {
  if (content.text.empty() && content.images.empty()) return;
  add_step({.role = std::string(role),
            .text = std::move(content.text),
            .images = std::move(content.images)});
}

void Transcript::call(std::string_view id, std::string_view tool, std::string arguments) {
  calls_.last = id.empty() ? std::format("call-{}", ++calls_.unnamed) : std::string(id);
  calls_.tools[calls_.last] = tool;
  if (prints_a_bank(arguments)) calls_.own.insert(calls_.last);
  std::deque<std::string>& unclaimed = calls_.unclaimed[std::string(tool)];
  while (!unclaimed.empty() && !awaits_result(unclaimed.front())) unclaimed.pop_front();
  unclaimed.push_back(calls_.last);
  add_step({.role = "assistant",
            .text = std::move(arguments),
            .tool = std::string(tool),
            .call_id = calls_.last});
}

std::string Transcript::claim_call(std::string_view tool) {
  for (std::deque<std::string>& ids = calls_.unclaimed[std::string(tool)]; !ids.empty();) {
    std::string id = std::move(ids.front());
    ids.pop_front();
    if (awaits_result(id)) return id;
  }
  return {};
}

void Transcript::result(std::string_view call_id, Content content, bool is_error,
                        std::string_view tool) {
  Step step{.role = "tool",
            .text = std::move(content.text),
            .tool = std::string(tool),
            .call_id = std::string(call_id),
            .is_error = is_error,
            .images = std::move(content.images)};
  if (auto call = calls_.tools.extract(call_id.empty() ? calls_.last : step.call_id)) {
    step.call_id = call.key();
    step.tool = call.mapped();
  }
  if (calls_.own.erase(step.call_id) > 0 && !is_error) step.text = kInPlaceOfOwnOutput;
  add_step(std::move(step));
}

void Transcript::end(std::string_view outcome) {
  finish();
  if (!episode_.empty()) runs_[current_run()].outcome = one_line(outcome, 100);
}

void Transcript::skip(std::string_view type) {
  ++skipped_[skipped_.size() >= kMaxSkippedTypes ? "other"
             : type.empty()                      ? "untyped"
                                                 : one_line(type, 60)];
}

void Transcript::ignore_field(std::string_view name) {
  if (ignored_fields_.size() < kMaxSkippedTypes) ignored_fields_.insert(quote(name));
}

std::vector<Step> Transcript::capture(const std::function<void()>& read) {
  std::vector<Step> steps;
  const absl::Cleanup restore = [this, outer = std::exchange(captured_, &steps)] {
    captured_ = outer;
  };
  read();
  return steps;
}

void Transcript::add_step(Step step) {
  step.time = time_;
  if (captured_ != nullptr) {
    captured_->push_back(std::move(step));
  } else {
    add({std::move(step)});
  }
}

void Transcript::add(Entry entry) {
  if (record_) record_->add(1);
  const bool opening_is_over =
      !source_.name.empty() || !episode_.empty() || entry.step.role == "user";
  unnamed_.push_back({std::move(entry), record_});
  if (opening_is_over || unnamed_.size() == kMaxUnnamedSteps) finish();
}

Run& Transcript::add_whole(Entry entry) {
  entry.id_is_ours = entry.step.id.empty();
  const std::size_t run = run_of(entry.step.scope, entry.step.episode);
  runs_[run].is_native = true;
  release({std::move(entry), std::nullopt}, run);
  return runs_[run];
}

const std::string& Transcript::episode() {
  if (!episode_.empty()) return episode_;
  episode_ = source_.name;
  if (episode_.empty()) {
    Digest opening;
    for (const Held& held : unnamed_) add_content(opening, held.entry.step);
    episode_ = "log-" + opening.short_id();
  }
  if (run_number_ > 1) episode_ += std::format("#{}", run_number_);
  return episode_;
}

std::size_t Transcript::run_of(const std::string& scope, const std::string& episode) {
  const auto [place, is_new] =
      places_.try_emplace(Digest().add(scope).add(episode).number(), runs_.size());
  if (is_new) {
    runs_.push_back({.scope = scope, .episode = episode, .file = source_.path});
    histories_.emplace_back();
  }
  return place->second;
}

std::size_t Transcript::current_run() {
  const std::size_t known = runs_.size();
  const std::size_t place = run_of(usual_scope(options_), episode());
  Run& run = runs_[place];
  if (run.folder.empty()) run.folder = folder_;
  if (place < known) return place;
  if (!parent_.empty()) validate_name("session", parent_);
  run.session = parent_;
  run.agent = agent_;
  run.may_be_hooked = may_be_hooked_;
  run.episode_in_format_1 = episode_in_format_1_;
  run.is_nameless = session_.empty() && options_.episode.empty();
  run.number = std::max(run_number_, 1);
  if (!run.is_nameless || source_.names.empty()) return place;
  const std::string ending = episode_.substr(source_.name.size());
  if (source_.name != source_.names.front())
    run.episode_in_format_1 = source_.names.front() + ending;
  for (const std::string& name : source_.names) {
    if (name.size() > source_.name.size()) run.longer_names.push_back(name + ending);
  }
  return place;
}

void Transcript::finish() {
  if (unnamed_.empty()) return;
  const std::size_t run = current_run();
  for (Held& held : std::exchange(unnamed_, {})) release(std::move(held), run);
}

// Banks hold tombstones of these ids, so the way that they are made is a part of the format.
void Transcript::release(Held held, std::size_t run) {
  Step& step = held.entry.step;
  runs_[run].has_record_ids |= held.record.has_value();
  step.scope = runs_[run].scope;
  step.episode = runs_[run].episode;
  if (step.id.empty() && held.record) {
    Digest digest;
    add_content(digest.add(step.episode).add(held.record->hex()), step);
    step.id = digest.short_id();
  }
  Digest& history = histories_[run];
  add_content(history.add(step.episode).add(step.time ? format_time(*step.time) : ""), step);
  if (step.id.empty()) step.id = history.short_id();
  if (step.role == "user" && !parent_.empty()) step.role = kBriefRole;
  held.entry.run = run;
  sink_(std::move(held.entry));
}

}  // namespace ocrmem
