#include "front/cli/recall_flags.h"

#include <absl/functional/overload.h>
#include <absl/strings/str_replace.h>

#include <format>
#include <limits>

#include "ocrmem/error.h"

namespace ocrmem::cli {
namespace {

CLI::Range at_least(int least) { return {least, std::numeric_limits<int>::max(), "N"}; }

void add_endpoint_flags(CLI::App& command, EndpointOptions& options) {
  command.add_option("--vlm-url", options.url,
                     "An OpenAI-compatible server, up to and including /v1");
  command.add_option("--vlm-model", options.model, "The model's name there");
  command.add_option("--vlm-key-variable", options.key_variable,
                     "The variable that holds the key; by default OPENAI_API_KEY, for OpenAI only");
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

template <typename Number>
void show_default(CLI::Option* flag, const std::optional<Number>& value,
                  std::string_view if_unset) {
  flag->default_str(value ? std::format("{}", *value) : std::string(if_unset));
}

void add_recall_flag(CLI::App& command, const RecallOption& option) {
  const std::string name = "--" + absl::StrReplaceAll(option.name, {{"_", "-"}});
  const std::string help(option.help);
  const auto add = [&](auto* to) { return command.add_option(name, *to, help); };
  const CLI::Range count = at_least(option.least);
  const CLI::Range probability(0.0, 1.0);
  std::visit(
      absl::Overload{
          [&](std::string* to) { add(to)->capture_default_str(); },
          [&](std::optional<std::string>* to) { add_optional_flag(command, name, *to, help); },
          [&](std::vector<std::string>* to) { add_list_flag(command, name, *to, help); },
          [&](Allowed* to) { add_list_flag(command, name, *to, help); },
          [&](std::optional<Time>* to) { add_time_flag(command, name, *to, help); },
          [&](int* to) { add(to)->check(count)->capture_default_str(); },
          [&](std::optional<int>* to) {
            show_default(add(to)->check(count), *to, option.if_unset);
          },
          [&](float* to) { add(to)->check(probability)->capture_default_str(); },
          [&](std::optional<float>* to) {
            show_default(add(to)->check(probability), *to, option.if_unset);
          },
          [&](std::optional<Window>* to) {
            const auto set = [to](int steps) { *to = Window{.last_steps = steps}; };
            command.add_option_function<int>(name, set, help)->check(count);
          },
          [&](const OptionChoice& choice) {
            command.add_option_function<std::string>(name, choice.choose, help)
                ->check(CLI::IsMember(choice.words));
          },
          [&](const OptionSwitch& set) {
            command.add_flag_function(name, [set](std::int64_t times) { set(times > 0); }, help);
          }},
      option.target);
}

}  // namespace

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
  command
      .add_option("--encoder", name,
                  description + ": minilm or multilingual, once pulled, or a folder")
      ->type_name("NAME");
}

void RecallFlags::describe_asking(CLI::App& command) {
  add_option_flags(command, query_, OptionGroup::kAsker, "Who asks");
  command.get_option("--other-episodes")->needs("--window");
  add_option_flags(command, query_, OptionGroup::kFilter, "Filters");
}

void RecallFlags::describe(CLI::App& command) {
  add_option_flags(command, query_, OptionGroup::kSelection, "Selection");
  command
      .add_option("--tokenizer", tokenizer_,
                  "A tokenizer.json to count with; by default an estimate")
      ->type_name("FILE");
  add_option_flags(command, query_, OptionGroup::kReading, "Locator");
  describe_locator(command);
  command.option_defaults()->group("For --locator deepseek");
  command
      .add_option("--adapter", deepseek_.adapter, "What train wrote, or none for the untuned model")
      ->type_name("FOLDER");
  add_dtype_flag(command, deepseek_.dtype);
  command.option_defaults()->group("For --locator vlm");
  add_endpoint_flags(command, endpoint_);
}

void add_option_flags(CLI::App& command, Query& query, OptionGroup group,
                      const std::string& title) {
  command.option_defaults()->group(title);
  for (const RecallOption& option : recall_options(query)) {
    if (option.group == group) add_recall_flag(command, option);
  }
}

void RecallFlags::describe_locator(CLI::App& command) {
  command
      .add_option("--locator", query_.locator,
                  "compact, deepseek and vlm read the pages' pixels; bm25 and dense are text "
                  "baselines; none leaves the ranker alone")
      ->check(CLI::IsMember({"compact", "deepseek", "vlm", "bm25", "dense", "none"}))
      ->capture_default_str();
  add_model_flags(command, deepseek_.model, "Other compact weights, or DeepSeek-OCR's folder");
  command.add_option("--ranker", ranker_, "Weights that train fitted to your logs")
      ->type_name("FILE");
  command
      .add_option(
          "--scorer", scorer_,
          "ranker cuts boxes into parts; boxes keeps them whole, with the locator's own scores")
      ->check(CLI::IsMember({"ranker", "boxes"}))
      ->capture_default_str();
  add_encoder_flag(command, encoder_, "Adds meaning to the shortlist and the score");
  command.add_option("--resolution", resolution_, "Whether old pages fade, or all are high or low")
      ->check(CLI::IsMember({"adaptive", "high", "low"}))
      ->capture_default_str();
  add_list_flag(command, "--font", fonts_, "A fallback font, tried before the system's")
      ->type_name("PATH");
}

BankOptions RecallFlags::bank_options() const {
  return bank_options_from_json(options_for(query_.locator).dump());
}

BankOptions RecallFlags::bank_options(const std::string& locator) const {
  Json options = options_for(locator);
  for (const std::string_view key : options_unused_by(locator, !encoder_.empty()))
    options.erase(key);
  return bank_options_from_json(options.dump());
}

Json RecallFlags::options_for(const std::string& locator) const {
  const ModelOptions& model = deepseek_.model;
  if (!ranker_.empty() && !query_.options.shortlist && locator != "none")
    throw Error(ErrorCode::kInvalidArgument,
                "--ranker is not used with --preset paper or --shortlist none");
  return {{"locator", locator},
          {"model", model.model},
          {"device", model.device},
          {"backend", model.backend},
          {"adapter", deepseek_.adapter},
          {"dtype", deepseek_.dtype},
          {"encoder", encoder_},
          {"tokenizer", tokenizer_},
          {"ranker", ranker_},
          {"scorer", scorer_},
          {"resolution", resolution_},
          {"fonts", fonts_},
          {"vlm_url", endpoint_.url},
          {"vlm_model", endpoint_.model},
          {"vlm_key_variable", endpoint_.key_variable},
          {"vlm_concurrency", endpoint_.concurrency},
          {"vlm_retries", endpoint_.retries},
          {"vlm_timeout_ms", endpoint_.timeout.count()}};
}

}  // namespace ocrmem::cli
