#pragma once

#include <map>
#include <set>

#include "store/meta_filter.h"
#include "store/storage.h"

namespace ocrmem {

// A Filter, as a query and the conditions that a query does not have. Give it a run's steps in
// stored order.
class Sieve {
 public:
  Sieve(Reader& reader, std::string_view scope, const Filter& filter);

  StepQuery query() const;
  bool allows(const StoredStep& stored);

 private:
  std::string tool_of(const StoredStep& stored);

  Reader& reader_;
  std::string_view scope_;
  const Filter& filter_;
  MetaFilter meta_;
  std::set<std::string> ended_so_;
  std::map<std::pair<std::string, std::string>, std::string> open_calls_;
};

}  // namespace ocrmem
