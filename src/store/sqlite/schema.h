#pragma once

#include "ocrmem/store.h"
#include "store/sqlite/connection.h"

namespace ocrmem::sql {

// Creates the tables of a new bank, or checks an existing one and brings it up to date. That is one
// transaction, so a bank is never left half migrated.
void prepare_bank(Connection& connection, const StoreOptions& options);

// The settings and functions that every connection to a bank needs. False if the bank is of an
// older format, which the connection can then only read, and only until that is migrated.
bool configure_connection(Connection& connection);

// Makes all derived data again from the steps. Call it inside a write transaction.
void rebuild_derived(Connection& connection);

// Zero if it was never set.
std::int64_t read_setting(Connection& connection, std::string_view name);
void write_setting(Connection& connection, std::string_view name, std::int64_t value);

}  // namespace ocrmem::sql
