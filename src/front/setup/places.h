#pragma once

#include <filesystem>
#include <string>

// Where things are on this machine.
namespace ocrmem::setup {

using Path = std::filesystem::path;

// The folder that a variable names, or else `otherwise`.
Path folder_named_by(const char* variable, const Path& otherwise);
Path home_folder();
// The folder that the agent which runs us was started in, if it says, or else `otherwise`.
Path launch_folder(const Path& otherwise);

// With `prepare`, these make the folder, for the user alone.
Path data_folder(bool prepare);
Path default_bank(bool prepare);

// As a shell would find it. Empty if there is none that can be run.
Path find_program(const std::string& name);
// This program, by its place on the path if it has one, since that outlasts an upgrade.
Path own_program();

// With ~ for the home folder.
std::string shown(const Path& path);

}  // namespace ocrmem::setup
