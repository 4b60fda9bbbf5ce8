#pragma once

#include <stdexcept>
#include <string>

#include "ocrmem/export.h"

namespace ocrmem {

enum class ErrorCode {
  kInvalidArgument = 1,
  kNotFound,
  kConflict,       // The id is taken by a step with other content.
  kLimitExceeded,  // See limits.h.
  kBusy,           // Another writer held the bank past the deadline. Retry.
  kIo,
  kNotABank,  // Another kind of file, or a bank of a newer format.
  kDamaged,
  kLocator,  // The locator could not be loaded, failed, or gave an impossible answer.
  kCancelled,
};

// The library's one way to fail. what() names the cause.
class OCRMEM_API Error : public std::runtime_error {
 public:
  Error(ErrorCode code, const std::string& message) : std::runtime_error(message), code_(code) {}

  ErrorCode code() const noexcept { return code_; }

 private:
  ErrorCode code_;
};

// A database server is away or has no room for a client, so a later try may succeed.
class OCRMEM_API Unreachable : public Error {
 public:
  explicit Unreachable(const std::string& message) : Error(ErrorCode::kIo, message) {}
};

}  // namespace ocrmem
