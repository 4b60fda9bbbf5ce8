#include "store/postgres/libpq.h"

#include <dlfcn.h>

#include <format>

#include "base/platform.h"
#include "ocrmem/error.h"

namespace ocrmem::pg {
namespace {

void* require_loaded(void* found) {
  if (found != nullptr) return found;
  throw Error(ErrorCode::kIo,
              std::format("a PostgreSQL bank needs libpq 14 or later, which Debian and Ubuntu call "
                          "libpq5: {}",
                          dlerror()));  // NOLINT(concurrency-mt-unsafe): it is per thread.
}

}  // namespace

const Libpq& Libpq::get() {
  static const Libpq kLoaded{require_loaded(dlopen(libpq_file(), RTLD_NOW | RTLD_LOCAL))};
  return kLoaded;
}

void* Libpq::address_of(const char* name) const { return require_loaded(dlsym(library, name)); }

}  // namespace ocrmem::pg
