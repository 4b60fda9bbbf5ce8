#pragma once

#include <string>
#include <string_view>

#include "ocrmem/export.h"

// Where a bank is: a file's path, or a PostgreSQL URL.
namespace ocrmem {

// Also true for a URL that is mistyped, so that its password never goes into a file's name.
OCRMEM_API bool is_url(std::string_view location);

// Any secret counts, such as an OAuth secret or a SCRAM key. Throws if the URL cannot be read.
OCRMEM_API bool has_password(const std::string& url);

}  // namespace ocrmem
