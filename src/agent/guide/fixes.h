#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "agent/guide/quotations.h"

namespace ocrmem {

struct Fix {
  StoredStep failure;

  std::size_t begin;  // Of the line that it shares with the new failure.
  std::size_t size;
  std::vector<StoredStep> calls;  // The last is the one that passed.
};

// The latest time that another episode met this failure and mended it.
std::optional<Fix> find_fix(Reader& reader, const std::string& scope, std::string_view tool,
                            std::string_view error, const std::vector<std::string>& own_episodes);

}  // namespace ocrmem
