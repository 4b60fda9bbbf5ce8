#include "base/module.h"

#include <dlfcn.h>

#include <format>

#include "base/platform.h"
#include "ocrmem/error.h"

namespace ocrmem {

const void* load_module(std::string_view name, std::string_view purpose) {
  const std::filesystem::path file = library_folder() / std::format("libocrmem_{}.so", name);
  void* library = dlopen(file.c_str(), RTLD_LAZY | RTLD_LOCAL | RTLD_NODELETE);
  void* entry = library != nullptr ? dlsym(library, "ocrmem_module") : nullptr;
  if (entry == nullptr) {
    throw Error(ErrorCode::kIo,
                std::format("this build cannot {}; see docs/building.md ({})", purpose,
                            dlerror()));  // NOLINT(concurrency-mt-unsafe): it is per thread.
  }
  return reinterpret_cast<decltype(&ocrmem_module)>(entry)();
}

}  // namespace ocrmem
