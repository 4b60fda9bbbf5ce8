#pragma once

#include "store/storage.h"

namespace ocrmem {

// All that is durable but restores, notes and expired steps. A damaged step is an error.
void copy_bank(Reader& from, Storage& to);

}  // namespace ocrmem
