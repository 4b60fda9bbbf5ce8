#include "store/storage.h"

// For a build that has no libpq.
namespace ocrmem {

constexpr const char* kNoPostgres = "this build has no PostgreSQL; see docs/building.md";

bool has_password(const std::string& /*url*/) { throw Error(ErrorCode::kIo, kNoPostgres); }

std::shared_ptr<Storage> open_postgres(const std::string& /*url*/,
                                       const StoreOptions& /*options*/) {
  throw Error(ErrorCode::kIo, kNoPostgres);
}

}  // namespace ocrmem
