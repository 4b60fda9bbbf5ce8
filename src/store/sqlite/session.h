#pragma once

#include "store/sqlite/connection.h"
#include "store/storage.h"

namespace ocrmem::sql {

// The seam's operations, inside the caller's transaction.
class Session final : public Writer {
 public:
  explicit Session(Connection& connection) : connection_(connection) {}

  // In reading.cpp.
  std::vector<std::string> scopes() override;
  ScopeState scope(std::string_view name) override;
  std::vector<StoredEpisode> episodes(std::string_view scope,
                                      std::optional<std::string_view> name) override;
  std::vector<DatedEpisode> latest_episodes(std::string_view scope, std::string_view start,
                                            std::int64_t limit) override;
  std::vector<EpisodeSummary> summarise_episodes(const EpisodeOptions& options,
                                                 std::int64_t request_bytes) override;
  std::vector<Whereabouts> look_up(std::span<const StepName> names) override;
  std::vector<StoredStep> steps(const StepQuery& query) override;
  std::optional<Image> image(std::string_view scope, std::string_view name) override;
  std::vector<ImageUse> image_uses(std::optional<std::string_view> scope, bool with_blank) override;

  Stats stats() override;
  std::vector<std::string> faults() override;

  // In bookkeeping.cpp.
  std::vector<Tombstone> tombstones(std::optional<std::int64_t> owner) override;
  std::vector<Landmark> landmarks(std::optional<std::int64_t> owner) override;
  std::vector<Tombstone> tombstones_in(std::int64_t thread) override;
  std::vector<Landmark> find_landmarks(std::span<const std::int64_t> digests) override;
  Legacy legacy(std::string_view scope) override;
  std::map<std::string, std::string> notes(const NoteKey& key) override;
  std::map<std::int64_t, Retention> retentions() override;
  std::vector<Fact> facts(std::optional<std::int64_t> owner) override;
  void put_facts(std::span<const Fact> facts) override;
  void drop_facts(std::int64_t owner, std::string_view kind) override;
  void bury(std::span<const Tombstone> tombstones) override;
  void unbury(std::span<const std::int64_t> digests) override;
  void put_landmarks(std::span<const Landmark> landmarks) override;
  void put_note(const NoteKey& key, std::string_view name, std::string_view value) override;
  void set_retention(std::int64_t owner, const std::optional<Retention>& retention) override;

  // In searching.cpp.
  Survey survey(const SurveyRequest& request) override;
  std::vector<std::int64_t> scan(const TextScan& texts) override;
  std::string shapes(std::int64_t after_key, std::int64_t last) override;
  std::vector<std::vector<TermCount>> postings(std::int64_t scope, std::uint32_t newest,
                                               std::span<const TermRequest> terms) override;
  std::vector<std::vector<std::string>> terms_starting(
      std::int64_t scope, std::uint32_t newest, std::span<const std::string> starts) override;
  Excerpts excerpts(std::span<const SegmentAddress> segments, Opening opening) override;
  std::vector<std::string> vectors(std::span<const SegmentAddress> segments,
                                   std::int64_t encoder) override;

  // In writing.cpp.
  std::vector<ScopeState> make_scopes(std::span<const std::string_view> names) override;
  void save_scopes(std::span<const ScopeState> scopes) override;
  void rename_scope(std::int64_t scope, std::string_view name,
                    std::span<const Checksum> checksums) override;
  void insert(std::span<const NewStep> steps) override;
  void insert_derived(std::span<const NewStep> steps) override;
  void put_shapes(std::int64_t key, std::string_view pack) override;
  void remove(std::int64_t scope, std::span<const std::int64_t> keys) override;
  void prune(std::int64_t scope, std::span<const std::string> episodes) override;

  std::int64_t end_episodes(std::span<const Ending> endings) override;
  void join_sessions(std::span<const Membership> members) override;
  void note_blank_image(std::string_view scope, std::string_view name) override;
  void add_restores(std::string_view asker, std::span<const Restore> restores,
                    int capacity) override;
  void put_vectors(std::span<const SegmentAddress> segments, std::int64_t encoder,
                   std::span<const std::string> vectors) override;

 private:
  // Zero if there is none.
  std::int64_t scope_number(std::string_view name);
  std::optional<std::int64_t> episode_number(std::int64_t scope, std::string_view name);
  std::optional<std::int64_t> step_key(std::int64_t scope, std::string_view id);
  std::vector<std::string> image_names(std::int64_t key);
  // The time before which the scope's steps have expired, if it has a retention period.
  std::optional<std::int64_t> horizon(std::string_view scope);

  Connection& connection_;
};

}  // namespace ocrmem::sql
