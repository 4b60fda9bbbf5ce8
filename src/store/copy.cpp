#include "store/copy.h"

#include "store/steps.h"
#include "store/writing.h"

namespace ocrmem {

void copy_bank(Reader& from, Storage& to) {
  for (const std::string& scope : from.scopes()) {
    const bool masks_images = from.scope(scope).masks_images;
    read_whole(from, {.scope = scope}, [&](std::vector<StoredStep>& batch) {
      std::vector<Prepared> steps;
      for (const StoredStep& each : batch) {
        require_sound(each);
        steps.push_back(prepare(each.step, false));
        steps.back().stored = each.stored;
      }
      add_prepared(to, steps, {}, masks_images);
    });
    const std::vector<StoredEpisode> episodes = from.episodes(scope, std::nullopt);
    std::vector<Ending> endings;
    std::vector<Membership> members;
    for (const auto& [episode, last] : episodes) {
      if (episode.ended) endings.push_back({scope, episode.name, episode.outcome});
      if (!episode.session.empty()) members.push_back({scope, episode.name, episode.session});
    }
    to.write({{scope}}, [&](Writer& writer) {
      writer.end_episodes(endings);
      writer.join_sessions(members);
    });
  }
  std::vector<Tombstone> tombstones = from.tombstones(std::nullopt);
  for (Tombstone& each : tombstones) each.key = 0;
  to.write({}, [&](Writer& writer) {
    writer.bury(tombstones);
    writer.put_landmarks(from.landmarks(std::nullopt));
    for (const auto& [owner, retention] : from.retentions()) writer.set_retention(owner, retention);
  });
}

}  // namespace ocrmem
