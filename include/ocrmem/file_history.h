#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "ocrmem/store.h"

namespace ocrmem {

struct FileHistoryOptions {
  std::string scope = "default";
  std::size_t limit = 20;  // The newest so many.
};

// What was done to a file in answer to one request.
struct FileChange {
  Episode episode{};
  std::optional<Time> time{};        // Of the last call.
  std::string path{};                // As that call wrote it.
  std::vector<std::string> calls{};  // The ids of their steps, in order.
  std::string request_step{};        // Empty if no request came before them.
  std::string request{};             // The start of its text, on one line.
};

// The calls of editing tools, the patches and the plain shell commands that changed a file and did
// not fail, oldest first. `path` may be the end of the file's path, such as its name.
OCRMEM_API std::vector<FileChange> file_history(const Store& store, std::string_view path,
                                                const FileHistoryOptions& options = {});

}  // namespace ocrmem
