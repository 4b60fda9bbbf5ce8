#pragma once

#include "front/mcp/tools.h"

namespace ocrmem::mcp {

// Serves both eras of the protocol on standard input and output, until the input ends. Whatever
// else the process prints goes to standard error from now on.
void serve(Tools& tools);

}  // namespace ocrmem::mcp
