#include <absl/strings/str_join.h>

#include <format>
#include <set>

#include "base/utf8.h"
#include "logs/commit.h"
#include "logs/compressed.h"
#include "logs/log_file.h"
#include "logs/sifting.h"
#include "logs/sources.h"
#include "logs/spool.h"
#include "ocrmem/logs.h"
#include "store/masking.h"
#include "store/validation.h"

namespace ocrmem {
namespace {

namespace fs = std::filesystem;

std::string list_skipped(const Transcript& transcript) {
  return absl::StrJoin(transcript.skipped(), ", ", absl::PairFormatter(": "));
}

}  // namespace

struct Import::State {
  void read(std::istream& stream, const std::string& name, const LogSource& source);
  void read_file(const fs::path& path);
  void read_folder(const fs::path& folder);

  ImportOptions options;
  ImportReport report{};
  Spool spool{};
  std::vector<Run> runs{};
  Upkeep upkeep{};
  SourceNames names{};
  std::set<fs::path> files_taken{};
};

void Import::State::read(std::istream& stream, const std::string& name, const LogSource& source) {
  LineReader lines(stream, name);
  std::size_t line = 0;
  std::size_t repeated = 0;
  std::size_t steps = 0;
  Transcript transcript(options, source, [&](Entry&& entry) {
    validate(entry.step);
    const Masking masking = !options.mask_secrets || transcript.is_in_export ? Masking::kOff
                            : mask_secrets(entry.step)                       ? Masking::kChanged
                                                                             : Masking::kNoneFound;
    entry.run += runs.size();
    ++steps;
    if (!spool.add(std::move(entry), std::format("{}:{}", name, line), masking, options.replace))
      ++repeated;
  });
  LogReading reading;
  spool.atomically([&] {
    reading = read_log(lines, transcript, line);
    transcript.finish();
  });
  if (steps == 0 && reading.format != "native" && !reading.format.empty() &&
      !reading.is_unfinished) {
    throw NotALog(std::format("{}: read as {}, it holds no message, call or result{}{}", name,
                              reading.format, transcript.skipped().empty() ? "" : ", only ",
                              list_skipped(transcript)));
  }
  report.repeated += repeated;
  std::ranges::move(transcript.runs(), std::back_inserter(runs));
  Upkeep& carried = transcript.upkeep();
  std::ranges::move(carried.tombstones, std::back_inserter(upkeep.tombstones));
  std::ranges::move(carried.landmarks, std::back_inserter(upkeep.landmarks));
  for (auto& [owner, retention] : carried.retentions)
    upkeep.retentions[owner] = std::move(retention);
  for (const auto& [type, count] : transcript.skipped()) report.skipped[type] += count;
  for (const std::string& field : transcript.ignored_fields())
    report.warnings.push_back(
        std::format("{}: the field {} is unknown, and is ignored", name, field));
  if (steps == 0) report.warnings.push_back(name + ": it holds no step");
  std::ranges::move(reading.warnings, std::back_inserter(report.warnings));
  for (const fs::path& file : transcript.files_taken()) files_taken.insert(fs::canonical(file));
}

void Import::State::read_file(const fs::path& path) {
  read(*open_uncompressed(path), path.string(), names.source_of(path));
}

void Import::State::read_folder(const fs::path& folder) {
  const std::vector<fs::path> files = files_under(folder);
  for (const fs::path& file : files) {
    if (is_named_like_a_log(file)) names.expect(file);
  }
  for (const fs::path& file : files) {
    if (!files_taken.empty() && files_taken.contains(fs::canonical(file))) continue;
    try {
      if (!is_named_like_a_log(file)) throw NotALog(file.string() + ": not named like a log");
      read_file(file);
    } catch (const NotALog& error) {
      report.warnings.push_back(std::string("skipped ") + error.what());
    }
  }
}

Import::Import(const ImportOptions& options) : state_(std::make_unique<State>()) {
  validate_name("scope", usual_scope(options));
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

void Import::read(std::istream& stream, const std::string& name) { state_->read(stream, name, {}); }

ImportReport Import::commit(Store& store) {
  Storage& bank = Storage::of(store);
  ImportReport report = state_->report;
  std::vector<Run> runs = state_->runs;
  const Sifted sifted = sift(state_->spool, runs, bank, state_->options, report);
  write_import(state_->spool, runs, sifted, state_->upkeep, bank, state_->options, report);
  return report;
}

}  // namespace ocrmem
