#pragma once

#include <memory>
#include <string>
#include <string_view>

#include "ocrmem/memory_bank.h"

// The one table of what can be done to a bank, with JSON in and out. C, Python, MCP and HTTP all
// call it, and the OpenAPI description is made from it.
namespace ocrmem {

enum class Trust {
  kOneScope,  // It reaches only the caller's scope.
  kBank,
  kMachine,  // It may name files too.
};

struct Caller {
  Trust trust = Trust::kMachine;
  RecallOptions defaults{};  // Its scope is that of every operation which names none.
};

// The caller is not trusted with that.
class OCRMEM_API Forbidden : public Error {
 public:
  explicit Forbidden(const std::string& message) : Error(ErrorCode::kInvalidArgument, message) {}
};

// Thread-safe. Copies refer to the same.
class OCRMEM_API Operations {
 public:
  explicit Operations(const MemoryBank& bank);

  // An unknown name is kNotFound, and an unknown field kInvalidArgument. Null counts as absent.
  std::string call(std::string_view name, std::string_view arguments,
                   const Caller& caller = {}) const;
  const MemoryBank& bank() const;

  // The operations that may be served, as a JSON object. Each has a "summary", whether it needs the
  // "whole_bank", and the JSON schemas of its "arguments" and its "result".
  static std::string describe();

 private:
  std::shared_ptr<struct Workplace> workplace_;
};

}  // namespace ocrmem
