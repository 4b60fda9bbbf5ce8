#pragma once

#include "ocrmem/store.h"
#include "store/postgres/connection.h"

namespace ocrmem::pg {

// Creates the schema of a new bank, or migrates an older one if it may, in one transaction. Returns
// the format to expect, which each transaction checks, since machines upgrade at different times.
int prepare_schema(Connection& connection, const StoreOptions& options);

}  // namespace ocrmem::pg
