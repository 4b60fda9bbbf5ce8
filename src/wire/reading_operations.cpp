#include <absl/strings/escaping.h>

#include <sstream>

#include "base/utf8.h"
#include "ocrmem/logs.h"
#include "wire/lines.h"
#include "wire/operation.h"

namespace ocrmem {
namespace {

constexpr std::size_t kUsualLimit = 1000;

std::string run_recall(const Call& call) {
  return to_json(
      answer(call.workplace.bank, read_query(call.arguments, {.options = call.caller.defaults})));
}

std::string run_outline(const Call& call) {
  const int usual = call.caller.defaults.budget_tokens.value_or(OutlineOptions().budget_tokens);
  return to_json(call.workplace.bank.outline(
      call.name("episode"),
      {call.scope, field::integer(call.arguments, "budget").value_or(usual)}));
}

std::string run_get(const Call& call) {
  return to_json(call.store().around(call.scope, call.name("id"), 0, 0).front());
}

std::string run_around(const Call& call) {
  return listed("steps", call.store().around(call.scope, call.name("id"),
                                             field::integer(call.arguments, "before").value_or(2),
                                             field::integer(call.arguments, "after").value_or(2)));
}

std::string run_list(const Call& call) {
  return listed("steps", call.store().list({call.scope, read_filter(call.arguments),
                                            field::name(call.arguments, "after"),
                                            call.count("limit").value_or(kUsualLimit)}));
}

std::string run_episodes(const Call& call) {
  const Filter filter = read_filter(call.arguments);
  return listed("episodes", call.store().summarise_episodes(
                                {call.scope, filter.since, filter.until, filter.outcome}));
}

std::string run_grep(const Call& call) {
  const std::size_t limit = call.count("limit").value_or(kUsualLimit);
  std::vector<GrepMatch> matches;
  bool has_more = false;
  grep(call.store(), call.name("text"),
       {call.scope, read_filter(call.arguments), call.flag("regex"), call.flag("ignore_case"),
        call.flag("newest_first")},
       [&](const GrepMatch& match) {
         has_more = matches.size() == limit;
         if (!has_more) matches.push_back(match);
         return !has_more;
       });
  return listed("matches", matches, {{"more", has_more}});
}

std::string run_history(const Call& call) {
  const std::vector<FileChange> changes =
      file_history(call.store(), call.name("path"),
                   {call.scope, call.count("limit").value_or(FileHistoryOptions().limit)});
  std::string text;
  for (const FileChange& change : changes) text += lines_of(change);
  return listed("changes", changes, {{"text", text}});
}

std::string run_image(const Call& call) {
  const std::optional<Image> image = call.store().image(call.scope, call.name("name"));
  if (!image)
    throw Error(ErrorCode::kNotFound, std::format("scope {} has no image {}", quote(call.scope),
                                                  quote(call.name("name"))));
  return dump_json(
      {{"media_type", image->media_type}, {"data_base64", absl::Base64Escape(image->bytes)}});
}

std::string run_export(const Call& call) {
  std::ostringstream log;
  export_steps(call.store(), log, call.scope);
  return dump_json({{"log", log.view()}});
}

}  // namespace

std::vector<Operation> reading_operations() {
  using enum Type;
  constexpr Trust kOwn = Trust::kOneScope;
  const Field id{"id", kText, "A step's id, or the start of it", kRequired};
  const Field limit{"limit", kInteger, "By default 1000"};
  const Fields block = {{"text", kText, "The block for a prompt"},
                        {"tokens", kInteger},
                        {"hits", kObjects},
                        {"omitted", kObjects}};
  return {
      {"recall", kOwn, "The stored text that matters to a query, within a token budget",
       Fields{{"text", kText, "The query, which a window makes optional"}, {"text_base64", kText}} +
           option_fields(false),
       block + Fields{{"confidence", kNumber}}, run_recall},
      {"outline",
       kOwn,
       "An episode's requests, calls, last reply and outcome",
       {{"episode", kText, "", kRequired}, {"budget", kInteger, "In tokens"}},
       block,
       run_outline},
      {"get",
       kOwn,
       "One step",
       {id},
       {{"id", kText}, {"episode", kText}, {"role", kText}, {"text", kText}, {"time", kText}},
       run_get},
      {"around",
       kOwn,
       "A step with its neighbours",
       {id, {"before", kInteger, "By default 2"}, {"after", kInteger, "By default 2"}},
       {{"steps", kObjects}},
       run_around},
      {"list",
       kOwn,
       "Steps in stored order",
       Fields{{"after", kText, "The last id of the previous call"}, limit} + option_fields(true),
       {{"steps", kObjects}},
       run_list},
      {"episodes",
       kOwn,
       "The episodes that were under way between two times, in the order in which they began",
       {{"since", kText}, {"until", kText}, {"outcome", kText}},
       {{"episodes", kObjects}},
       run_episodes},
      {"grep",
       kOwn,
       "The lines that hold a text",
       Fields{{"text", kText, "", kRequired},
              {"regex", kFlag},
              {"ignore_case", kFlag},
              {"newest_first", kFlag},
              limit} +
           option_fields(true),
       {{"matches", kObjects}, {"more", kFlag}},
       run_grep},
      {"history",
       kOwn,
       "The requests in answer to which a file was changed",
       {{"path", kText, "Or its end", kRequired}, {"limit", kInteger, "By default the newest 20"}},
       {{"changes", kObjects}, {"text", kText}},
       run_history},
      {"image",
       kOwn,
       "A stored image",
       {{"name", kText, "As a hit gives it", kRequired}},
       {{"media_type", kText}, {"data_base64", kText}},
       run_image},
      {"export", kOwn, "A scope in the format that import reads", {}, {{"log", kText}}, run_export},
  };
}

}  // namespace ocrmem
