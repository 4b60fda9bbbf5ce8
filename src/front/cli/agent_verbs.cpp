#include <format>

#include "front/cli/recall_flags.h"
#include "front/hook/hook.h"
#include "front/hook/project.h"
#include "front/mcp/background_reading.h"
#include "front/mcp/server.h"
#include "wire/checked_json.h"

namespace ocrmem::cli {
namespace {

constexpr float kWorthShowing = 0.5F;

struct McpVerb {
  BankFlags bank;
  RecallFlags flags{{.budget_tokens = 2048, .min_confidence = kWorthShowing}};
  Query& query = flags.query();
  ReadImagesOptions reading;
  bool leaves_images = false;

  void describe(CLI::App& command) {
    add_bank_flags(command, bank);
    add_scope_flag(command, query.options.scope);
    command.add_option("--episode", query.options.asker,
                       "Where remembered text goes; by default named after the launch time");
    add_secrets_flag(command, bank.keep_secrets);
    add_languages_flag(command, reading.tesseract.languages);
    command.add_flag("--no-read-images", leaves_images,
                     "Do not read images' text in the background");
    flags.describe(command);
  }

  void run() {
    if (query.options.asker.empty()) {
      query.options.asker =
          "mcp " +
          format_time(std::chrono::floor<std::chrono::seconds>(std::chrono::system_clock::now()));
    }
    BankOptions options = flags.bank_options();
    options.store = bank.options(true);
    const MemoryBank memory = MemoryBank::open(bank.path, options);
    reading.scope = query.options.scope;
    const std::jthread reader =
        leaves_images ? std::jthread() : mcp::keep_reading_images(memory.store(), reading);
    mcp::Tools tools(memory, query.options);
    mcp::serve(tools);
  }
};

struct HookVerb {
  std::string path;
  std::string scope;
  bool keep_secrets = false;
  RecallFlags flags{{.min_confidence = Guide::kWorthSaying}};

  void describe(CLI::App& command) {
    command.add_option("--bank", path, "A file or a postgresql:// URL; by default your own bank")
        ->envname("OCRMEM_BANK")
        ->type_name("PATH");
    command.add_option("--scope", scope,
                       "By default the git repository's folder, which its worktrees share");
    command.add_flag("--json")->group("");
    add_secrets_flag(command, keep_secrets);
    flags.describe(command);
  }

  void run() const {
    const std::string json = text_or_stdin("-", 2 * kMaxStepBytes);
    const auto event = nlohmann::json::parse(checked_json(json));
    const std::string name = event.at("hook_event_name");
    BankOptions options = flags.bank_options();
    // The agent waits for its hook, so that waits little for the bank.
    options.store = {.busy_timeout = std::chrono::seconds(1), .mask_secrets = !keep_secrets};
    options.count_tokens = estimate_tokens;
    RecallOptions recall = flags.query().options;
    recall.scope =
        scope.empty() ? project_of(hook::launch_folder(event.value("cwd", "."))).string() : scope;
    const std::string bank = path.empty() ? hook::default_bank(true).string() : path;
    HookEvent told(json, recall);
    hook::run(
        told, [&] { return MemoryBank::open(bank, options); },
        [&](const std::string& evidence) {
          print_json(
              {{"hookSpecificOutput", {{"hookEventName", name}, {"additionalContext", evidence}}}});
        });
  }
};

}  // namespace

void add_agent_verbs(CLI::App& app) {
  add_verb<McpVerb>(
      app, "mcp", "Serve one scope over the Model Context Protocol, on standard input and output");
  add_verb<HookVerb>(app, "hook",
                     "Store and recall for Claude Code, given its event on standard input");
}

}  // namespace ocrmem::cli
