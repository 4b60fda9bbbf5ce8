#pragma once

#include <functional>
#include <span>
#include <vector>

#include "ocrmem/recall.h"
#include "recall/read/page_reader.h"

namespace ocrmem {

// All that was read for a query.
struct Shortlist {
  Plan plan;
  std::vector<Candidate> boxes{};
  StepNotes notes{};
  bool known_to_ranker = false;  // As in Location.
  Recall account{};              // Of the locator's work: the pages, and what they cost.
};

// Draws planned pages, and has the locator point at their boxes. Thread-safe.
class PageSearch {
 public:
  // `options` must outlive it.
  PageSearch(Storage& storage, const BankOptions& options)
      : storage_(storage), options_(options), renderer_(options.renderer) {}

  // No transaction is open while the locator runs, and what is forgotten meanwhile is dropped.
  Shortlist run(std::string_view query, Plan planned, const RecallOptions& recall,
                const std::function<bool(const Hit&)>& leave_out) const;

 private:
  void locate_in(std::span<LoadedPage> batch, std::string_view query, const RecallOptions& recall,
                 Shortlist& shortlist) const;

  Storage& storage_;
  const BankOptions& options_;
  Renderer renderer_;
};

}  // namespace ocrmem
