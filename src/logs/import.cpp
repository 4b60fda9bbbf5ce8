#include <absl/strings/str_join.h>

#include <format>
#include <set>

#include "base/utf8.h"
#include "logs/commit.h"
#include "logs/compressed.h"
#include "logs/log_file.h"
#include "logs/opencode_store.h"
#include "logs/own_output.h"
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
  using Read = std::function<LogReading(Transcript&, std::size_t& line)>;

  void read(const Read& read_records, const std::string& name, const LogSource& source);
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
  std::vector<std::string> empty_logs{};  // A warning for each.
};

void Import::State::read(std::istream& stream, const std::string& name, const LogSource& source) {
  LineReader lines(stream, name);
  read([&](Transcript& transcript, std::size_t& line) { return read_log(lines, transcript, line); },
       name, source);
}

void Import::State::read(const Read& read_records, const std::string& name,
                         const LogSource& source) {
  std::size_t line = 0;
  std::size_t repeated = 0;
  std::size_t steps = 0;
  Transcript transcript(options, source, [&](Entry&& entry) {
    if (!transcript.runs()[entry.run].is_native &&
        (is_own_tool(entry.step.tool) || is_own_advice(entry.step)))
      return transcript.skip("use of ocrmem");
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
    reading = read_records(transcript, line);
    transcript.finish();
  });
  if (steps == 0 && reading.format != "native" && !reading.format.empty() &&
      !reading.is_unfinished) {
    throw EmptyLog(std::format("{}: read as {}, it holds no message, call or result{}{}", name,
                               reading.format, transcript.skipped().empty() ? "" : ", only ",
                               list_skipped(transcript)));
  }
  report.repeated += repeated;
  std::ranges::move(transcript.runs(), std::back_inserter(runs));
  Upkeep& carried = transcript.upkeep();
  std::ranges::move(carried.tombstones, std::back_inserter(upkeep.tombstones));
  std::ranges::move(carried.landmarks, std::back_inserter(upkeep.landmarks));
  std::ranges::move(carried.facts, std::back_inserter(upkeep.facts));
  for (auto& [owner, retention] : carried.retentions)
    upkeep.retentions[owner] = std::move(retention);
  for (const auto& [type, count] : transcript.skipped()) report.skipped[type] += count;
  for (const std::string& field : transcript.ignored_fields())
    report.warnings.push_back(
        std::format("{}: the field {} is unknown, and is ignored", name, field));
  if (steps == 0) empty_logs.push_back(name + ": it holds no step");
  std::ranges::move(reading.warnings, std::back_inserter(report.warnings));
  for (const fs::path& file : transcript.files_taken()) files_taken.insert(fs::canonical(file));
}

void Import::State::read_file(const fs::path& path) {
  if (path.extension() == ".db" && fs::is_regular_file(path) &&
      (options.format.empty() || options.format == "opencode")) {
    read(
        [&](Transcript& transcript, std::size_t&) { return read_opencode_store(path, transcript); },
        path, names.source_of(path));
  } else {
    read(*open_uncompressed(path), path.string(), names.source_of(path));
  }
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
    } catch (const EmptyLog& error) {
      empty_logs.push_back(std::string("skipped ") + error.what());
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
  if (const std::vector<std::string>& empty = state_->empty_logs; !empty.empty())
    report.warnings.push_back(
        empty.size() == 1 ? empty.front() : std::format("{} logs hold no step", empty.size()));
  std::vector<Run> runs = state_->runs;
  const Sifted sifted = sift(state_->spool, runs, bank, state_->options, report);
  write_import(state_->spool, runs, sifted, state_->upkeep, bank, state_->options, report);
  return report;
}

}  // namespace ocrmem
