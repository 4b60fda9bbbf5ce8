#include <format>
#include <fstream>

#include "base/digest.h"
#include "base/pattern.h"
#include "logs/log_file.h"
#include "ocrmem/logs.h"
#include "store/facts.h"

namespace ocrmem {
namespace {

namespace fs = std::filesystem;

// Each commit has a cost of its own, and each batch a temporary file of about its size.
constexpr std::size_t kBytesInIntake = 64 << 20;

struct ChangedLog {
  fs::path path;
  std::size_t bytes;
  Fact state;
};

// A database's latest changes are in a file beside it.
std::string state_of(const fs::path& file) {
  std::string state;
  for (const char* ending : {"", "-wal"}) {
    std::error_code absent;
    const fs::path part = file.native() + ending;
    const std::uintmax_t size = fs::file_size(part, absent);
    if (!absent && size > 0)
      state +=
          std::format("{} {} ", size, fs::last_write_time(part, absent).time_since_epoch().count());
    if (file.extension() != ".db") break;
  }
  return state;
}

std::vector<ChangedLog> changed_logs(Storage& bank, std::span<const fs::path> files,
                                     const std::string& name) {
  const std::int64_t owner = Digest().add(name).add(fact::kLog).number();
  std::map<std::string, std::string> states;
  for (Fact& each : bank.ask([&](Reader& reader) { return reader.facts(owner); }))
    states.emplace(std::move(each.name), std::move(each.value));
  std::vector<ChangedLog> changed;
  for (const fs::path& file : files) {
    Fact now{owner, std::string(fact::kLog), Digest().add(file.native()).hex(), state_of(file)};
    std::error_code gone;
    if (states[now.name] == now.value) continue;
    if (const std::uintmax_t bytes = fs::file_size(file, gone); !gone)
      changed.push_back({file, bytes, std::move(now)});
  }
  return changed;
}

// Most agents' logs say at their start where they ran, which saves reading the rest.
bool is_unwanted(Storage& bank, const fs::path& file, const ImportOptions& options) {
  static const Pattern kFolder(R"re("cwd":\ ?"\K/[^"\\]*(?="))re");
  std::string start(64 << 10, '\0');
  if (!options.route || file.extension() != ".jsonl") return false;
  start.resize(
      std::ifstream(file, std::ios::binary).read(start.data(), std::ssize(start)).gcount());
  const std::string_view folder = kFolder.find(start);
  if (folder.empty()) return false;
  const std::string project = project_of(folder);
  return options.route(project).empty() &&
         bank.ask([&](Reader& reader) { return ScopePast(reader, project); }).successor.empty();
}

void add_to(ImportReport& total, ImportReport more) {
  total.added += more.added;
  total.repeated += more.repeated;
  total.forgotten += more.forgotten;
  total.masked += more.masked;
  total.has_images |= more.has_images;
  for (const auto& [type, count] : more.skipped) total.skipped[type] += count;
  std::ranges::move(more.warnings, std::back_inserter(total.warnings));
  for (std::string& scope : more.project_scopes) {
    if (std::ranges::count(total.project_scopes, scope) == 0)
      total.project_scopes.push_back(std::move(scope));
  }
}

}  // namespace

ImportReport take_in(Store& store, std::span<const fs::path> files, const IntakeOptions& options) {
  Storage& bank = Storage::of(store);
  const std::vector<ChangedLog> changed = changed_logs(bank, files, options.name);
  std::size_t total = 0;
  for (const ChangedLog& log : changed) total += log.bytes;
  const auto tell = [&](std::size_t done) {
    if (options.import.on_progress) options.import.on_progress(done, total);
  };
  ImportReport report;
  std::size_t done = 0;
  for (auto log = changed.begin(); log != changed.end();) {
    // Reading and storing each count for half.
    std::size_t bytes = 0;
    ImportOptions own = options.import;
    own.on_progress = [&](std::size_t stored, std::size_t steps) {
      tell(done + bytes / 2 + bytes * stored / steps / 2);
    };
    Import import(own);
    std::vector<Fact> states;
    for (; log != changed.end() && bytes < kBytesInIntake; ++log) {
      try {
        if (!is_unwanted(bank, log->path, own)) import.read(log->path);
      } catch (const EmptyLog&) {
        ++report.skipped["log that holds no step"];
      } catch (const Error& error) {
        report.warnings.push_back(std::string("skipped ") + error.what());
        if (error.code() == ErrorCode::kIo || error.code() == ErrorCode::kBusy) continue;
      }
      states.push_back(log->state);
      tell(done + (bytes += log->bytes) / 2);
    }
    add_to(report, import.commit(store));
    bank.write({}, [&](Writer& writer) { writer.put_facts(states); });
    done += bytes;
  }
  return report;
}

}  // namespace ocrmem
