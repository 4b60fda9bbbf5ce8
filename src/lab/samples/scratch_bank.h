#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "ocrmem/memory_bank.h"

namespace ocrmem {

// A bank in a private temporary folder, which goes when it does.
class ScratchBank {
 public:
  explicit ScratchBank(BankOptions options = {});

  // Stores the steps in a scope of their own, and returns its name.
  std::string add_scope(std::vector<Step>& steps);

  const MemoryBank& bank() const { return bank_; }

 private:
  struct Folder {
    Folder();
    Folder(const Folder&) = delete;
    Folder& operator=(const Folder&) = delete;
    ~Folder();

    std::filesystem::path path;
  };

  Folder folder_;
  MemoryBank bank_;
  int scopes_ = 0;
};

}  // namespace ocrmem
