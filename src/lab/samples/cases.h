#pragma once

#include <filesystem>
#include <functional>
#include <set>
#include <span>
#include <string>
#include <vector>

#include "ocrmem/filter.h"
#include "ocrmem/selection.h"

namespace ocrmem {

struct LabelledQuery {
  std::string id;
  std::string text;
  std::set<std::string> evidence;  // Step ids. Empty for a query that has no answer.
  std::string answer;
  std::string kind;
  Filter filter;
  std::vector<std::string> answers{};  // Any text that holds one of these is evidence.
  std::string asker{};   // For a turn of a loop: its text is made from the window before `filter`.
  bool related = false;  // The history bears on it, though no step is known to answer it.
};

// A history, and questions about it.
struct Case {
  std::vector<Step> steps;
  std::vector<LabelledQuery> queries;
};

// Which text is a query's evidence.
class Evidence {
 public:
  // Both must outlive it.
  Evidence(const Case& labelled, const LabelledQuery& query);

  // If there are any, only text that holds one of them counts.
  std::span<const std::string> answers_in(const std::string& step) const;
  bool holds(const Hit& hit) const;

 private:
  const LabelledQuery& query_;
  std::set<std::string> steps_with_answer_;
};

// A run as a case, with a query for each turn whose calls need an older value.
Case case_of_run(std::vector<Step> episode);

// Reads the case format or HotpotQA's published JSON. An Error, also one from `use`, names the file
// and the line.
void read_cases(const std::filesystem::path& path, const std::function<void(Case&)>& use);

}  // namespace ocrmem
