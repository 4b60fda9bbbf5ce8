#pragma once

#include "cli/verbs.h"
#include "ocrmem/json.h"

namespace ocrmem::cli {

void add_filter_flags(CLI::App& command, Filter& filter);
void add_model_flags(CLI::App& command, ModelOptions& options,
                     const std::string& model_description);
void add_dtype_flag(CLI::App& command, std::string& dtype);

void add_encoder_flag(CLI::App& command, std::string& name, const std::string& description);

// How to locate and select, for every verb that recalls.
class RecallFlags {
 public:
  RecallFlags(const SelectionOptions& defaults, float min_confidence)
      : selection_(defaults), min_confidence_(min_confidence) {}
  RecallFlags() = default;

  void describe(CLI::App& command);

  // The query, with what the flags say.
  Query complete(Query query = {}) const;
  BankOptions bank_options() const { return bank_options(locator_); }
  BankOptions bank_options(const std::string& locator) const;

 private:
  void describe_selection(CLI::App& command);
  void describe_locator(CLI::App& command);

  SelectionOptions selection_;
  float min_confidence_ = 0;
  std::string ranker_;
  std::string tokenizer_;
  std::string encoder_;
  std::string locator_ = has_compact_locator() ? "compact" : "bm25";
  DeepSeekOptions deepseek_;
  EndpointOptions endpoint_;
  std::string shortlist_;
  int max_pages_ = RecallOptions().max_pages;
  std::string resolution_ = "adaptive";
  std::string preset_;
  std::vector<std::string> fonts_;
};

}  // namespace ocrmem::cli
