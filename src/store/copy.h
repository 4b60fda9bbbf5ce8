#pragma once

#include "store/storage.h"

namespace ocrmem {

// All that is durable but restores, notes and expired steps. A damaged step is an error.
void copy_bank(Reader& from, Storage& to);

// As Store::move, in a write of both scopes.
std::size_t move_scope(Writer& writer, std::string_view scope, std::string_view to);

}  // namespace ocrmem
