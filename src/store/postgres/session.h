#pragma once

#include "store/postgres/connection.h"
#include "store/storage.h"

namespace ocrmem::pg {

// The number of the scope that $1 names.
inline constexpr std::string_view kNamedScope = "(SELECT number FROM scope WHERE name = $1)";

// The seam's operations. One that returns nothing only queues its statements, which travel with the
// next that does, or with the commit.
class Session final : public Writer {
 public:
  enum class Kind : std::uint8_t { kSnapshot, kSnapshotEach, kWrite, kLongWrite };

  // A writer holds the locks of `scopes` until it ends.
  Session(Connection& connection, Kind kind, std::chrono::milliseconds patience,
          Storage::Scopes scopes = {});

  // Takes over a transaction that the caller has begun.
  void go_on() { has_begun_ = true; }
  // Commits if it has begun.
  void commit();

  // A write leaves a receipt, by which a client that missed the reply to its commit learns that it
  // took effect.
  void leave_receipt(std::int64_t token);
  bool has_receipt(std::int64_t token);

  // For a writer that has waited in vain for these scopes. It ends the transactions of clients that
  // hold them and have long been silent, and returns whether a long write holds them.
  static bool look_into_wait(Connection& connection, Storage::Scopes scopes);

  // In upkeep.cpp.
  Stats stats() override;
  std::vector<std::string> faults() override;
  void delete_derived(std::string_view scope);
  // The numbers of steps that have ever been removed, and erased.
  std::pair<std::int64_t, std::int64_t> removed_and_erased();
  void note_erased(std::int64_t count);

  // In postings.cpp.
  std::vector<std::vector<TermCount>> postings(std::int64_t scope, std::uint32_t newest,
                                               std::span<const TermRequest> terms) override;
  std::vector<std::vector<std::string>> terms_starting(
      std::int64_t scope, std::uint32_t newest, std::span<const std::string> starts) override;
  // The scopes whose postings still have removed segments, and a step towards
  // purging one: false once it is done.
  std::vector<std::string> scopes_to_purge();
  bool purge_a_block(std::string_view scope);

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
  template <typename... Values>
  Rows send(const std::string& statement, const Values&... values) {
    begin();
    return connection_.send(as_if_migrated(statement), values...);
  }

  template <typename... Values>
  Rows query(const std::string& statement, const Values&... values) {
    Rows rows = send(statement, values...);
    wait();
    return rows;
  }

  void begin();
  void wait();
  Rows send_scope(std::string_view name);
  static ScopeState scope_in(Rows& rows);
  void insert_postings(std::span<const NewStep> steps);
  void delete_postings(std::int64_t scope);
  void delete_old_receipts();
  // An expression for the time before which the scope's steps have expired, or null.
  static std::string horizon_of(std::string_view scope);
  std::string as_if_migrated(const std::string& statement) const;

  Connection& connection_;
  Kind kind_;
  std::chrono::milliseconds patience_;
  Numbers locks_;
  bool has_begun_ = false;
  std::int64_t removed_ = 0;
};

}  // namespace ocrmem::pg
