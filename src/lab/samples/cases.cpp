#include "lab/samples/cases.h"

#include <algorithm>
#include <format>

#include "base/fields.h"
#include "base/record_reader.h"
#include "base/utf8.h"
#include "lab/samples/turns.h"
#include "logs/native.h"
#include "ocrmem/experimental/training.h"

namespace ocrmem {
namespace {

Case read_own_format(const Json& record) {
  Case read;
  std::set<std::string> ids;
  for (const Json& step : field::list(record, "steps")) {
    ids.insert(read.steps.emplace_back(read_native_step(step, {})).id);
  }
  for (const Json& query : field::list(record, "queries")) {
    const auto evidence = field::required(field::names(query, "evidence"), "evidence");
    for (const std::string& id : evidence) {
      if (!ids.contains(id)) {
        throw Error(ErrorCode::kInvalidArgument,
                    std::format("the evidence {} is no step of its case", quote(id)));
      }
    }
    read.queries.push_back(
        {.id = field::name(query, "id").value_or(""),
         .text = field::required(field::text(query, "text"), "text"),
         .evidence = {evidence.begin(), evidence.end()},
         .answer = field::name(query, "answer").value_or(""),
         .kind = field::name(query, "kind").value_or(""),
         .filter = {.episode = field::name(query, "episode"),
                    .before = field::name(query, "before")},
         .answers = field::names(query, "answers").value_or(std::vector<std::string>()),
         .related = field::flag(query, "related").value_or(false)});
    std::erase(read.queries.back().answers, "");
  }
  return read;
}

Case read_hotpotqa(const Json& record) {
  using Fact = std::pair<std::string, std::size_t>;
  using Paragraph = std::pair<std::string, std::vector<std::string>>;
  std::set<Fact> facts;
  std::vector<Paragraph> paragraphs;
  try {
    field::list(record, "supporting_facts").get_to(facts);
    field::list(record, "context").get_to(paragraphs);
  } catch (const Json::exception&) {
    throw Error(
        ErrorCode::kInvalidArgument,
        R"("context" must hold [title, sentences] pairs, and "supporting_facts" [title, index] pairs)");
  }
  Case read;
  LabelledQuery& query = read.queries.emplace_back();
  query.id = field::name(record, "_id").value_or("");
  query.text = field::required(field::text(record, "question"), "question");
  query.answer = field::name(record, "answer").value_or("");
  query.kind = field::name(record, "type").value_or("");
  // A few published facts point past their paragraph, and so mark nothing.
  for (const auto& [title, sentences] : paragraphs) {
    for (std::size_t i = 0; i < sentences.size(); ++i) {
      const std::string id = std::format("s{}", read.steps.size());
      read.steps.push_back({.id = id, .episode = title, .role = "document", .text = sentences[i]});
      if (facts.contains({title, i})) query.evidence.insert(id);
    }
  }
  return read;
}

}  // namespace

Evidence::Evidence(const Case& labelled, const LabelledQuery& query) : query_(query) {
  if (query.answer.empty()) return;
  for (const Step& step : labelled.steps) {
    if (query.evidence.contains(step.id) && step.text.find(query.answer) != std::string::npos)
      steps_with_answer_.insert(step.id);
  }
}

std::span<const std::string> Evidence::answers_in(const std::string& step) const {
  if (steps_with_answer_.contains(step)) return {&query_.answer, 1};
  return query_.answers;
}

bool Evidence::holds(const Hit& hit) const {
  const std::span<const std::string> answers = answers_in(hit.step);
  if (answers.empty()) return query_.evidence.contains(hit.step);
  return std::ranges::any_of(answers, [&](const std::string& answer) {
    return hit.text.find(answer) != std::string::npos;
  });
}

Case case_of_run(std::vector<Step> episode) {
  Case run{std::move(episode), {}};
  for (const Turn& turn : find_turns(run.steps, Window().last_steps)) {
    // A call that needs many values would make half of the run its evidence.
    if (turn.calls.empty() || turn.calls[0].needed.size() > 3) continue;
    const Step& first = run.steps[turn.begin];
    run.queries.push_back({.id = first.episode,
                           .filter = {.before = first.id},
                           .answers = {turn.calls[0].needed.begin(), turn.calls[0].needed.end()},
                           .asker = first.episode});
  }
  return run;
}

bool experimental::holds_cases(const std::filesystem::path& path) {
  if (std::filesystem::is_directory(path)) return false;
  std::ifstream file = open_file(path);
  LineReader lines(file, path.string());
  struct FirstRecord {
    bool is_case;
  };
  try {
    RecordReader(lines).for_each_item([](const Json& record) {
      throw FirstRecord{record.contains("queries") || record.contains("supporting_facts")};
    });
  } catch (const FirstRecord& first) {
    return first.is_case;
  } catch (const Error&) {
    return false;  // It may be a log of plain text.
  }
  return false;
}

void read_cases(const std::filesystem::path& path, const std::function<void(Case&)>& use) {
  std::ifstream file = open_file(path);
  LineReader lines(file, path.string());
  RecordReader(lines).for_each_item([&](const Json& record) {
    field::require_object(record);
    Case read = record.contains("context") ? read_hotpotqa(record) : read_own_format(record);
    use(read);
  });
}

}  // namespace ocrmem
