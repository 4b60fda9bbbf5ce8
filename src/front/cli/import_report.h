#pragma once

#include <format>

#include "front/cli/output.h"
#include "ocrmem/logs.h"

namespace ocrmem::cli {

inline std::string summary_of(const ImportReport& report) {
  std::string summary = std::format("{} added, {} already stored", report.added, report.repeated);
  if (report.forgotten > 0) summary += std::format(", {} left forgotten", report.forgotten);
  if (report.masked > 0) summary += std::format(", {} with secrets masked", report.masked);
  return summary;
}

inline void print_warnings(const ImportReport& report) {
  for (const std::string& warning : report.warnings) std::cerr << "ocrmem: " << warning << '\n';
}

}  // namespace ocrmem::cli
