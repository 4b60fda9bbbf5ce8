#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "ocrmem/store.h"

// For a framework's adapter, which is shown the same messages again at every turn.
namespace ocrmem::experimental {

// Reads a JSON list of messages as an import would, and gives each one's steps, which have no ids.
// One that cannot be read becomes a single step that holds its JSON.
OCRMEM_API std::vector<std::vector<Step>> steps_of_messages(std::string_view json);

// Stores those of a conversation's last steps that their episode has neither stored nor forgotten,
// each under the id that it has if that is free. Those from `fresh` on have just been said. Returns
// the id of each, which is empty for one that was forgotten.
OCRMEM_API std::vector<std::string> store_conversation(Store& store, std::vector<Step> steps,
                                                       std::size_t fresh);

// For each id: its step's episode, an empty name if it was forgotten, or nothing if the scope has
// never held it.
OCRMEM_API std::vector<std::optional<std::string>> episodes_of(const Store& store,
                                                               std::string_view scope,
                                                               std::span<const std::string> ids);

}  // namespace ocrmem::experimental
