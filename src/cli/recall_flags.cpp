#include "cli/recall_flags.h"

#include <limits>

#include "ocrmem/error.h"

namespace ocrmem::cli {
namespace {

CLI::Range at_least(int least) { return {least, std::numeric_limits<int>::max(), "N"}; }

void add_endpoint_flags(CLI::App& command, EndpointOptions& options) {
  command.add_option("--vlm-url", options.url,
                     "An OpenAI-compatible server, up to and including /v1");
  command.add_option("--vlm-model", options.model, "The model's name there");
  command
      .add_option("--vlm-key-variable", options.key_variable,
                  "The environment variable that holds the key")
      ->capture_default_str();
  command.add_option("--vlm-concurrency", options.concurrency, "Requests at once")
      ->check(at_least(1))
      ->capture_default_str();
  command.add_option("--vlm-retries", options.retries, "After 429, 5xx or a time-out")
      ->check(at_least(0))
      ->capture_default_str();
  command
      .add_option_function<int>(
          "--vlm-timeout",
          [&options](int seconds) { options.timeout = std::chrono::seconds(seconds); },
          "Seconds for each request [120]")
      ->check(at_least(1));
}

}  // namespace

void add_filter_flags(CLI::App& command, Filter& filter) {
  command.option_defaults()->group("Filters");
  add_optional_flag(command, "--episode", filter.episode, "Only this episode");
  add_optional_flag(command, "--before", filter.before,
                    "Only steps stored before the one with this id");
  add_time_flag(command, "--since", filter.since, "Only steps at or after this time");
  add_time_flag(command, "--until", filter.until, "Only steps at or before this time");
  add_list_flag(command, "--role", filter.roles, "Only this role");
  add_list_flag(command, "--tool", filter.tools, "Only this tool");
  add_optional_flag(command, "--outcome", filter.outcome, "Only episodes that ended so");
  add_list_flag(command, "--exclude-role", filter.exclude_roles, "Not this role");
  add_list_flag(command, "--exclude", filter.exclude_ids, "Not the step with this id");
  add_list_flag(command, "--exclude-episode", filter.exclude_episodes, "Not this episode");
}

void add_model_flags(CLI::App& command, ModelOptions& options,
                     const std::string& model_description) {
  command.add_option("--model", options.model, model_description)->type_name("PATH");
  command.add_option("--device", options.device, "cpu, cuda or cuda:N")->capture_default_str();
  command
      .add_option("--backend", options.backend,
                  "The libtorch backend library, if not the installed one")
      ->type_name("PATH");
}

void add_dtype_flag(CLI::App& command, std::string& dtype) {
  command.add_option("--dtype", dtype, "Of DeepSeek-OCR's weights")
      ->check(CLI::IsMember({"bf16", "fp32"}))
      ->capture_default_str();
}

void add_encoder_flag(CLI::App& command, std::string& name, const std::string& description) {
  command.add_option("--encoder", name, description + ": minilm, once pulled, or a folder")
      ->type_name("NAME");
}

void RecallFlags::describe(CLI::App& command) {
  command.option_defaults()->group("Selection");
  describe_selection(command);
  command.option_defaults()->group("Locator");
  describe_locator(command);
  command.option_defaults()->group("For --locator deepseek");
  command
      .add_option("--adapter", deepseek_.adapter, "What train wrote, or none for the untuned model")
      ->type_name("FOLDER");
  add_dtype_flag(command, deepseek_.dtype);
  command.option_defaults()->group("For --locator vlm");
  add_endpoint_flags(command, endpoint_);
}

void RecallFlags::describe_selection(CLI::App& command) {
  command
      .add_option("--budget", selection_.budget_tokens,
                  "Tokens for the whole block, which the best hits fill")
      ->check(at_least(0))
      ->default_str(selection_.budget_tokens ? std::to_string(*selection_.budget_tokens)
                                             : "720, or 4096 with --top-k or --threshold");
  command
      .add_option("--top-k", selection_.top_k,
                  "Instead of filling it, keep this many hits whatever their score")
      ->check(at_least(0))
      ->default_str(selection_.top_k ? std::to_string(*selection_.top_k) : "5 with --threshold");
  command.add_option("--threshold", selection_.threshold, "And every hit that scores this much")
      ->check(CLI::Range(0.0, 1.0))
      ->default_str("0.4");
  command.add_option("--limit", selection_.limit, "But no more than this many")
      ->check(at_least(0))
      ->capture_default_str();
  command
      .add_option("--min-confidence", min_confidence_, "Return nothing if the confidence is lower")
      ->check(CLI::Range(0.0, 1.0))
      ->capture_default_str();
  command
      .add_option("--tokenizer", tokenizer_,
                  "A tokenizer.json to count with; by default an estimate")
      ->type_name("FILE");
}

void RecallFlags::describe_locator(CLI::App& command) {
  command
      .add_option("--locator", locator_,
                  "compact, deepseek and vlm read the pages' pixels; bm25 and dense are text "
                  "baselines; none leaves the ranker alone")
      ->check(CLI::IsMember({"compact", "deepseek", "vlm", "bm25", "dense", "none"}))
      ->capture_default_str();
  add_model_flags(command, deepseek_.model, "Other compact weights, or DeepSeek-OCR's folder");
  command.add_option("--ranker", ranker_, "Weights that train fitted to your logs")
      ->type_name("FILE");
  add_encoder_flag(command, encoder_, "Adds meaning to the shortlist and the score");
  command
      .add_option("--shortlist", shortlist_,
                  "With none, the locator reads every page and is judged alone")
      ->check(CLI::IsMember({"index", "none"}));
  command.add_option("--max-pages", max_pages_, "The size of the shortlist")
      ->check(at_least(1))
      ->capture_default_str();
  command.add_option("--resolution", resolution_, "Whether old pages fade, or all are high or low")
      ->check(CLI::IsMember({"adaptive", "high", "low"}))
      ->capture_default_str();
  command.add_option("--preset", preset_, "paper: no shortlist, and the top K of each page")
      ->check(CLI::IsMember({"paper"}));
  add_list_flag(command, "--font", fonts_, "A fallback font, tried before the system's")
      ->type_name("PATH");
}

Query RecallFlags::complete(Query query) const {
  query.locator = locator_;
  RecallOptions& options = query.options;
  options.budget_tokens = selection_.budget_tokens;
  options.top_k = selection_.top_k;
  options.threshold = selection_.threshold;
  options.limit = selection_.limit;
  options.min_confidence = min_confidence_;
  options.top_k_per_page = preset_ == "paper";
  options.shortlist = shortlist_.empty() ? preset_ != "paper" : shortlist_ == "index";
  options.max_pages = max_pages_;
  return query;
}

BankOptions RecallFlags::bank_options(const std::string& locator) const {
  const ModelOptions& model = deepseek_.model;
  const Json options = {{"locator", locator},
                        {"model", model.model},
                        {"device", model.device},
                        {"backend", model.backend},
                        {"adapter", deepseek_.adapter},
                        {"dtype", deepseek_.dtype},
                        {"encoder", encoder_},
                        {"tokenizer", tokenizer_},
                        {"ranker", ranker_},
                        {"resolution", resolution_},
                        {"fonts", fonts_},
                        {"vlm_url", endpoint_.url},
                        {"vlm_model", endpoint_.model},
                        {"vlm_key_variable", endpoint_.key_variable},
                        {"vlm_concurrency", endpoint_.concurrency},
                        {"vlm_retries", endpoint_.retries},
                        {"vlm_timeout_ms", endpoint_.timeout.count()}};
  return bank_options_from_json(options.dump());
}

}  // namespace ocrmem::cli
