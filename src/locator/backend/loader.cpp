#include "locator/backend/loader.h"

#include <dlfcn.h>

#include <cstdlib>
#include <format>

#include "base/environment.h"
#include "base/platform.h"
#include "ocrmem/error.h"

namespace ocrmem {
namespace {

namespace fs = std::filesystem;

fs::path backend_path(const fs::path& given) {
  if (!given.empty()) return fs::absolute(given);
  if (const std::string named = variable("OCRMEM_BACKEND"); !named.empty())
    return fs::absolute(named);
  return library_folder() / OCRMEM_BACKEND_FILE;
}

}  // namespace

const Backend& load_backend(const fs::path& path) {
  const fs::path file = backend_path(path);
  void* library = dlopen(file.c_str(), RTLD_LAZY | RTLD_LOCAL | RTLD_NODELETE);
  if (library == nullptr) {
    throw Error(ErrorCode::kLocator,
                std::format("cannot load the libtorch backend, which DeepSeek-OCR, the sentence "
                            "encoder, a GPU and a locator's training need. With pip, install "
                            "'ocrmem[torch]'; otherwise see \"libtorch\" in docs/building.md ({})",
                            dlerror()));
  }
  const auto entry = reinterpret_cast<BackendEntryPoint>(dlsym(library, kBackendEntryPoint));
  if (entry == nullptr) {
    throw Error(ErrorCode::kLocator, file.string() + ": not a backend for this release of ocrmem");
  }
  return *entry();
}

fs::path shipped_compact_model() {
  return (library_folder() / OCRMEM_COMPACT_MODEL).lexically_normal();
}

}  // namespace ocrmem
