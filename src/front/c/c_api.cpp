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

struct ocrmem_bank {
  ocrmem::MemoryBank bank;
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

ocrmem_status report(ocrmem_status status, const char* message) {
  std::snprintf(last_error.data(), last_error.size(), "%s", message);
  return status;
}

template <typename Work>
ocrmem_status guarded(const Work& work) noexcept try {
  work();
  return OCRMEM_OK;
} catch (const Error& error) {
  return report(static_cast<ocrmem_status>(error.code()), error.what());
} catch (const nlohmann::json::exception& error) {
  return report(OCRMEM_INVALID_ARGUMENT, error.what());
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

ocrmem_status forget(ocrmem_bank* bank, const char* scope, const char* episode, const char* id,
                     size_t* count, bool defer, bool all = false) {
  return guarded([&] {
    ForgetOptions options{.scope = required(scope, "scope"), .defer = defer, .all = all};
    if (episode != nullptr) options.episode = episode;
    if (id != nullptr) options.ids = {id};
    const std::size_t forgotten = required(bank, "bank")->bank.store().forget(options);
    if (count != nullptr) *count = forgotten;
  });
}

}  // namespace

const char* ocrmem_last_error() { return last_error.data(); }

ocrmem_status ocrmem_open(const char* path, const char* options, ocrmem_bank** bank) {
  return produce(bank, [&] {
    return ocrmem_bank{
        MemoryBank::open(required(path, "path"), bank_options_from_json(or_empty(options)))};
  });
}

void ocrmem_close(ocrmem_bank* bank) { delete bank; }

ocrmem_status ocrmem_add(ocrmem_bank* bank, const char* text, size_t size, const char* fields,
                         ocrmem_result** result) {
  const auto add = [&] {
    if (size > kMaxStepBytes)
      throw Error(ErrorCode::kLimitExceeded, "the text is over the limit of 64 MiB");
    const Step step = step_from_json(or_empty(fields), {required(text, "text"), size});
    const bool replace =
        nlohmann::json::parse(checked_json(or_empty(fields))).value("replace", false);
    const Added added = required(bank, "bank")->bank.store().add(step, {.replace = replace});
    return ocrmem_result{
        added.id,
        nlohmann::json{{"id", added.id}, {"stored", added.stored}, {"masked", added.masked}}
            .dump()};
  };
  return result != nullptr ? produce(result, add) : guarded(add);
}

ocrmem_status ocrmem_get(ocrmem_bank* bank, const char* scope, const char* id,
                         ocrmem_result** result) {
  return produce(result, [&] {
    const Step step = required(bank, "bank")
                          ->bank.store()
                          .around(required(scope, "scope"), required(id, "id"), 0, 0)
                          .front();
    return ocrmem_result{step.text, to_json(step)};
  });
}

ocrmem_status ocrmem_recall(ocrmem_bank* bank, const char* query, const char* options,
                            ocrmem_result** result) {
  return produce(result, [&] {
    const Query asked = query_from_json(or_empty(options), {.text = query != nullptr ? query : ""});
    if (!asked.unknown_fields.empty())
      throw Error(ErrorCode::kInvalidArgument,
                  "a recall has no option " + asked.unknown_fields.front());
    if (!asked.locator.empty())
      throw Error(ErrorCode::kInvalidArgument, "the locator is an option of ocrmem_open");
    const Recall recall = answer(required(bank, "bank")->bank, asked);

    return ocrmem_result{recall.text, to_json(recall)};
  });
}

ocrmem_status ocrmem_outline(ocrmem_bank* bank, const char* scope, const char* episode,
                             int budget_tokens, ocrmem_result** result) {
  return produce(result, [&] {
    const Selection outline =
        required(bank, "bank")
            ->bank.outline(required(episode, "episode"), {required(scope, "scope"), budget_tokens});
    return ocrmem_result{outline.text, to_json(outline)};
  });
}

ocrmem_status ocrmem_episodes(ocrmem_bank* bank, const char* options, ocrmem_result** result) {
  return produce(result, [&] {
    ocrmem_result listed{"", "["};
    for (const EpisodeSummary& summary :
         required(bank, "bank")
             ->bank.store()
             .summarise_episodes(episode_options_from_json(or_empty(options)))) {
      listed.json += (listed.text.empty() ? "" : ",") + to_json(summary);
      listed.text += to_json(summary) + '\n';
    }
    listed.json += ']';
    return listed;
  });
}

ocrmem_status ocrmem_end_episode(ocrmem_bank* bank, const char* scope, const char* episode,
                                 const char* outcome) {
  return guarded([&] {
    required(bank, "bank")
        ->bank.store()
        .end_episode(required(scope, "scope"), required(episode, "episode"),
                     outcome != nullptr ? outcome : "");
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
    required(bank, "bank")
        ->bank.store()
        .set_retention(required(scope, "scope"),
                       seconds == 0 ? std::nullopt : std::optional(std::chrono::seconds(seconds)));
  });
}

ocrmem_status ocrmem_compact(ocrmem_bank* bank, size_t* erased) {
  return guarded([&] {
    const Compaction done = required(bank, "bank")->bank.store().compact();
    if (erased != nullptr) *erased = done.erased;
  });
}

ocrmem_status ocrmem_context_open(ocrmem_bank* bank, const char* options,
                                  ocrmem_context** context) {
  return produce(context, [&] {
    return ocrmem_context{
        Context(required(bank, "bank")->bank, context_options_from_json(or_empty(options)))};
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
