#include <fcntl.h>
#include <unistd.h>

#include <format>

#include "ocrmem/store.h"
#include "store/steps.h"

namespace ocrmem {

Stats Store::stats() const {
  return storage_->read([](Reader& reader) {
    Stats stats = reader.stats();
    auto retentions = reader.retentions();
    for (ScopeStats& scope : stats.scopes) {
      if (const auto own = retentions.extract(owner_of(scope.name)))
        scope.retention = own.mapped().period;
    }
    for (const auto& [owner, retention] : retentions)
      stats.scopes.push_back({.name = retention.scope, .retention = retention.period});

    return stats;
  });
}

void Store::rebuild() { storage_->rebuild(); }

void Store::backup(const std::filesystem::path& path) const {
  namespace fs = std::filesystem;
  if (is_url(path.native())) {
    throw Error(ErrorCode::kInvalidArgument,
                "a backup is a file; export and import copy a bank into PostgreSQL");
  }
  std::error_code error;
  if (fs::exists(path, error) || !path.has_filename()) {
    throw Error(ErrorCode::kInvalidArgument,
                path.string() + ": a backup needs a name that is not taken");
  }
  const std::string partial = fs::absolute(path).native() + ".partial";
  const auto remove_partial = [&] {
    for (const char* ending : {"", "-wal", "-shm", "-journal"}) fs::remove(partial + ending, error);
  };
  remove_partial();
  try {
    const int file = ::open(partial.c_str(), O_CREAT | O_EXCL | O_CLOEXEC, S_IRUSR | S_IWUSR);
    if (file < 0 || close(file) != 0) throw std::system_error(errno, std::generic_category());
    storage_->copy_to(partial);
    fs::rename(partial, path);
  } catch (const std::exception& cause) {
    remove_partial();
    throw Error(ErrorCode::kIo,
                std::format("{}: the backup failed: {}", path.string(), cause.what()));
  }
}

}  // namespace ocrmem
