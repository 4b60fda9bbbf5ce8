#include <unistd.h>

#include <iostream>
#include <regex>

#include "base/platform.h"
#include "front/cli/terminal.h"
#include "front/cli/verbs.h"

namespace ocrmem::cli {
namespace {

constexpr int kFailed = 1;
constexpr int kWrongUsage = 2;

int run(int argc, char** argv) {
  CLI::App app("OCR-Memory: an agent's history, stored verbatim and recalled by sight.", "ocrmem");
  app.set_version_flag("--version", OCRMEM_VERSION);
  app.footer(
      "A time is ISO 8601, in UTC unless it has a zone, or an age such as 12h or 7d.\n"
      "Put -- before a text that starts with a dash.\n"
      "Exit status: 0 done, 1 failed, 2 wrong usage.");
  // A misplaced argument is quoted, and a URL may hold a password.
  app.failure_message([](const CLI::App* failed, const CLI::Error& error) {
    return std::regex_replace(CLI::FailureMessage::simple(failed, error),
                              std::regex("(postgres[a-z0-9+]*:/).*"), "$1/...");
  });
  app.require_subcommand(0, 1);
  add_write_verbs(app);
  add_recall_verb(app);
  add_search_verbs(app);
  add_read_verbs(app);
  add_maintenance_verbs(app);
  add_setup_verb(app);
  add_doctor_verb(app);
  add_serve_verb(app);
  add_agent_verbs(app);
  add_guide_verbs(app);
  add_eval_verb(app);
  add_train_verb(app);
  add_models_verb(app);
  try {
    app.parse(argc, argv);
  } catch (const CLI::ParseError& error) {
    if (app.exit(error) == 0) return 0;
    // Status 2 from a hook would reject the user's prompt.
    return std::find(argv, argv + argc, std::string_view("hook")) != argv + argc &&
                   (app.get_subcommands().empty() || app.got_subcommand("hook"))
               ? kFailed
               : kWrongUsage;
  }
  if (app.get_subcommands().empty()) {
    std::cerr << app.help();
    return kWrongUsage;
  }
  if (!std::cout.flush()) throw Error(ErrorCode::kIo, "standard output cannot be written");
  return 0;
}

}  // namespace
}  // namespace ocrmem::cli

int main(int argc, char** argv) {
  ocrmem::put_heap_on_huge_pages();
  std::ios::sync_with_stdio(false);
  const ocrmem::cli::TerminalGuard output(std::cout, STDOUT_FILENO);
  const ocrmem::cli::TerminalGuard errors(std::cerr, STDERR_FILENO);
  try {
    return ocrmem::cli::run(argc, argv);
  } catch (const std::exception& error) {
    std::cerr << "ocrmem: " << error.what() << '\n';
    return ocrmem::cli::kFailed;
  }
}
