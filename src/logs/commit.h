#pragma once

#include <span>

#include "logs/sifting.h"

namespace ocrmem {

// Writes what was sifted, in short batches. `carried` is what exports brought with them.
void write_import(Spool& spool, std::span<const Run> runs, const Sifted& sifted,
                  const Upkeep& carried, Storage& bank, const ImportOptions& options,
                  ImportReport& report);

}  // namespace ocrmem
