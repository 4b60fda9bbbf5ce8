#include <format>

#include "base/pattern.h"
#include "logs/formats/formats.h"
#include "logs/formats/shared/content.h"
#include "logs/formats/shared/dialects.h"

namespace ocrmem {
namespace {

bool is_antigravity_record(const Json& record) {
  return record.contains("step_index") && record.contains("source") && record.contains("type");
}

// Each string among them is written as JSON inside a string.
std::string antigravity_arguments(Json arguments) {
  for (Json& value : arguments) {
    if (!value.is_string() || !value.get_ref<const std::string&>().starts_with('"')) continue;
    if (Json inner = Json::parse(value.get_ref<const std::string&>(), nullptr, false);
        inner.is_string())
      value = std::move(inner);
  }
  return text_of(arguments);
}

// Calls have no ids. Their results follow them in order, each in a record of its tool's own type.
class AntigravityReader final : public LogReader {
 public:
  using LogReader::LogReader;

  void read(const Json& record) override {
    const std::string_view type = string_member(record, "type");
    const std::string text = text_of(member(record, "content"));
    read_time(member(record, "created_at"), transcript());
    if (type == "USER_INPUT") {
      read_harness_message({{"role", "user"}, {"content", text}}, transcript());
    } else if (type == "PLANNER_RESPONSE") {
      read_response(record, text);
    } else if (type == "CHECKPOINT") {
      transcript().message("summary", {text});
    } else if (!waiting_.empty() &&
               (member(record, "source") == "MODEL" || type == "ERROR_MESSAGE")) {
      // A command that fails still has the status "DONE".
      static const Pattern kFailure(R"((?m)^\s*The command failed with exit code)");
      transcript().result(waiting_.front(), {text},
                          type == "ERROR_MESSAGE" || member(record, "status") == "ERROR" ||
                              kFailure.is_in(std::string_view(text).substr(0, 200)));
      waiting_.pop_front();
    } else if (text.empty() || type == "EPHEMERAL_MESSAGE") {
      transcript().skip(type);
    } else {
      transcript().message("log", {text});
    }
  }

 private:
  void read_response(const Json& record, const std::string& text) {
    transcript().thought(string_member(record, "thinking"));
    transcript().message("assistant", {text});
    waiting_.clear();
    for (const Json& call : member(record, "tool_calls")) {
      waiting_.push_back(
          std::format("{}-{}", text_of(member(record, "step_index")), waiting_.size()));
      transcript().call(waiting_.back(), string_member(call, "name"),
                        antigravity_arguments(member(call, "args")));
    }
  }

  std::deque<std::string> waiting_;
};

}  // namespace

const Format kAntigravity{is_antigravity_record, open_reader<AntigravityReader>, true};

}  // namespace ocrmem
