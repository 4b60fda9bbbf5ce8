#include "lab/evaluation/baselines.h"

#include <absl/strings/ascii.h>
#include <absl/strings/str_cat.h>
#include <absl/strings/str_split.h>
#include <sqlite3.h>

#include <algorithm>
#include <ranges>
#include <set>

#include "base/identifiers.h"
#include "base/pattern.h"
#include "base/utf8.h"
#include "recall/pack/block.h"
#include "recall/spans/brief_call.h"
#include "store/sqlite/connection.h"
#include "store/terms.h"

namespace ocrmem {
namespace {

// A long line is cut at 200 characters, after a field or a word if it can be.
std::vector<std::string_view> short_lines(std::string_view text) {
  static const Pattern kLine(R"(.{0,200}(?:\n|\z)|.{1,200}(?:, |\\n)|.{1,200} |.{200})");
  std::vector<std::string_view> lines;
  kLine.for_each_match(text, [&](std::string_view line) { lines.push_back(line); });
  return lines;
}

Hit heading_for(std::span<const Step* const> steps, std::size_t index) {
  const Step& step = *steps[index];
  Hit hit{.step = step.id,
          .episode = step.episode,
          .role = step.role,
          .time = step.time,
          .sequence = static_cast<std::int64_t>(index),
          .tool = step.tool};
  if (step.role != "tool" || step.call_id.empty()) return hit;
  const auto earlier = steps.first(index) | std::views::reverse;
  if (const auto call = std::ranges::find(earlier, step.call_id, &Step::call_id);
      call != earlier.end()) {
    hit.tool = (*call)->tool;
    hit.call = brief_call(one_line((*call)->text, 200));
  }
  return hit;
}

Hit part_of(const Step& step, std::string_view part, Hit heading) {
  heading.begin = part.data() - step.text.data();
  heading.end = heading.begin + part.size();
  heading.text = part;
  return heading;
}

bool add_if_it_fits(Hit hit, std::vector<Hit>& hits, int budget_tokens,
                    const TokenCounter& count_tokens) {
  hits.push_back(std::move(hit));
  const bool fits = count_tokens(baseline_block(hits)) <= budget_tokens;
  if (!fits) hits.pop_back();
  return fits;
}

// FTS5 splits each quoted word as it split the text.
std::string any_word_of(std::string_view query) {
  static const Pattern kWord(R"([\p{L}\p{N}_]+)");
  std::string expression = R"("")";
  const std::set<std::string, std::less<>> common = absl::StrSplit(stop_words(), ' ');
  kWord.for_each_match(query, [&](std::string_view word) {
    if (!common.contains(absl::AsciiStrToLower(word)))
      absl::StrAppend(&expression, " OR \"", word, "\"");
  });
  return expression;
}

}  // namespace

std::string baseline_block(std::span<const Hit> hits) {
  std::vector<const Hit*> addresses;
  for (const Hit& hit : hits) addresses.push_back(&hit);
  return hits.empty() ? "" : compose_block(std::move(addresses), {.name_episodes = false});
}

std::vector<Hit> bm25_hits(std::string_view query, std::span<const Step* const> steps,
                           int budget_tokens, const TokenCounter& count_tokens) {
  static const Pattern kChunk(R"((?s).{1,499}(?:\s|\z)|.{1,500})");
  sql::Connection index("the baseline's index", ":memory:", SQLITE_OPEN_READWRITE);
  index.script("CREATE VIRTUAL TABLE chunk USING fts5(text, tokenize = 'porter unicode61'); BEGIN");
  std::vector<Hit> chunks;
  for (std::size_t i = 0; i < steps.size(); ++i) {
    const Hit heading = heading_for(steps, i);
    kChunk.for_each_match(steps[i]->text, [&](std::string_view chunk) {
      index.run("INSERT INTO chunk(rowid, text) VALUES(?, ?)", std::ssize(chunks),
                absl::StrCat(heading.tool, " ", heading.call, " ", chunk));
      chunks.push_back(part_of(*steps[i], chunk, heading));
    });
  }
  std::vector<Hit> hits;
  const std::string expression = any_word_of(query);
  for (sql::Rows best = index.query(
           "SELECT rowid FROM chunk WHERE chunk MATCH ? ORDER BY rank LIMIT 200", expression);
       best.next();) {
    add_if_it_fits(std::move(chunks.at(best.number(0))), hits, budget_tokens, count_tokens);
  }
  return hits;
}

std::vector<Hit> baseline_hits(Baseline baseline, std::span<const Step* const> older,
                               std::span<const Step* const> prompt, int budget_tokens,
                               const TokenCounter& count_tokens) {
  std::set<std::string, std::less<>> shown;
  const auto show = [&](std::string_view text) {
    for (const Identifier& found : find_identifiers(text)) shown.emplace(found.text);
  };
  const auto is_new = [&](const Identifier& found) {
    return !found.nested && !shown.contains(found.text);
  };
  for (const Step* step : prompt) show(step->text);

  std::vector<Hit> hits;
  for (std::size_t index = older.size(); index-- > 0;) {
    const std::string_view text = older[index]->text;
    const Hit heading = heading_for(older, index);
    for (const std::string_view line : short_lines(text) | std::views::reverse) {
      if (baseline == Baseline::kNewestLines &&
          std::ranges::none_of(find_identifiers(line), is_new))
        continue;
      if (!add_if_it_fits(part_of(*older[index], line, heading), hits, budget_tokens, count_tokens))
        return hits;
      show(line);
      show(heading.call);
    }
  }
  return hits;
}

}  // namespace ocrmem
