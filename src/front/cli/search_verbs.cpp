#include "front/cli/recall_flags.h"
#include "wire/lines.h"

namespace ocrmem::cli {
namespace {

struct GrepVerb {
  BankFlags bank;
  std::string text;
  GrepOptions options;
  Query query;  // For its filter.
  bool all_projects = false;
  std::size_t limit = SIZE_MAX;

  void describe(CLI::App& command) {
    command.add_option("TEXT", text, "What to look for, letter by letter")->required();
    add_bank_flags(command, bank);
    add_all_projects_flag(command, all_projects)->excludes(add_scope_flag(command, options.scope));
    command.add_flag("--regex,-E", options.regex, "The text is a Perl-style pattern");
    command.add_flag("--ignore-case,-i", options.ignore_case,
                     "Capitals and small letters match each other");
    command.add_option("--limit", limit, "At most this many lines; by default all")
        ->check(CLI::PositiveNumber);
    add_option_flags(command, query, OptionGroup::kFilter, "Filters");
  }

  void run() {
    const Store store = bank.open();
    options.filter = query.options.filter;
    if (options.filter.episode && !all_projects)
      options.filter.episode = store.episode_named(options.scope, *options.filter.episode);
    for (const std::string& scope : all_projects ? store.scopes() : std::vector{options.scope}) {
      options.scope = scope;
      if (limit > 0)
        grep(store, text, options,
             [&](const GrepMatch& match) { return print(match) && --limit > 0; });
    }
  }

  bool print(const GrepMatch& match) const {
    if (!bank.json)
      return !!(std::cout << (all_projects ? options.scope + ':' : "")
                          << std::format("{}:{}:{}\n", match.step, match.line, match.text));
    return !!(std::cout << with_scope(to_json(match), options.scope) << '\n');
  }
};

struct HistoryVerb {
  BankFlags bank;
  std::string path;
  FileHistoryOptions options;

  void describe(CLI::App& command) {
    command.add_option("FILE", path, "Its path, or the end of that")->required();
    add_bank_flags(command, bank);
    add_scope_flag(command, options.scope);
    command.add_option("--limit", options.limit, "The newest so many")
        ->check(CLI::PositiveNumber)
        ->capture_default_str();
  }

  void run() const {
    // The project may have had another folder then.
    std::filesystem::path name = path;
    if (bank.project &&
        (name.is_absolute() || std::filesystem::exists(name) || path.starts_with(".."))) {
      const auto inside = std::filesystem::weakly_canonical(std::filesystem::absolute(name))
                              .lexically_relative(working_tree_of("."));
      if (!inside.empty() && *inside.begin() != "..") name = inside;
    }
    for (const FileChange& change : file_history(bank.open(), name.string(), options))
      std::cout << (bank.json ? to_json(change) + '\n' : lines_of(change));
  }
};

}  // namespace

void add_search_verbs(CLI::App& app) {
  add_verb<GrepVerb>(app, "grep",
                     "Print the lines that hold a text, each with its step's id and its number");
  add_verb<HistoryVerb>(app, "history",
                        "List the sessions that changed a file, and the requests behind that");
}

}  // namespace ocrmem::cli
