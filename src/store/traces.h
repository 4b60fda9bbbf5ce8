#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "store/records.h"

namespace ocrmem {

// The same for a step whether or not it is masked, and however a log spells it. It tells nothing of
// a secret. These hashes are a part of the bank format.
Trace trace_of(const Step& step);
// Quicker, for a step that has just been masked.
Trace trace_of_masked(const Step& step);

// Anthropic's call ids are unique everywhere. Some other providers count from 0 in each session.
inline bool is_unique_call(std::string_view call_id) { return call_id.size() >= 16; }

}  // namespace ocrmem
