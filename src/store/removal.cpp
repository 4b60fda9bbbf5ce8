#include "store/removal.h"

#include <vector>

#include "store/screen_steps.h"
#include "store/shapes.h"

namespace ocrmem {

void Removal::add(const StoredStep& stored) {
  keys.insert(stored.key);
  episodes.insert(stored.step.episode);
  for (const std::string& image : stored.image_names)
    screen_ids.insert(screen_id(stored.step.id, image));
}

void Removal::apply(Writer& writer, std::string_view scope) {
  if (keys.empty()) return;
  std::vector<StepName> names;
  for (const std::string& id : screen_ids) names.push_back({scope, id});
  for (const Whereabouts& screen :
       names.empty() ? std::vector<Whereabouts>() : writer.look_up(names)) {
    if (screen.presence != Presence::kStored) continue;
    keys.insert(screen.key);
    episodes.insert(screen.episode);
  }
  writer.remove(scope_of(*keys.begin()), std::vector(keys.begin(), keys.end()));
}

void Removal::prune(Writer& writer) const {
  if (!keys.empty())
    writer.prune(scope_of(*keys.begin()), std::vector(episodes.begin(), episodes.end()));
}

void pack_blocks(Writer& writer, const ScopeState& scope, std::int64_t steps_before,
                 const std::set<std::int64_t>& removed) {
  const std::int64_t full = scope.steps_made / kStepsInBlock;
  std::set<std::int64_t> blocks;
  for (std::int64_t block = steps_before / kStepsInBlock; block < full; ++block)
    blocks.insert(block);
  for (const std::int64_t key : removed) blocks.insert((count_of(key) - 1) / kStepsInBlock);
  for (const std::int64_t block : blocks) {
    const std::int64_t last = first_key(scope.number) + (block + 1) * kStepsInBlock;
    if (block < full) writer.put_shapes(last, writer.shapes(last - kStepsInBlock, last));
  }
}

}  // namespace ocrmem
