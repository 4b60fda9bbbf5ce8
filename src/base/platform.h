#pragma once

#include <cstdio>
#include <filesystem>

#include "ocrmem/export.h"

// All that differs between Linux and macOS.
namespace ocrmem {

// The folder that holds this shared library.
const std::filesystem::path& library_folder();

// Of the process, with links resolved.
OCRMEM_API std::filesystem::path program_file();

// For a program's main, never for a library: a recall in a new process then takes a tenth less
// time.
OCRMEM_API void put_heap_on_huge_pages();

// As the system's loader knows the library.
const char* libpq_file();

// Makes `copy` another descriptor of the same open file, which other programs do not inherit.
bool duplicate_onto(int descriptor, int copy);

// An empty file with no name, or null. On Linux it is in memory, and so leaves nothing on a disk.
std::FILE* open_nameless_file();

// The commands of fcntl for locks that belong to an open file, and not to a process.
extern const int kSetDescriptionLock;
extern const int kGetDescriptionLock;

}  // namespace ocrmem
