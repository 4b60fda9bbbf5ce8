#include <algorithm>

#include "ocrmem/store.h"
#include "store/sieve.h"
#include "store/steps.h"

namespace ocrmem {

std::vector<Step> Store::list(const ListOptions& options) const {
  return storage_->read([&](Reader& reader) {
    Sieve sieve(reader, options.scope, options.filter);
    StepQuery query = sieve.query();
    if (options.after)
      query.after = count_of(require_step(reader, options.scope, *options.after).key);
    query.limit = static_cast<std::int64_t>(std::min<std::size_t>(options.limit, INT64_MAX));
    std::vector<std::string> ids;
    read_in_pages(reader, query, [&](std::vector<StoredStep>& page) {
      for (StoredStep& each : page) {
        if (ids.size() < options.limit && sieve.allows(each))
          ids.push_back(std::move(each.step.id));
      }
      return ids.size() < options.limit;
    });
    return read_sound_steps(reader, {.scope = options.scope, .ids = std::move(ids)});
  });
}

}  // namespace ocrmem
