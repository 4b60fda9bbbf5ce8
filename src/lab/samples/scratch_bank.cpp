#include "lab/samples/scratch_bank.h"

#include <cerrno>
#include <cstdlib>

namespace ocrmem {

ScratchBank::Folder::Folder() {
  std::error_code error;
  std::string name = std::filesystem::temp_directory_path(error) / "ocrmem-XXXXXX";
  if (!error && mkdtemp(name.data()) == nullptr) error.assign(errno, std::generic_category());
  if (error) throw Error(ErrorCode::kIo, "cannot make a temporary folder: " + error.message());
  path = name;
}

ScratchBank::Folder::~Folder() {
  std::error_code ignored;
  std::filesystem::remove_all(path, ignored);
}

// Labels point into the text as it was given.
ScratchBank::ScratchBank(BankOptions options)
    : bank_([&] {
        options.store.mask_secrets = false;
        return MemoryBank::open(folder_.path / "scratch.db", options);
      }()) {}

std::string ScratchBank::add_scope(std::vector<Step>& steps) {
  std::string scope = std::to_string(++scopes_);
  for (Step& step : steps) step.scope = scope;
  bank_.store().add_all(steps, {.stamp = false});
  return scope;
}

}  // namespace ocrmem
