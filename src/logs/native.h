#pragma once

#include "base/json.h"
#include "logs/transcript.h"

// The native format: a step a line.
namespace ocrmem {

// `defaults` gives the scope and episode of a record that names none.
Step read_native_step(const Json& record, const Step& defaults);

Json json_of(const Step& step);
void read_native_record(const Json& record, Transcript& transcript);

}  // namespace ocrmem
