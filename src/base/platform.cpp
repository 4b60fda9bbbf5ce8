#include "base/platform.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <unistd.h>

#ifdef __APPLE__
#include <mach-o/dyld.h>
#else
#include <malloc.h>
#include <sys/mman.h>
#endif

#include "base/large_vector.h"

namespace ocrmem {
namespace {

std::filesystem::path find_library_folder() noexcept {
  Dl_info library{};
  dladdr(reinterpret_cast<const void*>(&library_folder), &library);
  std::error_code ignored;
  return std::filesystem::canonical(library.dli_fname, ignored).parent_path();
}

// Found at load, since the loader's name for us may be relative to a folder that the host leaves.
const std::filesystem::path kLibraryFolder = find_library_folder();

}  // namespace

const std::filesystem::path& library_folder() { return kLibraryFolder; }

const int kSetDescriptionLock = F_OFD_SETLK;
const int kGetDescriptionLock = F_OFD_GETLK;

#ifdef __APPLE__

std::filesystem::path program_file() {
  std::uint32_t size = 0;
  _NSGetExecutablePath(nullptr, &size);
  std::string path(size, '\0');
  _NSGetExecutablePath(path.data(), &size);
  return std::filesystem::canonical(path.c_str());
}

const char* libpq_file() { return "libpq.5.dylib"; }

void put_heap_on_huge_pages() {}

std::FILE* open_nameless_file() { return std::tmpfile(); }

bool duplicate_onto(int descriptor, int copy) {
  return dup2(descriptor, copy) >= 0 && fcntl(copy, F_SETFD, FD_CLOEXEC) == 0;
}

#else

std::filesystem::path program_file() { return std::filesystem::canonical("/proc/self/exe"); }

const char* libpq_file() { return "libpq.so.5"; }

void put_heap_on_huge_pages() {
  constexpr int kBytes = 16 << 20;
  // NOLINTBEGIN(concurrency-mt-unsafe): there is one thread yet.
  mallopt(M_TOP_PAD, kBytes);
  mallopt(M_MMAP_THRESHOLD, 2 * kBytes);
  // NOLINTEND(concurrency-mt-unsafe)
  std::vector<char> start_of_heap;
  reserve_large(start_of_heap, kBytes);
}

std::FILE* open_nameless_file() {
  const int descriptor = memfd_create("ocrmem", MFD_CLOEXEC);
  if (descriptor < 0) return nullptr;
  std::FILE* const file = fdopen(descriptor, "w+");
  if (file == nullptr) close(descriptor);
  return file;
}

bool duplicate_onto(int descriptor, int copy) { return dup3(descriptor, copy, O_CLOEXEC) >= 0; }

#endif

}  // namespace ocrmem
