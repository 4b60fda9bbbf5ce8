#pragma once

#include <filesystem>
#include <functional>
#include <memory>
#include <type_traits>

#include "ocrmem/error.h"
#include "store/records.h"

// The seam between a bank and the database that holds it. Each operation is whole and batched, so
// that over a network it costs one round trip.
namespace ocrmem {

// Changing a durable table needs a new format version and a migration.
inline constexpr int kFormatVersion = 3;
// Changing the segmenter, the layout, the terms or a derived table needs a new layout version.
inline constexpr int kLayoutVersion = 3;

inline constexpr std::int64_t kLandmarksPerDigest = 4;

class Reader {
 public:
  virtual ~Reader() = default;

  // Scopes and episodes come in the order in which they were made.
  virtual std::vector<std::string> scopes() = 0;
  virtual ScopeState scope(std::string_view name) = 0;
  virtual std::vector<StoredEpisode> episodes(std::string_view scope,
                                              std::optional<std::string_view> name) = 0;
  // Those whose names start so, by the times of their last steps, newest first.
  virtual std::vector<DatedEpisode> latest_episodes(std::string_view scope, std::string_view start,
                                                    std::int64_t limit) = 0;
  // Each request is the first `request_bytes` as they are stored.
  virtual std::vector<EpisodeSummary> summarise_episodes(const EpisodeOptions& options,
                                                         std::int64_t request_bytes) = 0;
  virtual std::vector<Whereabouts> look_up(std::span<const StepName> names) = 0;
  virtual std::vector<StoredStep> steps(const StepQuery& query) = 0;
  virtual std::optional<Image> image(std::string_view scope, std::string_view name) = 0;
  // In the order of their steps. A blank image is one from which nothing could be read.
  virtual std::vector<ImageUse> image_uses(std::optional<std::string_view> scope,
                                           bool with_blank) = 0;
  // These two are in order of digest.
  virtual std::vector<Tombstone> tombstones(std::optional<std::int64_t> owner) = 0;
  virtual std::vector<Landmark> landmarks(std::optional<std::int64_t> owner) = 0;
  virtual std::vector<Tombstone> tombstones_in(std::int64_t thread) = 0;
  // In the order of the digests, and no more than kLandmarksPerDigest for each.
  virtual std::vector<Landmark> find_landmarks(std::span<const std::int64_t> digests) = 0;
  virtual Legacy legacy(std::string_view scope) = 0;
  // By name.
  virtual std::map<std::string, std::string> notes(const NoteKey& key) = 0;
  // By owner_of() the scope.
  virtual std::map<std::int64_t, Retention> retentions() = 0;
  // By owner, kind and name.
  virtual std::vector<Fact> facts(std::optional<std::int64_t> owner) = 0;
  // The keys, in order. Some may have expired.
  virtual std::vector<std::int64_t> scan(const TextScan& texts) = 0;

  // Without retention periods.
  virtual Stats stats() = 0;
  // Those that only this kind of storage can see.
  virtual std::vector<std::string> faults() = 0;

  virtual Survey survey(const SurveyRequest& request) = 0;
  // One pack of the steps in this range, made afresh from their rows.
  virtual std::string shapes(std::int64_t after_key, std::int64_t last) = 0;
  // For each term, the segments up to number `newest` that hold it. Some may have gone.
  virtual std::vector<std::vector<TermCount>> postings(std::int64_t scope, std::uint32_t newest,
                                                       std::span<const TermRequest> terms) = 0;
  // For each start, the stemmed words and backward terms of those segments that have it. Other
  // terms may come too, even other scopes', so only its postings tell whether one counts.
  virtual std::vector<std::vector<std::string>> terms_starting(
      std::int64_t scope, std::uint32_t newest, std::span<const std::string> starts) = 0;
  virtual Excerpts excerpts(std::span<const SegmentAddress> segments, Opening opening) = 0;
  // Empty for a segment that has none from this encoder.
  virtual std::vector<std::string> vectors(std::span<const SegmentAddress> segments,
                                           std::int64_t encoder) = 0;
};

class Writer : public Reader {
 public:
  // Makes those that are new, in order. The names must differ.
  virtual std::vector<ScopeState> make_scopes(std::span<const std::string_view> names) = 0;
  // All but their revisions.
  virtual void save_scopes(std::span<const ScopeState> scopes) = 0;
  // With their images and episodes. A new episode starts its scope's unnamed asker afresh.
  virtual void insert(std::span<const NewStep> steps) = 0;
  virtual void insert_derived(std::span<const NewStep> steps) = 0;
  // Under the last key of its block. An empty one is deleted.
  virtual void put_shapes(std::int64_t key, std::string_view pack) = 0;
  // The steps with all their rows, and the images that no other has. They then wait for erase().
  virtual void remove(std::int64_t scope, std::span<const std::int64_t> keys) = 0;
  // Deletes those of the episodes that are empty, with their restores and notes, and the scope if
  // it is.
  virtual void prune(std::int64_t scope, std::span<const std::string> episodes) = 0;
  virtual void bury(std::span<const Tombstone> tombstones) = 0;
  virtual void unbury(std::span<const std::int64_t> digests) = 0;
  // Also clears their restores. Returns how many of the episodes exist.
  virtual std::int64_t end_episodes(std::span<const Ending> endings) = 0;
  virtual void join_sessions(std::span<const Membership> members) = 0;
  virtual void put_landmarks(std::span<const Landmark> landmarks) = 0;
  virtual void put_facts(std::span<const Fact> facts) = 0;
  virtual void drop_facts(std::int64_t owner, std::string_view kind) = 0;
  // No scope may have the name, which is a part of each step's checksum.
  virtual void rename_scope(std::int64_t scope, std::string_view name,
                            std::span<const Checksum> checksums) = 0;
  // It is passed over if its scope or episode does not exist.
  virtual void put_note(const NoteKey& key, std::string_view name, std::string_view value) = 0;
  virtual void set_retention(std::int64_t owner, const std::optional<Retention>& retention) = 0;
  virtual void note_blank_image(std::string_view scope, std::string_view name) = 0;

  // These two pass over what has been forgotten since it was read. Restores are of one scope and
  // oldest first, and only the asker's newest `capacity` are kept.
  virtual void add_restores(std::string_view asker, std::span<const Restore> restores,
                            int capacity) = 0;
  virtual void put_vectors(std::span<const SegmentAddress> segments, std::int64_t encoder,
                           std::span<const std::string> vectors) = 0;
};

// Thread-safe. If a connection is lost, a piece of work is run again from its start, but a write
// takes effect only once.
class Storage {
 public:
  using Scopes = std::span<const std::string_view>;

  explicit Storage(const StoreOptions& options) : options_(options) {}
  virtual ~Storage() = default;

  static Storage& of(const Store& store) { return *store.storage_; }

  const StoreOptions& options() const { return options_; }

  // Returns `work(reader)`, which sees one snapshot.
  template <typename Work>
  auto read(const Work& work) {
    return result_of(Snapshots::kOne, work);
  }

  // As read(), but each operation may see a later snapshot, which saves a round trip.
  template <typename Work>
  auto ask(const Work& work) {
    return result_of(Snapshots::kSeveral, work);
  }

  // Commits unless `work` throws. No other writer changes these scopes meanwhile.
  virtual void write(Scopes scopes, const std::function<void(Writer&)>& work) = 0;
  // The same for work that may take long. Other writers wait for it, whatever that takes.
  virtual void write_at_length(Scopes scopes, const std::function<void(Writer&)>& work) = 0;
  // For what a recall records: a locked, read-only or full bank still answers.
  virtual void write_if_possible(std::string_view scope,
                                 const std::function<void(Writer&)>& work) = 0;

  // Gets rid of what is left of removed steps, and returns how many were waiting.
  virtual std::int64_t erase() = 0;
  // As erase(), but it never takes long or fails, and so may leave the work for later.
  virtual void erase_soon() = 0;
  virtual void await_erasure() {}
  virtual void rebuild() = 0;
  // Makes an empty file an SQLite bank that holds a snapshot.
  virtual void copy_to(const std::filesystem::path& file) = 0;

 protected:
  enum class Snapshots : std::uint8_t { kOne, kSeveral };
  static constexpr std::chrono::milliseconds kPatienceOfRecall{100};

  std::chrono::milliseconds patience() const {
    return options_.busy_timeout.value_or(std::chrono::seconds(30));
  }
  bool waits_for_upkeep() const { return !options_.busy_timeout; }

  virtual void run_reader(Snapshots snapshots, const std::function<void(Reader&)>& work) = 0;

 private:
  template <typename Work>
  auto result_of(Snapshots snapshots, const Work& work) {
    using Result = std::invoke_result_t<Work, Reader&>;
    if constexpr (std::is_void_v<Result>) {
      run_reader(snapshots, work);
    } else {
      Result result{};
      run_reader(snapshots, [&](Reader& reader) { result = work(reader); });
      return result;
    }
  }

  StoreOptions options_;
};

std::shared_ptr<Storage> open_sqlite(const std::filesystem::path& path,
                                     const StoreOptions& options);
std::shared_ptr<Storage> open_postgres(const std::string& url, const StoreOptions& options);

}  // namespace ocrmem
