#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "ocrmem/store.h"

// The events of Claude Code's hooks, read as an import reads its transcripts.
namespace ocrmem {

// What the user typed in a prompt, without what the harness added.
OCRMEM_API std::string users_words(std::string_view prompt);

// Stores the steps that an event reports, unless an import has or the session was forgotten.
// `episode` is the session's current one.
OCRMEM_API void store_hook_event(Store& store, const std::string& scope, const std::string& episode,
                                 std::string_view event_json, Time now);

// A hook's own bookkeeping, which is no step, and goes when its episode does. None is kept for an
// episode that has no steps.
OCRMEM_API void put_notes(Store& store, const std::string& scope, const std::string& episode,
                          const std::string& kind, std::span<const std::string> notes);
OCRMEM_API std::vector<std::string> notes_of(const Store& store, const std::string& scope,
                                             const std::string& episode, const std::string& kind);

}  // namespace ocrmem
