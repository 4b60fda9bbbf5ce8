#include <chrono>
#include <map>
#include <string>
#include <vector>

#include "store/quotes.h"
#include "store/removal.h"
#include "store/screen_steps.h"
#include "store/sessions.h"
#include "store/steps.h"
#include "store/traces.h"
#include "store/validation.h"

namespace ocrmem {
namespace {

// Removes steps and what was read from their images, and leaves tombstones.
class Burial {
 public:
  Burial(Writer& writer, const ForgetOptions& options) : writer_(writer), options_(options) {}

  // Returns how many met the conditions.
  std::size_t run() {
    if (options_.episode) {
      for (const Episode& part : episodes_of_session(all_episodes(), *options_.episode))
        take_steps(part.name);
    } else {
      take_steps(std::nullopt);
    }
    const std::size_t count = removal_.keys.size();
    if (!options_.ids && !options_.older_than) mark_sessions();
    if (options_.all) writer_.set_retention(owner_of(options_.scope), std::nullopt);
    for (const std::string& id : removal_.screen_ids) add_tombstone(id, 0);
    if (!tombstones_.empty()) writer_.bury(tombstones_);
    if (count == 0) return 0;
    removal_.apply(writer_, options_.scope);
    removal_.prune(writer_);
    const ScopeState scope = writer_.scope(options_.scope);
    pack_blocks(writer_, scope, scope.steps_made, removal_.keys);
    return count;
  }

 private:
  std::vector<StoredEpisode> all_episodes() {
    std::vector<StoredEpisode> all = writer_.episodes(options_.scope, std::nullopt);
    for (const auto& [episode, last] : all)
      threads_[episode.name] = thread_of(options_.scope, thread_name(episode));
    return all;
  }

  std::int64_t thread_of_episode(const std::string& name) {
    // Asking for each is quicker only while they are few.
    constexpr std::size_t kFew = 8;
    if (!threads_.contains(name) && threads_.size() >= kFew) all_episodes();
    if (!threads_.contains(name)) {
      for (const auto& [episode, last] : writer_.episodes(options_.scope, name))
        threads_[name] = thread_of(options_.scope, thread_name(episode));
    }
    return threads_[name];
  }

  void take_steps(std::optional<std::string_view> episode) {
    const StepQuery query{.scope = options_.scope,
                          .ids = options_.ids,
                          .episode = episode,
                          .older_than = options_.older_than,
                          .with_expired = true};
    read_whole(writer_, query, [&](const std::vector<StoredStep>& steps) {
      for (const StoredStep& stored : steps) {
        removal_.add(stored);
        const bool is_read = stored.step.role == kScreenRole;  // It is in no log.
        Tombstone& tombstone =
            add_tombstone(stored.step.id, is_read ? 0 : thread_of_episode(stored.step.episode));
        if (!is_read) tombstone.trace = trace_of(stored.step);
        tombstone.key = stored.key;
      }
    });
  }

  // The default episode is where steps go that belong to no session.
  void mark_sessions() {
    std::set<std::string> names = removal_.episodes;
    if (options_.episode &&
        (!names.empty() ||
         !writer_.tombstones_in(thread_of(options_.scope, *options_.episode)).empty()))
      names.insert(*options_.episode);
    names.erase(Step().episode);
    for (const std::string& name : names)
      add_tombstone(mark_id(name), thread_of(options_.scope, name));
  }

  Tombstone& add_tombstone(std::string_view id, std::int64_t thread) {
    tombstones_.push_back(tombstone_of(options_.scope, id));
    tombstones_.back().thread = thread;
    return tombstones_.back();
  }

  Writer& writer_;
  const ForgetOptions& options_;
  Removal removal_;
  std::vector<Tombstone> tombstones_;
  std::map<std::string, std::int64_t> threads_;  // By episode.
};

std::int64_t erase_remains(Storage& storage, std::span<const std::string> scopes) try {
  for (const std::string& scope : scopes) cut_forgotten_quotes(storage, scope);
  return storage.erase();
} catch (const Error& error) {
  throw Error(error.code(), std::string(error.what()) +
                                ". The steps are deleted but their bytes are not yet erased: "
                                "compact, or forget again, to finish");
}

}  // namespace

std::size_t Store::forget(const ForgetOptions& options) {
  validate_name("scope", options.scope);
  if (options.episode) validate_name("episode", *options.episode);
  if (options.all == (options.episode || options.ids || options.older_than)) {
    throw Error(ErrorCode::kInvalidArgument,
                "to forget, either name an episode, ids or an age, or ask for all of the scope");
  }
  std::size_t count = 0;
  storage_->write_at_length({{options.scope}},
                            [&](Writer& writer) { count = Burial(writer, options).run(); });
  if (!options.defer) erase_remains(*storage_, {&options.scope, 1});
  return count;
}

void Store::set_retention(std::string_view scope, std::optional<std::chrono::seconds> period) {
  validate_name("scope", scope);
  std::optional<Retention> retention;
  if (period) {
    validate_retention(*period);
    retention = {std::string(scope), *period};
  }
  storage_->write({&scope, 1},
                  [&](Writer& writer) { writer.set_retention(owner_of(scope), retention); });
}

Compaction Store::compact() {
  const auto retentions = storage_->ask([](Reader& reader) { return reader.retentions(); });
  Compaction done;
  for (const std::string& scope : scopes()) {
    if (const auto own = retentions.find(owner_of(scope)); own != retentions.end())
      done.expired +=
          forget({.scope = scope, .older_than = time_now() - own->second.period, .defer = true});
  }
  done.erased = erase_remains(*storage_, scopes());
  return done;
}

void Store::await_erasure() { storage_->await_erasure(); }

}  // namespace ocrmem
