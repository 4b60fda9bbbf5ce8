#pragma once

#include "front/cli/verbs.h"
#include "wire/option_table.h"

namespace ocrmem::cli {

void add_model_flags(CLI::App& command, ModelOptions& options,
                     const std::string& model_description);
void add_dtype_flag(CLI::App& command, std::string& dtype);

void add_encoder_flag(CLI::App& command, std::string& name, const std::string& description);

// One flag for each of a group of options, whose values go to `query`.
void add_option_flags(CLI::App& command, Query& query, OptionGroup group, const std::string& title);

// The flags of every verb that recalls.
class RecallFlags {
 public:
  explicit RecallFlags(const RecallOptions& defaults = {})
      : query_{.options = defaults, .locator = "compact"} {}

  // Who asks and which steps may be read, for a verb whose user decides that.
  void describe_asking(CLI::App& command);
  // How to locate and select.
  void describe(CLI::App& command);

  Query& query() { return query_; }
  const Query& query() const { return query_; }
  BankOptions bank_options() const;
  // For a query that names its own locator. Flags for other locators may serve other queries.
  BankOptions bank_options(const std::string& locator) const;

 private:
  Json options_for(const std::string& locator) const;
  void describe_locator(CLI::App& command);

  Query query_;
  std::string ranker_;
  std::string tokenizer_;
  std::string encoder_;
  DeepSeekOptions deepseek_;
  EndpointOptions endpoint_;
  std::string scorer_ = "ranker";
  std::string resolution_ = "adaptive";
  std::vector<std::string> fonts_;
};

}  // namespace ocrmem::cli
