#pragma once

#include <functional>

#include "ocrmem/hook_event.h"

namespace ocrmem::hook {

// Gives `tell` what to add to the context, if anything, and then stores the event. If the bank is
// busy or away, this process ends with success, and another waits to do that.
void run(HookEvent& event, const std::function<MemoryBank()>& open,
         const std::function<void(const std::string&)>& tell);

}  // namespace ocrmem::hook
