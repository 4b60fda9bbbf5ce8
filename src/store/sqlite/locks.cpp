#include "store/sqlite/locks.h"

#include <absl/base/no_destructor.h>
#include <absl/strings/strip.h>
#include <fcntl.h>
#include <sqlite3.h>
#include <sys/stat.h>
#include <unistd.h>

#include <pthread.h>
#include <cstdarg>
#include <map>
#include <memory>
#include <mutex>
#include <set>
#include <string>
#include <tuple>

#include "base/platform.h"

namespace ocrmem::sql {
namespace {

// Beyond the bytes that SQLite locks.
constexpr off_t kUpkeepByte = (off_t{1} << 30) + 4096;
constexpr int kInstructionsOfWork = 200;

struct flock upkeep_lock(short type) {
  struct flock lock{};
  lock.l_type = type;
  lock.l_start = kUpkeepByte;
  lock.l_len = 1;
  return lock;
}

struct Banks {
  std::mutex mutex;
  std::set<std::string, std::less<>> paths;
  std::map<int, std::tuple<dev_t, ino_t, int>> files;  // With their access, by descriptor.
};

Banks& banks() {
  static absl::NoDestructor<Banks> all;
  return *all;
}

// SQLite counts on all its descriptors of a file having the same locks, so they share a
// description.
int open_shared(const char* path, int flags, int mode) noexcept {
  const int opened = ::open(path, flags, mode);
  struct stat status{};
  const std::scoped_lock lock(banks().mutex);
  if (opened < 0 || !banks().paths.contains(absl::StripSuffix(path, "-shm")) ||
      fstat(opened, &status) != 0)
    return opened;
  const std::tuple file(status.st_dev, status.st_ino, flags & O_ACCMODE);
  for (const auto& [descriptor, other] : banks().files) {
    if (other == file && duplicate_onto(descriptor, opened)) break;
  }
  banks().files[opened] = file;
  return opened;
}

int close_shared(int descriptor) noexcept {
  {
    const std::scoped_lock lock(banks().mutex);
    banks().files.erase(descriptor);
  }
  return ::close(descriptor);
}

int lock_description(int descriptor, int command, ...) noexcept {
  std::va_list rest;
  va_start(rest, command);
  void* argument = va_arg(rest, void*);
  va_end(rest);
  if (command == F_SETLK || command == F_GETLK) {
    const std::scoped_lock lock(banks().mutex);
    if (banks().files.contains(descriptor)) {
      static_cast<struct flock*>(argument)->l_pid = 0;
      command = command == F_SETLK ? kSetDescriptionLock : kGetDescriptionLock;
    }
  }
  return fcntl(descriptor, command, argument);
}

}  // namespace

void secure_locks_of(const std::filesystem::path& bank) {
  static std::once_flag once;
  std::call_once(once, [] {
    sqlite3_vfs* files = sqlite3_vfs_find("unix");
    files->xSetSystemCall(files, "close", reinterpret_cast<sqlite3_syscall_ptr>(close_shared));
    files->xSetSystemCall(files, "fcntl", reinterpret_cast<sqlite3_syscall_ptr>(lock_description));
    files->xSetSystemCall(files, "open", reinterpret_cast<sqlite3_syscall_ptr>(open_shared));
    // Another thread may have been using a database of the host's.
    pthread_atfork(nullptr, nullptr, [] { std::construct_at(&banks().mutex); });
  });
  std::error_code unknown;
  const std::string path = std::filesystem::weakly_canonical(bank, unknown);
  const std::scoped_lock lock(banks().mutex);
  banks().paths.insert(path);
}

UpkeepSign::UpkeepSign(Connection& connection) : connection_(connection) {
  const auto put_up = [](void* own) {
    UpkeepSign& sign = *static_cast<UpkeepSign*>(own);
    if (sign.file_ >= 0) return 0;
    sign.file_ =
        ::open(sqlite3_db_filename(sign.connection_.handle(), "main"), O_RDONLY | O_CLOEXEC);
    struct flock lock = upkeep_lock(F_RDLCK);
    fcntl(sign.file_, kSetDescriptionLock, &lock);
    return 0;
  };
  sqlite3_progress_handler(connection.handle(), kInstructionsOfWork, put_up, this);
}

UpkeepSign::~UpkeepSign() {
  sqlite3_progress_handler(connection_.handle(), 0, nullptr, nullptr);
  if (file_ >= 0) ::close(file_);
}

bool UpkeepSign::is_up(const std::filesystem::path& bank) {
  const int file = ::open(bank.c_str(), O_RDONLY | O_CLOEXEC);
  if (file < 0) return false;
  struct flock lock = upkeep_lock(F_WRLCK);
  const bool is_held = fcntl(file, kGetDescriptionLock, &lock) == 0 && lock.l_type != F_UNLCK;
  ::close(file);
  return is_held;
}

}  // namespace ocrmem::sql
