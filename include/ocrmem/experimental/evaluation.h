#pragma once

#include <filesystem>
#include <functional>
#include <map>
#include <string>
#include <vector>

#include "ocrmem/memory_bank.h"

namespace ocrmem::experimental {

struct EvalOptions {
  BankOptions bank{};
  RecallOptions
      recall{};  // Its selection and shortlist. The scope and the filter are each query's.
  std::size_t max_cases = SIZE_MAX;  // Of each file.
  std::vector<int> haystack_tokens = {4000, 8000, 16000, 32000};
  int needles = 50;  // At each size.
  int window_steps = 5;
  EndpointOptions answerer{};            // The model that ask_model asks,
  std::vector<std::string> kinds{};      // if any are given, the kinds of question,
  std::size_t max_questions = SIZE_MAX;  // and how many of each case.
  std::function<void(std::string_view)> on_progress{};
};

struct Figure {
  std::string name{};
  double mean = 0;
  double margin = 0;  // Half the 95% interval, taking the queries as independent. NaN for one.
};

// The figures of all queries, or of one kind.
struct EvalGroup {
  std::string name{};
  std::size_t queries = 0;
  std::vector<Figure> figures{};
};

// Each works in a temporary bank. docs/evaluation.md defines the figures.

// On labelled cases, or HotpotQA's published JSON.
OCRMEM_API std::vector<EvalGroup> evaluate(const std::filesystem::path& cases,
                                           const EvalOptions& options = {});

// Has a served model answer the questions of labelled cases, from each of four contexts of one
// size.
OCRMEM_API std::vector<EvalGroup> ask_model(const std::filesystem::path& cases,
                                            const EvalOptions& options);

// Plants facts in a history, which is any log or a file of cases, and asks for them and for others.
OCRMEM_API std::vector<EvalGroup> find_needles(const std::filesystem::path& history,
                                               const EvalOptions& options = {});

// Recalls before each call of a log, as a loop would, and looks for the call's arguments.
OCRMEM_API std::vector<EvalGroup> replay(const std::filesystem::path& log,
                                         const EvalOptions& options = {});

}  // namespace ocrmem::experimental
