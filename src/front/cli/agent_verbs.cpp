#include <format>

#include "front/cli/recall_flags.h"
#include "front/hook/detach.h"
#include "front/hook/hook.h"
#include "front/mcp/stdio/background_reading.h"
#include "front/mcp/stdio/server.h"
#include "front/setup/intake.h"

namespace ocrmem::cli {
namespace {

// The agent waits for us, so we wait little for the bank, and for other agents' logs.
constexpr std::chrono::seconds kPatienceOfAgent{1};

struct McpVerb {
  BankFlags bank;
  RecallFlags flags{mcp::Tools::usual_defaults()};
  Query& query = flags.query();
  ReadImagesOptions reading;
  bool leaves_images = false;
  std::string agent;

  void describe(CLI::App& command) {
    add_bank_flags(command, bank);
    add_scope_flag(command, query.options.scope);
    command.add_option("--agent", agent,
                       "As setup passes it: take the bank and scope that were set up, and take in "
                       "agents' new logs");
    command.add_option("--episode", query.options.asker,
                       "Where remembered text goes; by default named after the launch time");
    add_secrets_flag(command, bank.keep_secrets);
    add_languages_flag(command, reading.tesseract.languages);
    command.add_flag("--no-read-images", leaves_images,
                     "Do not read images' text in the background");
    flags.describe(command);
  }

  void run() {
    if (query.options.asker.empty()) query.options.asker = mcp::Tools::fresh_episode();
    BankOptions options = flags.bank_options();
    options.store = bank.options(true);
    const IntakeOptions intake{.import = {.mask_secrets = !bank.keep_secrets}};
    const bool follows_logs = !agent.empty() && setup::has_logs_to_follow(setup::Record::read());
    if (follows_logs) {
      hook::run_aside(
          [&] {
            Store store = bank.open_or_create();
            setup::follow_logs(store, bank.path, intake);
          },
          kPatienceOfAgent);
    }
    const MemoryBank memory = MemoryBank::open(bank.path, options);
    const std::jthread follower =
        follows_logs ? mcp::keep_following_logs(memory.store(), bank.path, intake) : std::jthread();
    reading.scope = query.options.scope;
    const std::jthread reader =
        leaves_images ? std::jthread() : mcp::keep_reading_images(memory.store(), reading);
    mcp::Tools tools(Operations(memory), query.options);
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
    HookEvent event(text_or_stdin("-", 2 * kMaxStepBytes));
    if (event.agent().empty()) return;
    setup::note_heard(event.agent());
    // Codex does not set the variable, but may have been started by an agent that does.
    const std::filesystem::path project = project_of(
        event.agent() == "codex" ? event.folder() : setup::launch_folder(event.folder()));
    const setup::Record record = setup::Record::read();
    const setup::Memory memory =
        setup::Memory{path, scope}.over(record.own_memory_of(project)).with_defaults(project);
    const std::string bank = setup::prepared(memory.bank);
    take_in_logs(event, record, memory, project);

    BankOptions options = flags.bank_options();
    options.store = {.busy_timeout = kPatienceOfAgent, .mask_secrets = !keep_secrets};
    options.count_tokens = estimate_tokens;
    RecallOptions recall = flags.query().options;
    recall.scope = memory.scope;
    event.set_options(recall);
    const auto open = [&] {
      MemoryBank opened = MemoryBank::open(bank, options);
      setup::follow(opened.store(), memory, project);
      return opened;
    };
    hook::run(event, open, [&](const std::string& evidence) {
      print_json({{"hookSpecificOutput",
                   {{"hookEventName", event.name()}, {"additionalContext", evidence}}}});
    });
  }

  // The agent's own when a turn ends, and all the agents' when a session starts.
  void take_in_logs(const HookEvent& event, const setup::Record& record,
                    const setup::Memory& memory, const std::filesystem::path& project) const {
    const bool starts = event.name() == "SessionStart";
    const bool wants_own = !event.log().empty() && (starts || event.name().ends_with("Stop") ||
                                                    event.name() == "AfterAgent");
    if (!wants_own && !(starts && setup::has_logs_to_follow(record))) return;
    const auto work = [&] {
      Store store = Store::open(memory.bank);
      setup::follow(store, memory, project);
      if (wants_own)
        take_in(store, {&event.log(), 1},
                {{.scope = memory.scope, .format = event.agent(), .mask_secrets = !keep_secrets},
                 memory.scope});
      if (starts)
        setup::follow_logs(store, memory.bank, {.import = {.mask_secrets = !keep_secrets}});
    };
    hook::run_aside(work, kPatienceOfAgent);
  }
};

}  // namespace

void add_agent_verbs(CLI::App& app) {
  add_verb<McpVerb>(
      app, "mcp", "Serve one scope over the Model Context Protocol, on standard input and output");
  add_verb<HookVerb>(app, "hook",
                     "Store and recall for a coding agent, given its event on standard input");
}

}  // namespace ocrmem::cli
