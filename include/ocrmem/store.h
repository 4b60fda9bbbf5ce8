#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "ocrmem/error.h"
#include "ocrmem/export.h"
#include "ocrmem/filter.h"
#include "ocrmem/limits.h"
#include "ocrmem/step.h"

namespace ocrmem {

struct StoreOptions {
  bool create = true;  // Otherwise a missing file is ErrorCode::kNotFound.
  // The longest that a write waits for another. By default it is 30 seconds, and the time that a
  // forget, a compaction or a migration holds the bank does not count.
  std::optional<std::chrono::milliseconds> busy_timeout{};
  // Replaces keys, tokens and passwords in a step's text and metadata before it is stored.
  bool mask_secrets = true;
  bool read_only = false;  // Changes nothing, so a bank of an older format is read as it is.
};

struct AddOptions {
  bool replace = false;  // Overwrites a step with the same id, which keeps its place.
  bool stamp = true;     // Gives a step with no time the present one.
  bool revive = true;    // If false, a step whose id was forgotten is left out.
};

struct Added {
  std::string id{};
  bool stored = false;     // False if the bank held this very step already, or it was left out.
  bool forgotten = false;  // See AddOptions::revive.
  bool masked = false;     // A secret was taken out of it.
};

struct ListOptions {
  std::string scope = "default";
  Filter filter{};
  std::optional<std::string> after{};  // The last id of the previous call.
  std::size_t limit = SIZE_MAX;
};

struct Episode {
  std::string name{};
  bool ended = false;
  std::string outcome{};
  // The session that it is a part of, as a stretch after a compaction or a sub-agent's run is.
  std::string session{};
  std::string agent{};  // Such as codex, if a hook or a log's format told.

  bool operator==(const Episode&) const = default;
};

struct EpisodeOptions {
  std::string scope = "default";
  std::optional<Time> since{};  // Only the episodes that were under way between these.
  std::optional<Time> until{};
  std::optional<std::string> outcome{};
};

struct EpisodeSummary {
  Episode episode{};
  std::optional<Time> first{};  // Of its steps' times, if they have any.
  std::optional<Time> last{};
  std::int64_t steps = 0;
  std::int64_t text_bytes = 0;
  std::string request{};  // The start of the user's first step, on one line.
};

// The steps of one scope that meet every condition given. Give at least one, or else `all`.
struct ForgetOptions {
  std::string scope{};  // No default: it must be named.
  // With the episodes that are parts of its session. If it is the only condition, the hook and
  // imports also leave out the session's later steps.
  std::optional<std::string> episode{};
  std::optional<std::vector<std::string>> ids{};
  std::optional<Time> older_than{};  // A step with no time ages from when it was stored.
  bool defer = false;                // Leaves the erasing of their bytes to compact().
  bool all = false;                  // The whole scope, with its retention period.
};

struct Compaction {
  std::size_t expired = 0;  // Steps that were older than their scope's retention period.
  std::size_t erased = 0;   // Those, and the steps that were waiting.
};

struct ScopeStats {
  std::string name{};
  std::int64_t episodes = 0;
  std::int64_t steps = 0;
  std::int64_t segments = 0;
  std::int64_t images = 0;
  std::int64_t text_bytes = 0;
  std::optional<std::chrono::seconds> retention{};
  std::int64_t blank_images = 0;  // Those that have no words, or cannot be decoded.
};

struct Stats {
  int format_version = 0;
  std::int64_t file_bytes = 0;
  std::vector<ScopeStats> scopes{};
  std::int64_t waiting = 0;  // Forgotten or replaced steps whose bytes compact() has yet to erase.
};

// Whether a bank's location is a PostgreSQL URL. A mistyped one counts, so that its password never
// goes into a file's name.
OCRMEM_API bool is_url(std::string_view location);
// Any secret counts, such as an OAuth secret or a SCRAM key. Throws if the URL cannot be read.
OCRMEM_API bool has_password(const std::string& url);

// The verbatim history, in one SQLite file or a PostgreSQL database. Threads and processes may
// share that, and threads a Store. Each call is atomic, and a write survives a crash or power cut
// once it returns. A step whose stored bytes have changed is never returned: that is
// ErrorCode::kDamaged.
class OCRMEM_API Store {
 public:
  // `path` may also be a postgresql:// URL. What is not a bank, or is of a newer format, is refused
  // and left untouched.
  static Store open(const std::filesystem::path& path, const StoreOptions& options = {});

  // The same id with the same content changes nothing; with other content it is a conflict. The
  // old text of a step that is replaced is erased at once in a small bank. In a large one, a thread
  // erases it after a pause, or when the bank is closed.
  Added add(const Step& step, const AddOptions& options = {});
  // All or none.
  std::vector<Added> add_all(std::span<const Step> steps, const AddOptions& options = {});

  std::optional<Step> get(std::string_view scope, std::string_view id) const;
  // By a name that a hit gave.
  std::optional<Image> image(std::string_view scope, std::string_view name) const;

  // The step with its neighbours in its episode, in stored order. The start of its id will do, if
  // no other has it.
  std::vector<Step> around(std::string_view scope, std::string_view id, int before = 2,
                           int after = 2) const;
  // In stored order.
  std::vector<Step> list(const ListOptions& options = {}) const;
  std::vector<std::string> scopes() const;
  std::vector<Episode> episodes(std::string_view scope) const;
  // The whole name, given it or a start of it that only one session has. Otherwise kNotFound.
  std::string episode_named(std::string_view scope, std::string_view name) const;
  // In the order in which they began, and in stored order if they have no times.
  std::vector<EpisodeSummary> summarise_episodes(const EpisodeOptions& options = {}) const;

  // Also lets the pages that the episode restored fade again. An empty outcome keeps the old one.
  void end_episode(std::string_view scope, std::string_view episode, std::string_view outcome = {});

  // Erases steps from every file of the bank, which it rewrites, and returns how many. If a reader
  // keeps the old bytes alive past the busy timeout, that is ErrorCode::kBusy: call it again.
  // PostgreSQL deletes their rows, and overwrites the bytes in its own time.
  std::size_t forget(const ForgetOptions& options);
  // Renames a scope, or joins it to another, and returns how many steps it had. What it forgot or
  // redacted stays out. Nothing changes if an id has other content there, or if the two keep their
  // steps for different periods.
  std::size_t move(std::string_view scope, std::string_view to);
  // Older steps are no longer returned, and compact() erases them. With none, they are kept for
  // good.
  void set_retention(std::string_view scope, std::optional<std::chrono::seconds> period);
  // Forgets the steps that have expired, and erases all that are waiting. It fails as forget()
  // does.
  Compaction compact();
  // Waits until the old text of the steps that were replaced through this Store has been erased.
  void await_erasure();

  Stats stats() const;
  // Reads the whole bank, and describes up to 100 faults. A sound bank has none.
  std::vector<std::string> check() const;
  // Makes the segments and the index again from the steps.
  void rebuild();
  // Writes a snapshot to a new file, which is an SQLite bank. Writers do not wait for it.
  void backup(const std::filesystem::path& path) const;

 private:
  friend class Storage;
  explicit Store(std::shared_ptr<class Storage> storage);

  std::shared_ptr<class Storage> storage_;
};

}  // namespace ocrmem
