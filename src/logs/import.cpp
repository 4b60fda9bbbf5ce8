#include <absl/strings/ascii.h>
#include <absl/strings/str_join.h>

#include <format>
#include <set>

#include "base/utf8.h"
#include "logs/log_file.h"
#include "logs/spool.h"
#include "ocrmem/logs.h"
#include "store/database.h"
#include "store/masking.h"
#include "store/validation.h"

namespace ocrmem {
namespace {

namespace fs = std::filesystem;

// A batch holds the write lock for well under a second.
constexpr std::size_t kBatchSteps = 2000;
constexpr std::size_t kBatchBytes = 1 << 20;

// With its folder, since every run's log may have the same name.
std::string episode_name_of(const fs::path& file) {
  const fs::path full = fs::absolute(file).lexically_normal();
  return fs::is_regular_file(file)
             ? one_line((full.parent_path().filename() / full.stem()).string(), 200)
             : "";
}

// By stem, so that a.json comes before a.part-2.json.
std::vector<fs::path> files_under(const fs::path& folder) {
  std::vector<fs::path> files;
  for (fs::recursive_directory_iterator entry(folder), end; entry != end; ++entry) {
    if (entry->path().filename().string().starts_with('.')) {
      entry.disable_recursion_pending();
    } else if (entry->is_regular_file()) {
      files.push_back(*entry);
    }
  }
  std::ranges::sort(files, {}, [](const fs::path& file) {
    return std::tuple(file.parent_path(), file.stem(), file.extension());
  });
  return files;
}

bool is_named_like_a_log(const fs::path& file) {
  static const std::set<std::string> kExtensions = {".json", ".jsonl", ".ndjson",
                                                    ".traj", ".log",   ".txt"};
  return kExtensions.contains(absl::AsciiStrToLower(file.extension().string()));
}

}  // namespace

struct Import::State {
  void read(std::istream& stream, const std::string& name, const std::string& episode);
  void read_file(const fs::path& path);
  void read_folder(const fs::path& folder);
  std::size_t drop_stored(const Store& store);

  ImportOptions options;
  ImportReport report{};
  Spool spool{};
};

void Import::State::read(std::istream& stream, const std::string& name,
                         const std::string& episode) {
  LineReader lines(stream, name);
  std::size_t line = 0;
  std::size_t repeated = 0;
  std::size_t steps = 0;
  const auto add = [&](Step&& step) {
    validate(step);
    if (options.mask_secrets) mask_secrets(step);
    ++steps;
    if (!spool.add(std::move(step), std::format("{}:{}", name, line), options.replace)) ++repeated;
  };
  Transcript transcript(options, episode, {add, std::bind_front(&Spool::add_ending, &spool)});
  std::optional<std::size_t> unfinished;
  spool.atomically([&] {
    unfinished = read_log(lines, transcript, line);
    transcript.finish();
  });
  report.repeated += repeated;
  for (const auto& [type, count] : transcript.skipped()) report.skipped[type] += count;
  for (const std::string& field : transcript.ignored_fields())
    report.warnings.push_back(
        std::format("{}: the field {} is unknown, and is ignored", name, field));
  if (steps == 0) report.warnings.push_back(name + ": it holds no step");
  if (unfinished) {
    report.warnings.push_back(std::format(
        "{}:{}: the last line is unfinished, and is left for next time", name, *unfinished));
  }
}

void Import::State::read_file(const fs::path& path) {
  std::ifstream file = open_file(path);
  read(file, path.string(), episode_name_of(path));
}

void Import::State::read_folder(const fs::path& folder) {
  for (const fs::path& file : files_under(folder)) {
    try {
      if (!is_named_like_a_log(file)) throw NotALog(file.string() + ": not named like a log");
      read_file(file);
    } catch (const NotALog& error) {
      report.warnings.push_back(std::string("skipped ") + error.what());
    }
  }
}

// Throws on a conflict. Returns how many steps are left.
std::size_t Import::State::drop_stored(const Store& store) {
  return spool.keep_if([&](Step&& step, std::string_view origin) {
    const auto stored = store.get(step.scope, step.id);
    if (!stored || options.replace) return true;
    if (Database::of(store).masks_secrets()) mask_secrets(step);
    if (!repeats_in_a_log(step, *stored))
      throw Error(ErrorCode::kConflict, std::format("{}: {}", origin, conflict_with(step).what()));
    ++report.repeated;
    return false;
  });
}

Import::Import(const ImportOptions& options) : state_(std::make_unique<State>()) {
  validate_name("scope", options.scope);
  if (!options.format.empty() && std::ranges::count(log_formats(), options.format) == 0) {
    throw Error(ErrorCode::kInvalidArgument,
                std::format("there is no format {}, only {}", quote(options.format),
                            absl::StrJoin(log_formats(), ", ")));
  }
  state_->options = options;
}

Import::Import(Import&&) noexcept = default;
Import& Import::operator=(Import&&) noexcept = default;
Import::~Import() = default;

void Import::read(const fs::path& path) try {
  if (fs::is_directory(path)) {
    state_->read_folder(path);
  } else {
    state_->read_file(path);
  }
} catch (const fs::filesystem_error& error) {
  throw Error(ErrorCode::kIo,
              std::format("{}: {}", (error.path1().empty() ? path : error.path1()).string(),
                          error.code().message()));
}

void Import::read(std::istream& stream, const std::string& name) { state_->read(stream, name, ""); }

ImportReport Import::commit(Store& store) {
  const ImportOptions& options = state_->options;
  const std::size_t total = state_->drop_stored(store);
  ImportReport report = state_->report;
  std::vector<Step> batch;
  std::size_t bytes = 0;
  std::size_t done = 0;
  state_->spool.for_each([&](Step&& step, std::string_view) {
    bytes += size_of(step);
    batch.push_back(std::move(step));
    if (++done < total && batch.size() < kBatchSteps && bytes < kBatchBytes) return;
    for (const Added& added : store.add_all(
             batch, {.replace = options.replace, .stamp = false, .revive = options.revive})) {
      ++(added.stored ? report.added : added.forgotten ? report.forgotten : report.repeated);
    }
    batch.clear();
    bytes = 0;
    if (options.on_progress) options.on_progress(done, total);
  });
  state_->spool.end_episodes(Database::of(store));
  return report;
}

}  // namespace ocrmem
