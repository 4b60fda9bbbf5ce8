#pragma once

#include "ocrmem/experimental/training.h"

namespace ocrmem::experimental {

void validate(const RankerOptions& options);

}  // namespace ocrmem::experimental
