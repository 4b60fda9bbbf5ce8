#include "logs/transcript.h"

#include <format>

#include <utility>
#include "base/time.h"
#include "base/utf8.h"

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

Transcript::Transcript(const ImportOptions& options, std::string file_name, Sink sink)
    : options_(options), file_name_(std::move(file_name)), sink_(std::move(sink)) {
  if (!options.episode.empty()) file_name_ = options.episode;
}

void Transcript::next_run() {
  finish();
  ++runs_;
  episode_.clear();
  time_.reset();
  record_.reset();
  open_calls_.clear();
  calls_ = 0;
}

void Transcript::set_session(std::string_view name) {
  if (name.empty()) return;
  finish();
  episode_ = name;
}

void Transcript::set_record(std::string_view name) {
  record_ = name.empty() ? std::nullopt : std::optional(Digest().add(name));
}

void Transcript::message(std::string_view role, Content content) {
  if (content.text.empty() && content.images.empty()) return;
  add({.role = std::string(role),
       .text = std::move(content.text),
       .images = std::move(content.images)});
}

void Transcript::call(std::string_view id, std::string_view tool, std::string arguments) {
  last_call_ = id.empty() ? std::format("call-{}", ++calls_) : std::string(id);
  open_calls_[last_call_] = tool;
  add({.role = "assistant",
       .text = std::move(arguments),
       .tool = std::string(tool),
       .call_id = last_call_});
}

void Transcript::result(std::string_view call_id, Content content, bool is_error,
                        std::string_view tool) {
  Step step{.role = "tool",
            .text = std::move(content.text),
            .tool = std::string(tool),
            .call_id = std::string(call_id),
            .is_error = is_error,
            .images = std::move(content.images)};
  if (auto call = open_calls_.extract(call_id.empty() ? last_call_ : step.call_id)) {
    step.call_id = call.key();
    step.tool = call.mapped();
  }
  add(std::move(step));
}

void Transcript::end(std::string_view outcome) {
  finish();
  if (!episode_.empty()) sink_.ending(options_.scope, episode_, one_line(outcome, 100));
}

void Transcript::skip(std::string_view type) {
  ++skipped_[skipped_.size() >= kMaxSkippedTypes ? "other"
             : type.empty()                      ? "untyped"
                                                 : one_line(type, 60)];
}

void Transcript::ignore_field(std::string_view name) {
  if (ignored_fields_.size() < kMaxSkippedTypes) ignored_fields_.insert(quote(name));
}

void Transcript::add(Step step) {
  step.scope = options_.scope;
  step.time = time_;
  if (record_) step.id = record_->add(1).hex();
  const bool opening_is_over = !file_name_.empty() || !episode_.empty() || step.role == "user";
  unnamed_.push_back(std::move(step));
  if (opening_is_over || unnamed_.size() == kMaxUnnamedSteps) finish();
}

const std::string& Transcript::episode() {
  if (!episode_.empty()) return episode_;
  episode_ = file_name_;
  if (episode_.empty()) {
    Digest opening;
    for (const Step& step : unnamed_) add_content(opening, step);
    episode_ = "log-" + opening.short_id();
  }
  if (runs_ > 1) episode_ += std::format("#{}", runs_);
  return episode_;
}

void Transcript::finish() {
  for (Step& step : unnamed_) {
    step.episode = episode();
    if (!step.id.empty()) {
      Digest digest;
      add_content(digest.add(step.episode).add(step.id), step);
      step.id = digest.short_id();
    }
  }
  for (Step& step : std::exchange(unnamed_, {})) add_whole(std::move(step), std::nullopt);
}

void Transcript::add_whole(Step step, const std::optional<std::string>& outcome) {
  Digest& history = histories_[Digest().add(step.scope).add(step.episode).number()];
  add_content(history.add(step.episode).add(step.time ? format_time(*step.time) : ""), step);
  if (step.id.empty()) step.id = history.short_id();
  if (outcome) sink_.ending(step.scope, step.episode, *outcome);
  sink_.step(std::move(step));
}

}  // namespace ocrmem
