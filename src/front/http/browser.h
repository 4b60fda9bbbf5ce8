#pragma once

#include "front/http/listening.h"
#include "ocrmem/memory_bank.h"

namespace ocrmem::http {

// Pages that only read. The token opens every scope, so it is for a person.
void serve_browser(const MemoryBank& bank, const Listening& listening);

}  // namespace ocrmem::http
