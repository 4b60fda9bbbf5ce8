#pragma once

#include <map>
#include <string>

#include "ocrmem/memory_bank.h"

namespace ocrmem::viewer {

using Parameters = std::map<std::string, std::string>;

struct Reply {
  std::string body;
  int status = 200;
  std::string media_type = "text/html; charset=utf-8";
};

// One of the browser's pages. They run no script, and link to each other by relative addresses.
Reply page_at(const MemoryBank& bank, std::string_view name, const Parameters& parameters);

}  // namespace ocrmem::viewer
