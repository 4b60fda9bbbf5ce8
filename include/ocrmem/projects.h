#pragma once

#include <filesystem>
#include <optional>
#include <string>

#include "ocrmem/store.h"

// In a user's own bank, each project has a scope that is named after its folder.
namespace ocrmem {

// The project that a folder is in: the top of its git repository, which worktrees share, or else
// the folder itself. A repository that holds the whole home folder does not count.
OCRMEM_API std::filesystem::path project_of(const std::filesystem::path& folder);
// The same, but a worktree is its own top.
OCRMEM_API std::filesystem::path working_tree_of(const std::filesystem::path& folder);

// Makes the project's scope the memory of the repository that is there now, which it knows by a
// random id that it keeps in .git. If that was renamed, its scope is moved, and the old name
// returned. The memory of an unrelated repository that was there before is moved aside. The bank
// must be this machine's alone.
OCRMEM_API std::optional<std::string> follow_project(Store& store,
                                                     const std::filesystem::path& project);

}  // namespace ocrmem
