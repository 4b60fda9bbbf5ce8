#include <array>
#include <format>

#include "base/fields.h"
#include "base/utf8.h"
#include "locator/none.h"
#include "wire/option_table.h"

namespace ocrmem {
namespace {

constexpr auto kKeys = std::to_array<std::string_view>(
    {"locator",         "model",       "device",         "backend",
     "adapter",         "dtype",       "encoder",        "tokenizer",
     "resolution",      "fonts",       "create",         "mask_secrets",
     "busy_timeout_ms", "vlm_url",     "vlm_model",      "vlm_key_variable",
     "vlm_concurrency", "vlm_retries", "vlm_timeout_ms", "ranker",
     "read_only",       "scorer"});

std::string text_or(const Json& record, std::string_view key, const std::string& otherwise = "") {
  const std::string given = field::text(record, key).value_or("");
  return given.empty() ? otherwise : given;
}

std::chrono::milliseconds time_or(const Json& record, std::string_view key,
                                  std::chrono::milliseconds otherwise) {
  const auto given = field::integer(record, key);
  return given ? std::chrono::milliseconds(*given) : otherwise;
}

EndpointOptions read_endpoint(const Json& record) {
  const EndpointOptions usual;
  return {.url = text_or(record, "vlm_url"),
          .model = text_or(record, "vlm_model"),
          .key_variable = text_or(record, "vlm_key_variable", usual.key_variable),
          .concurrency = field::integer(record, "vlm_concurrency").value_or(usual.concurrency),
          .timeout = time_or(record, "vlm_timeout_ms", usual.timeout),
          .retries = field::integer(record, "vlm_retries").value_or(usual.retries)};
}

void read_models(const Json& record, BankOptions& options) {
  const std::string locator = text_or(record, "locator", "compact");
  const ModelOptions model{text_or(record, "model"), text_or(record, "device", "cpu"),
                           text_or(record, "backend")};
  // Front ends pass their defaults, which ask for nothing.
  const EndpointOptions endpoint;
  const Json defaults = {{"device", ModelOptions().device},
                         {"dtype", DeepSeekOptions().dtype},
                         {"vlm_concurrency", endpoint.concurrency},
                         {"vlm_retries", endpoint.retries},
                         {"vlm_timeout_ms", endpoint.timeout.count()}};
  for (const std::string_view key :
       options_unused_by(locator, !text_or(record, "encoder").empty())) {
    if (const Json& given = member(record, key);
        !given.is_null() && given != Json("") && given != member(defaults, key)) {
      throw Error(ErrorCode::kInvalidArgument,
                  std::format("the locator {} does not use {}", quote(locator), quote(key)));
    }
  }
  if (locator == "compact") {
    options.locator = make_compact_locator(model);
  } else if (locator == "deepseek") {
    const std::string adapter = text_or(record, "adapter");
    options.locator =
        make_deepseek_locator({model, adapter == "none" ? "" : adapter, adapter == "none",
                               text_or(record, "dtype", DeepSeekOptions().dtype)});
  } else if (locator == "vlm") {
    options.locator = make_vlm_locator(read_endpoint(record));
  } else if (locator == "bm25" || locator == "dense") {
    options.text_locator = locator == "bm25" ? make_bm25_locator() : make_dense_locator();
  } else if (locator == "none") {
    options.text_locator = make_no_locator();
  } else {
    throw Error(ErrorCode::kInvalidArgument, "there is no locator named " + quote(locator));
  }
  if (const std::string encoder = text_or(record, "encoder", locator == "dense" ? "minilm" : "");
      !encoder.empty()) {
    options.encoder = make_sentence_encoder({encoder, model.device, model.backend});
  }
}

ResolutionMode read_resolution(const Json& record) {
  const std::string mode = text_or(record, "resolution", "adaptive");
  if (mode == "high" || mode == "low")
    return mode == "high" ? ResolutionMode::kHigh : ResolutionMode::kLow;
  if (mode != "adaptive")
    throw Error(ErrorCode::kInvalidArgument,
                "the resolution is adaptive, high or low, not " + quote(mode));
  return ResolutionMode::kAdaptive;
}

}  // namespace

std::vector<std::string_view> options_unused_by(std::string_view locator, bool has_encoder) {
  std::vector<std::string_view> keys;
  if (locator != "compact" && locator != "deepseek") {
    keys.emplace_back("model");
    if (!has_encoder && locator != "dense") keys.insert(keys.end(), {"device", "backend"});
  }
  if (locator != "deepseek") keys.insert(keys.end(), {"adapter", "dtype"});
  if (locator != "vlm")
    std::ranges::copy_if(kKeys, std::back_inserter(keys),
                         [](auto key) { return key.starts_with("vlm_"); });
  return keys;
}

BankOptions bank_options_from_json(std::string_view json) {
  const Json record = parse_json(json);
  field::require_object(record);
  if (const std::vector<std::string> unknown = field::unknown_keys(record, kKeys); !unknown.empty())
    throw Error(ErrorCode::kInvalidArgument, "there is no option " + quote(unknown.front()));
  BankOptions options;
  read_models(record, options);
  const std::string scorer = text_or(record, "scorer", "ranker");
  if (scorer != "ranker" && scorer != "boxes")
    throw Error(ErrorCode::kInvalidArgument, "the scorer is ranker or boxes, not " + quote(scorer));
  options.scorer = scorer == "boxes" ? Scorer::kWholeBoxes : Scorer::kRanker;
  options.ranker = text_or(record, "ranker");
  if (const std::string tokenizer = text_or(record, "tokenizer"); !tokenizer.empty())
    options.count_tokens = make_token_counter(tokenizer);
  options.resolution.mode = read_resolution(record);
  for (const std::string& font : field::names(record, "fonts").value_or(std::vector<std::string>()))
    options.renderer.fallback_fonts.emplace_back(font);
  options.store = {.create = field::flag(record, "create").value_or(true),
                   .mask_secrets = field::flag(record, "mask_secrets").value_or(true),
                   .read_only = field::flag(record, "read_only").value_or(false)};
  if (const auto timeout = field::integer(record, "busy_timeout_ms"))
    options.store.busy_timeout = std::chrono::milliseconds(*timeout);
  return options;
}

}  // namespace ocrmem
