#pragma once

#include <string_view>

#include "ocrmem/export.h"

// A module is a library beside this one. It is loaded when it is first used, so that a recall does
// not wait for its dependencies, and it may be left out of a build.
namespace ocrmem {

// If it is missing, that is kIo, and the message says what it is for.
OCRMEM_API const void* load_module(std::string_view name, std::string_view purpose);

template <typename Interface>
const Interface& module_of() {
  static const auto* const kLoaded =
      static_cast<const Interface*>(load_module(Interface::kName, Interface::kPurpose));
  return *kLoaded;
}

}  // namespace ocrmem

// Each module defines it, and returns its interface.
extern "C" OCRMEM_API const void* ocrmem_module();
