#include <absl/strings/escaping.h>

#include <array>
#include <cstdio>
#include <nlohmann/json.hpp>
#include <utility>

#include "ocrmem/context.h"
#include "ocrmem/error.h"
#include "ocrmem/json.h"
#include "ocrmem/limits.h"
#include "ocrmem/ocrmem.h"
#include "wire/checked_json.h"
#include "wire/operations.h"

struct ocrmem_bank {
  ocrmem::Operations operations;
};

struct ocrmem_result {
  std::string text;
  std::string json;
  ocrmem::Prompt prompt{};
};

struct ocrmem_context {
  ocrmem::Context context;
};

namespace {

using namespace ocrmem;

static_assert(OCRMEM_CANCELLED == static_cast<int>(ErrorCode::kCancelled));

// Of a fixed size, so that reporting a failure cannot fail.
thread_local std::array<char, 2048> last_error{};

ocrmem_status report(ocrmem_status status, const char* message, const char* lead = "") {
  std::snprintf(last_error.data(), last_error.size(), "%s%s", lead, message);
  return status;
}

template <typename Work>
ocrmem_status guarded(const Work& work) noexcept try {
  work();
  return OCRMEM_OK;
} catch (const Error& error) {
  return report(static_cast<ocrmem_status>(error.code()), error.what());
} catch (const nlohmann::json::exception& error) {
  return report(OCRMEM_INVALID_ARGUMENT, error.what(), "invalid JSON: ");
} catch (const std::exception& error) {
  return report(OCRMEM_INTERNAL, error.what());
} catch (...) {
  return report(OCRMEM_INTERNAL, "an unknown failure");
}

template <typename Value>
Value* required(Value* pointer, const char* name) {
  if (pointer == nullptr) throw Error(ErrorCode::kInvalidArgument, std::string(name) + " is NULL");
  return pointer;
}

// Hands over what `make` returns.
template <typename Handle, typename Make>
ocrmem_status produce(Handle** out, const Make& make) noexcept {
  return guarded([&] {
    *required(out, "the place for the result") = nullptr;
    *out = std::make_unique<Handle>(make()).release();
  });
}

const char* or_empty(const char* options) { return options != nullptr ? options : "{}"; }

using Fields = nlohmann::ordered_json;

Fields fields_of(const char* options) {
  Fields fields = Fields::parse(checked_json(or_empty(options)));
  if (!fields.is_object())
    throw Error(ErrorCode::kInvalidArgument, "the options are not a JSON object");
  return fields;
}

Fields or_null(const char* text) { return text != nullptr ? Fields(text) : Fields(); }

// Its text is the exact bytes of the member `key`, if there is one.
ocrmem_result run(ocrmem_bank* bank, std::string_view operation, std::string_view arguments,
                  const std::string& key = "text") {
  ocrmem_result result{"", required(bank, "bank")->operations.call(operation, arguments)};
  const Fields parsed = Fields::parse(result.json);
  result.text = parsed.value(key, "");
  if (parsed.contains(key + "_base64"))
    std::ignore = absl::Base64Unescape(parsed.value(key + "_base64", ""), &result.text);
  return result;
}

void run_and_count(ocrmem_bank* bank, std::string_view operation, const Fields& arguments,
                   const char* key, size_t* count) {
  const Fields result = Fields::parse(run(bank, operation, arguments.dump()).json);
  if (count != nullptr) *count = result.at(key);
}

ocrmem_status forget(ocrmem_bank* bank, const char* scope, const char* episode, const char* id,
                     size_t* count, bool defer, bool all = false) {
  return guarded([&] {
    run_and_count(bank, "forget",
                  {{"scope", required(scope, "scope")},
                   {"episode", or_null(episode)},
                   {"ids", or_null(id)},
                   {"defer", defer},
                   {"all", all}},
                  "forgotten", count);
  });
}

}  // namespace

const char* ocrmem_last_error() { return last_error.data(); }

ocrmem_status ocrmem_open(const char* path, const char* options, ocrmem_bank** bank) {
  return produce(bank, [&] {
    return ocrmem_bank{Operations(
        MemoryBank::open(required(path, "path"), bank_options_from_json(or_empty(options))))};
  });
}

void ocrmem_close(ocrmem_bank* bank) { delete bank; }

ocrmem_status ocrmem_call(ocrmem_bank* bank, const char* operation, const char* arguments,
                          ocrmem_result** result) {
  return produce(result,
                 [&] { return run(bank, required(operation, "operation"), or_empty(arguments)); });
}

ocrmem_status ocrmem_add(ocrmem_bank* bank, const char* text, size_t size, const char* fields,
                         ocrmem_result** result) {
  const auto add = [&] {
    if (size > kMaxStepBytes)
      throw Error(ErrorCode::kLimitExceeded, "the text is over the limit of 64 MiB");
    Fields step = fields_of(fields);
    step["text_base64"] = absl::Base64Escape({required(text, "text"), size});
    return run(bank, "add", step.dump(), "id");
  };
  return result != nullptr ? produce(result, add) : guarded(add);
}

ocrmem_status ocrmem_get(ocrmem_bank* bank, const char* scope, const char* id,
                         ocrmem_result** result) {
  return produce(result, [&] {
    return run(bank, "get",
               Fields{{"scope", required(scope, "scope")}, {"id", required(id, "id")}}.dump());
  });
}

ocrmem_status ocrmem_recall(ocrmem_bank* bank, const char* query, const char* options,
                            ocrmem_result** result) {
  return produce(result, [&] {
    Fields asked = fields_of(options);
    if (query != nullptr && !asked.contains("text"))
      asked.emplace("text_base64", absl::Base64Escape(query));
    return run(bank, "recall", asked.dump());
  });
}

ocrmem_status ocrmem_outline(ocrmem_bank* bank, const char* scope, const char* episode,
                             int budget_tokens, ocrmem_result** result) {
  return produce(result, [&] {
    return run(bank, "outline",
               Fields{{"scope", required(scope, "scope")},
                      {"episode", required(episode, "episode")},
                      {"budget", budget_tokens}}
                   .dump());
  });
}

ocrmem_status ocrmem_episodes(ocrmem_bank* bank, const char* options, ocrmem_result** result) {
  return produce(result, [&] {
    const Fields episodes =
        Fields::parse(run(bank, "episodes", or_empty(options)).json).at("episodes");
    ocrmem_result listed{"", episodes.dump()};
    for (const Fields& episode : episodes) listed.text += episode.dump() + '\n';
    return listed;
  });
}

ocrmem_status ocrmem_end_episode(ocrmem_bank* bank, const char* scope, const char* episode,
                                 const char* outcome) {
  return guarded([&] {
    run(bank, "end",
        Fields{{"scope", required(scope, "scope")},
               {"episode", required(episode, "episode")},
               {"outcome", or_null(outcome)}}
            .dump());
  });
}

ocrmem_status ocrmem_forget(ocrmem_bank* bank, const char* scope, const char* episode,
                            const char* id, size_t* count) {
  return forget(bank, scope, episode, id, count, false);
}

ocrmem_status ocrmem_forget_deferred(ocrmem_bank* bank, const char* scope, const char* episode,
                                     const char* id, size_t* count) {
  return forget(bank, scope, episode, id, count, true);
}

ocrmem_status ocrmem_forget_scope(ocrmem_bank* bank, const char* scope, int defer, size_t* count) {
  return forget(bank, scope, nullptr, nullptr, count, defer != 0, true);
}

ocrmem_status ocrmem_set_retention(ocrmem_bank* bank, const char* scope, long long seconds) {
  return guarded([&] {
    run(bank, "retain",
        Fields{{"scope", required(scope, "scope")}, {"seconds", seconds}, {"forever", seconds == 0}}
            .dump());
  });
}

ocrmem_status ocrmem_compact(ocrmem_bank* bank, size_t* erased) {
  return guarded([&] { run_and_count(bank, "compact", Fields::object(), "erased", erased); });
}

ocrmem_status ocrmem_context_open(ocrmem_bank* bank, const char* options,
                                  ocrmem_context** context) {
  return produce(context, [&] {
    return ocrmem_context{Context(required(bank, "bank")->operations.bank(),
                                  context_options_from_json(or_empty(options)))};
  });
}

void ocrmem_context_close(ocrmem_context* context) { delete context; }

ocrmem_status ocrmem_prepare(ocrmem_context* context, const char* request, const char* conversation,
                             ocrmem_result** prompt) {
  return produce(prompt, [&] {
    Prompt made = required(context, "context")
                      ->context.prepare(required(request, "request"),
                                        conversation_from_json(or_empty(conversation)));
    const nlohmann::json counts = {{"tokens", made.tokens},
                                   {"saved_tokens", made.saved_tokens},
                                   {"fold_saved_tokens", made.fold_saved_tokens}};
    std::string text = std::exchange(made.json, {});
    return ocrmem_result{std::move(text), counts.dump(), std::move(made)};
  });
}

ocrmem_status ocrmem_record(ocrmem_context* context, const ocrmem_result* prompt,
                            const char* reply) {
  return guarded([&] {
    required(context, "context")
        ->context.record(required(prompt, "prompt")->prompt, required(reply, "reply"));
  });
}

ocrmem_status ocrmem_tools(const char* dialect, ocrmem_result** result) {
  return produce(result, [&] {
    const std::string tools = Context::tools(dialect_named(required(dialect, "dialect")));
    return ocrmem_result{tools, tools};
  });
}

ocrmem_status ocrmem_call_tool(ocrmem_context* context, const ocrmem_result* prompt,
                               const char* name, const char* arguments, ocrmem_result** result) {
  return produce(result, [&] {
    return ocrmem_result{
        required(context, "context")
            ->context.call_tool(required(prompt, "prompt")->prompt, required(name, "name"),
                                required(arguments, "arguments")),
        "{}"};
  });
}

const char* ocrmem_result_text(const ocrmem_result* result, size_t* size) {
  if (size != nullptr) *size = result != nullptr ? result->text.size() : 0;
  return result != nullptr ? result->text.c_str() : "";
}

const char* ocrmem_result_json(const ocrmem_result* result) {
  return result != nullptr ? result->json.c_str() : "";
}

void ocrmem_result_free(ocrmem_result* result) { delete result; }
