#include "front/viewer/pages.h"

#include <absl/strings/ascii.h>
#include <absl/strings/numbers.h>

#include <format>
#include <nlohmann/json.hpp>
#include <ranges>

#include "front/all_scopes.h"
#include "front/viewer/html.h"
#include "front/viewer/viewer.h"
#include "wire/checked_json.h"

namespace ocrmem::viewer {
namespace {

constexpr std::size_t kRowsInPage = 200;
constexpr int kStepsBeforeTarget = 20;
constexpr std::size_t kBytesShown = 20'000;

constexpr std::string_view kStyle = R"(<style>
:root { color-scheme: light dark; --line: #8883; --soft: #8881; --faint: #777; --link: #c8322b }
body { font: 15px/1.5 system-ui, sans-serif; max-width: 980px; margin: 0 auto 4em; padding: 0 1em; overflow-wrap: anywhere }
header { display: flex; flex-wrap: wrap; gap: .6em 1em; align-items: center; padding: .8em 0; border-bottom: 1px solid var(--line) }
nav { flex: 1 } form { display: flex; gap: .4em } input, select, button { font: inherit; padding: .2em .5em }
a { color: var(--link); text-decoration: none } a:hover { text-decoration: underline }
h1 { font-size: 1.25em } h2 { font-size: 1.05em; margin-top: 1.6em }
table { border-collapse: collapse; width: 100% } th { text-align: left; color: var(--faint); font-weight: normal }
td, th { padding: .45em 1em .45em 0; border-bottom: 1px solid var(--line); vertical-align: top }
td + td, th + th { white-space: nowrap; width: 1% } small, .harness summary { color: var(--faint) }
pre, .prose { white-space: pre-wrap; margin: .2em 0 } pre { font-size: 13px; background: var(--soft); padding: .5em; max-height: 32em; overflow: auto }
article { margin: .7em 0; padding: .3em .8em; border-left: 3px solid var(--line) }
article.user { border-color: var(--link); background: var(--soft) }
details { margin: .15em 0 .15em 1.1em; font-size: 14px }
summary { cursor: pointer; white-space: nowrap; overflow: hidden; text-overflow: ellipsis }
.failed { color: var(--link) } img { max-width: 100% } :target { outline: 2px solid #f5b400 }
</style>)";

std::string address(std::string_view page, const Parameters& parameters) {
  std::string url(page);
  for (const auto& [key, value] : parameters) {
    url += (url.size() == page.size() ? "?" : "&amp;") + key + '=';
    for (const unsigned char byte : value)
      url += absl::ascii_isalnum(byte) ? std::string(1, static_cast<char>(byte))
                                       : std::format("%{:02X}", byte);
  }
  return url;
}

std::string link(const std::string& url, std::string_view text) {
  return std::format(R"(<a href="{}">{}</a>)", url, escaped(text));
}

std::string step_link(const std::string& scope, const std::string& id, std::string_view text) {
  return link(address("session", {{"scope", scope}, {"step", id}}) + "#here", text);
}

std::string when(std::optional<Time> time) { return time ? std::format("{:%F %R}", *time) : ""; }

std::string name_of_project(const std::string& scope) {
  return scope.starts_with('/') && !scope.ends_with('/') ? scope.substr(scope.rfind('/') + 1)
                                                         : scope;
}

// A call's arguments with their own line breaks, instead of as JSON.
std::string readable(const Step& step) try {
  if (step.role == "tool" || !step.text.starts_with('{') || step.text.size() > kBytesShown)
    return step.text.substr(0, kBytesShown);
  const auto arguments = nlohmann::ordered_json::parse(checked_json(step.text));
  std::string text;
  for (const auto& [key, value] : arguments.items())
    text += std::format("{}{}: {}", text.empty() ? "" : "\n", key,
                        value.is_string() ? value.get<std::string>() : value.dump());
  return text;
} catch (const std::exception&) {
  return step.text;
}

std::string html_of(const Step& step, bool is_target) {
  const Parameters own = {{"scope", step.scope}, {"step", step.id}};
  std::string extras =
      step.text.size() > kBytesShown
          ? link(address("text", own), std::format("All {} bytes", step.text.size()))
          : "";
  for (std::size_t i = 0; i < step.images.size(); ++i)
    extras +=
        std::format(R"(<img alt="an image of this step" loading="lazy" src="{}&amp;image={}">)",
                    address("image", own), i);
  const std::string about =
      std::format("<small>{} {}</small>", when(step.time), link(address("text", own), step.id));
  const char* id = is_target ? R"( id="here")" : "";
  const bool is_call = !step.tool.empty() || !step.call_id.empty();
  if (!is_call && (step.role == "user" || step.role == "assistant" || step.role == "brief" ||
                   step.role == "note")) {
    return std::format(
        R"(<article class="{0}"{1}><b>{0}</b> {2}<div class="prose">{3}</div>{4}</article>)",
        step.role, id, about, escaped(step.text.substr(0, kBytesShown)), extras);
  }
  constexpr std::size_t kSummaryBytes = 400;
  const std::string text = readable(step);
  const std::string label = step.role == "tool" ? "→" : is_call ? step.tool : step.role;
  return std::format(
      "<details class=\"{}\"{}{}><summary><b>{}</b> {}{}</summary>{}<pre>\n{}</pre>{}</details>",
      is_call && step.role != "tool" ? "call" : "harness", id, is_target ? " open" : "",
      escaped(label), step.is_error ? R"(<b class="failed">failed</b> )" : "",
      escaped(text.substr(0, kSummaryBytes)), about, escaped(text), extras);
}

class Pages {
 public:
  Pages(const MemoryBank& bank, const Parameters& parameters)
      : bank_(bank), store_(bank.store()), parameters_(parameters) {}

  Reply at(std::string_view name) const {
    if (name.empty()) return page("Projects", projects());
    if (name == "project") return page(name_of_project(scope_), sessions());
    if (name == "session") return session();
    if (name == "search") return page("Search", get("how") == "exact" ? lines() : hits());
    if (name == "why") return why();
    if (name == "text") return {step().text, 200, "text/plain; charset=utf-8"};
    if (name == "image") return image();
    throw Error(ErrorCode::kNotFound, "there is no such page");
  }

  Reply page(std::string_view title, const std::string& body, int status = 200) const {
    const bool is_exact = get("how") == "exact";
    return {
        std::format(R"(<!doctype html>
<html lang="en"><meta charset="utf-8"><meta name="viewport" content="width=device-width"><title>{0} · OCR-Memory</title>{1}
<header><nav><a href="./">Projects</a>{2}</nav><form action="search">{3}
<input type="search" name="q" value="{4}" aria-label="Search" placeholder="Search {5}" required>
<select name="how" aria-label="How"><option value="recall">Ask</option><option value="exact"{6}>Exact text</option></select>
<button>Search</button></form></header><main><h1>{0}</h1>{7}</main></html>
)",
                    escaped(title), kStyle,
                    scope_.empty() ? ""
                                   : " › " + link(address("project", {{"scope", scope_}}),
                                                  name_of_project(scope_)),
                    scope_.empty() ? ""
                                   : std::format(R"(<input type="hidden" name="scope" value="{}">)",
                                                 escaped(scope_)),
                    escaped(get("q")), scope_.empty() ? "all projects" : "this project",
                    is_exact ? " selected" : "", body),
        status};
  }

 private:
  std::string get(const std::string& key) const {
    return parameters_.contains(key) ? parameters_.at(key) : "";
  }

  std::size_t number(const std::string& key) const {
    std::size_t value = 0;
    return absl::SimpleAtoi(get(key), &value) ? value : 0;
  }

  Step step() const { return store_.around(scope_, get("step"), 0, 0).front(); }

  std::string projects() const {
    std::multimap<std::optional<Time>, std::string, std::greater<>> rows;
    for (const std::string& scope : store_.scopes()) {
      std::optional<Time> last;
      std::int64_t sessions = 0;
      std::int64_t steps = 0;
      for (const EpisodeSummary& each : store_.summarise_episodes({.scope = scope})) {
        last = std::max(last, each.last);
        sessions += each.episode.session.empty() ? 1 : 0;
        steps += each.steps;
      }
      rows.emplace(last,
                   std::format("<tr><td>{}<br><small>{}</small><td>{}<td>{}<td>{}",
                               link(address("project", {{"scope", scope}}), name_of_project(scope)),
                               escaped(scope), sessions, steps, when(last)));
    }
    if (rows.empty()) return "<p>Nothing is stored yet. Run <code>ocrmem setup</code>.</p>";
    std::string html = "<table><tr><th>Project<th>Sessions<th>Steps<th>Last used (UTC)";
    for (const auto& [last, row] : rows) html += row;
    return html + "</table>";
  }

  std::string sessions() const {
    const std::vector<EpisodeSummary> all = store_.summarise_episodes({.scope = scope_});
    if (all.empty()) throw Error(ErrorCode::kNotFound, "there is no such project");
    const std::size_t skipped = std::min(number("skip"), all.size());
    std::string html = "<table><tr><th>First request<th>Agent<th>Steps<th>Began (UTC)";
    for (const auto& [episode, first, last, steps, bytes, request] :
         all | std::views::reverse | std::views::drop(skipped) | std::views::take(kRowsInPage)) {
      html += std::format("<tr><td>{}<br><small>{}{}</small><td>{}<td>{}<td>{}",
                          link(address("session", {{"scope", scope_}, {"episode", episode.name}}),
                               request.empty() ? episode.name : request),
                          escaped(episode.name),
                          episode.outcome.empty() ? "" : ", ended: " + escaped(episode.outcome),
                          escaped(episode.agent), steps, when(first));
    }
    html += "</table>";
    if (skipped + kRowsInPage >= all.size()) return html;
    return html + "<p>" +
           link(address("project",
                        {{"scope", scope_}, {"skip", std::to_string(skipped + kRowsInPage)}}),
                "Older sessions");
  }

  Reply session() const {
    std::string target;
    std::vector<Step> steps;
    if (parameters_.contains("step")) {
      target = step().id;
      steps = store_.around(scope_, target, kStepsBeforeTarget, kRowsInPage);
    } else {
      steps = store_.list(
          {.scope = scope_, .filter = {.episode = get("episode")}, .limit = kRowsInPage});
    }
    if (steps.empty()) throw Error(ErrorCode::kNotFound, "there is no such session");
    const std::string& episode = steps.front().episode;
    std::string html;
    if (const Step earlier =
            store_.around(scope_, steps.front().id, kRowsInPage - kStepsBeforeTarget, 0).front();
        earlier.id != steps.front().id)
      html += "<p>" + step_link(scope_, earlier.id, "Earlier steps") + "</p>";
    for (const Step& each : steps) html += html_of(each, each.id == target) + '\n';
    if (const Step later = store_.around(scope_, steps.back().id, 0, 1).back();
        later.id != steps.back().id)
      html += "<p>" + step_link(scope_, later.id, "Later steps") + "</p>";
    return page("Session " + episode, html);
  }

  static std::string result(const std::string& scope, const auto& hit, const std::string& text) {
    return std::format("<article>{} <small>{} {} {}</small><pre>\n{}</pre></article>",
                       step_link(scope, hit.step, hit.episode), escaped(hit.role),
                       escaped(hit.tool), when(hit.time), text);
  }

  std::string lines() const {
    std::string html;
    std::size_t count = 0;
    for (const std::string& scope : scope_.empty() ? store_.scopes() : std::vector{scope_}) {
      std::string own;
      grep(store_, get("q"), {.scope = scope, .newest_first = true}, [&](const GrepMatch& match) {
        const std::string_view text = match.text;
        const std::size_t begin = match.match_begin - match.begin;
        const std::size_t end = std::min(text.size(), match.match_end - match.begin);
        if (++count > kRowsInPage) return false;
        own += result(
            scope, match,
            std::format("{}<mark>{}</mark>{}", escaped(text.substr(0, begin)),
                        escaped(text.substr(begin, end - begin)), escaped(text.substr(end))));
        return true;
      });
      if (!own.empty()) html += std::format("<h2>{}</h2>{}", escaped(scope), own);
    }
    return count == 0            ? "<p>Nothing was found.</p>"
           : count > kRowsInPage ? html + "<p>More matches are left out.</p>"
                                 : html;
  }

  Query query() const { return {.text = get("q"), .options = {.scope = scope_, .peek = true}}; }

  std::string hits() const {
    std::string html;
    for (const auto& [scope, recall] :
         scope_.empty() ? recall_in_all_scopes(bank_, query())
                        : std::vector{std::pair(scope_, answer(bank_, query()))}) {
      if (recall.hits.empty()) continue;
      html +=
          std::format("<h2>{}</h2><p>Confidence {:.2f}. {}</p>", escaped(scope), recall.confidence,
                      link(address("why", {{"scope", scope}, {"q", get("q")}}), "Why these?"));
      for (const Hit& hit : recall.hits) html += result(scope, hit, escaped(hit.text));
    }
    return html.empty() ? "<p>Nothing was found.</p>" : html;
  }

  Reply why() const {
    Query asked = query();
    asked.options.keep_pages = true;
    const Recall recall = answer(bank_, asked);
    return {explain(asked, recall, bank_.mark_images(scope_, recall.hits))};
  }

  // Any other type, such as SVG or HTML, could run a script.
  Reply image() const {
    Step owner = step();
    if (number("image") >= owner.images.size())
      throw Error(ErrorCode::kNotFound, "there is no such image");
    auto& [type, bytes] = owner.images[number("image")];
    const bool is_safe =
        type == "image/png" || type == "image/jpeg" || type == "image/webp" || type == "image/gif";
    return {std::move(bytes), 200, is_safe ? type : "application/octet-stream"};
  }

  const MemoryBank& bank_;
  const Store& store_;
  const Parameters& parameters_;
  std::string scope_ = get("scope");
};

}  // namespace

Reply page_at(const MemoryBank& bank, std::string_view name, const Parameters& parameters) {
  const Pages pages(bank, parameters);
  try {
    return pages.at(name);
  } catch (const Error& error) {
    const bool is_bad =
        error.code() == ErrorCode::kInvalidArgument || error.code() == ErrorCode::kLimitExceeded;
    return pages.page("That did not work", "<p>" + escaped(error.what()) + "</p>",
                      error.code() == ErrorCode::kNotFound ? 404
                      : is_bad                             ? 400
                                                           : 500);
  }
}

}  // namespace ocrmem::viewer
