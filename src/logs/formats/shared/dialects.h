#pragma once

#include "logs/transcript.h"

// Messages of OpenAI, Anthropic, Gemini, Bedrock, LangChain, the Vercel AI SDK, OpenTelemetry's
// GenAI conventions, Grok and pi. They differ mostly in their names for the same things.
namespace ocrmem {

bool is_any_message(const Json& message);
void read_any_message(const Json& message, Transcript& transcript);

// Adds the steps that `read` makes, with a harness's words parted from the user's.
void read_parted(Transcript& transcript, const std::function<void()>& read);

// As read_any_message, for a log whose harness adds words to the user's.
void read_harness_message(const Json& message, Transcript& transcript);

// A message whose role and parts are known.
void read_parts(std::string_view role, const Json& parts, Transcript& transcript);

// The list of messages in a request, a thread or a run. Null if it has none.
const Json& conversation_of(const Json& record);
// The messages in a model's response. Null if it is none.
Json replies_of(const Json& response);
// A request's own system prompt.
void read_system_prompt(const Json& request, Transcript& transcript);

}  // namespace ocrmem
