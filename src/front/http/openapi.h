#pragma once

#include <string>

namespace ocrmem::http {

// Of the table of operations.
std::string openapi_description();

}  // namespace ocrmem::http
