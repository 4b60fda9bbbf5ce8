#include <nlohmann/json.hpp>

#include <format>
#include <fstream>
#include <iostream>

#include "front/cli/import_report.h"
#include "front/cli/verbs.h"
#include "front/hook/detach.h"
#include "ocrmem/logs.h"
#include "ocrmem/redact.h"
#include "ocrmem/screens.h"
#include "wire/lines.h"

namespace ocrmem::cli {
namespace {

Image read_image(const std::filesystem::path& path) {
  std::ifstream file(path, std::ios::binary);
  const std::string extension = CLI::detail::to_lower(path.extension().string());
  Image image{.bytes = read_up_to(file, path, kMaxStepBytes)};
  if (!extension.empty())
    image.media_type = "image/" + (extension == ".jpg" ? "jpeg" : extension.substr(1));
  return image;
}

ReadImagesReport read_with_progress(Store& store, ReadImagesOptions options) {
  Progress progress;
  options.on_progress = [&](std::size_t done, std::size_t total) {
    progress.report(std::format("{} of {} images", done, total));
  };
  ReadImagesReport report = read_images(store, options);
  for (const std::string& failure : report.failures) std::cerr << "ocrmem: " << failure << '\n';
  return report;
}

struct ReadImagesVerb {
  BankFlags bank;
  ReadImagesOptions options;

  void describe(CLI::App& command) {
    add_bank_flags(command, bank);
    add_optional_flag(command, "--scope", options.scope,
                      "By default this project in your own bank, and all in any other");
    add_languages_flag(command, options.tesseract.languages);
    command.add_flag("--again", options.again, "Also those that were read or tried before");
    add_secrets_flag(command, bank.keep_secrets);
  }

  void run() const {
    Store store = bank.open();
    const ReadImagesReport report = read_with_progress(store, options);
    bank.print({{"read", report.read}, {"failures", report.failures}},
               std::format("{} read, {} failed\n", report.read, report.failures.size()));
  }
};

struct AddVerb {
  BankFlags bank;
  Step step;
  AddOptions options;
  std::vector<std::string> images;

  void describe(CLI::App& command) {
    command.add_option("TEXT", step.text, "The text, or - to read it from standard input")
        ->required();
    add_bank_flags(command, bank);
    add_scope_flag(command, step.scope);
    command.add_option("--episode", step.episode, "The run that the step belongs to")
        ->capture_default_str();
    command.add_option("--role", step.role, "user, assistant, tool, system or any name")
        ->capture_default_str();
    command.add_option("--id", step.id, "Unique in the scope; by default a fresh one");
    add_time_flag(command, "--time", step.time, "When it happened; by default now");
    command.add_option("--tool", step.tool, "The tool that was called");
    command.add_option("--call-id", step.call_id, "Shared by a call and its result");
    command.add_flag("--error", step.is_error, "The call failed");
    command.add_option("--meta", step.meta, "Any JSON, kept with the step")->type_name("JSON");
    add_list_flag(command, "--image", images, "A screenshot to keep with it")->type_name("FILE");
    add_secrets_flag(command, bank.keep_secrets);
    command.add_flag("--replace", options.replace, "Overwrite a step that has this id");
  }

  void run() {
    step.text = text_or_stdin(step.text, kMaxStepBytes);
    for (const std::string& path : images) step.images.push_back(read_image(path));
    const std::optional<hook::Detachable> process =
        options.replace ? std::optional<hook::Detachable>(std::in_place) : std::nullopt;
    Store store = bank.open_or_create();
    const Added added = store.add(step, options);
    if (added.masked)
      std::cerr << "ocrmem: a secret was masked; --keep-secrets stores the text as it is\n";
    bank.print({{"id", added.id}, {"stored", added.stored}, {"masked", added.masked}},
               added.id + '\n');
    if (!process) return;
    process->detach();
    store.await_erasure();
  }
};

struct ImportVerb {
  BankFlags bank;
  std::vector<std::string> files;
  ImportOptions options;
  ReadImagesOptions reading;
  bool leaves_images = false;

  void describe(CLI::App& command) {
    command.add_option("FILE", files, "A log, a folder of logs, or - for standard input")
        ->required();
    add_bank_flags(command, bank);
    add_optional_flag(command, "--scope", options.scope,
                      "Where every step goes; by default each project has its own");
    command.add_option("--format", options.format, "By default, told from each file's content")
        ->check(CLI::IsMember(log_formats()));
    command.add_option("--episode", options.episode,
                       "For a log that names none; by default after its file");
    add_secrets_flag(command, bank.keep_secrets);
    command.add_flag("--replace", options.replace, "Overwrite steps whose ids have other content");
    command.add_flag("--revive", options.revive, "Bring back steps that were forgotten");
    add_languages_flag(command, reading.tesseract.languages);
    command.add_flag("--no-read-images", leaves_images, "Leave images' text for read-images");
  }

  // The steps are stored whether or not there is an engine.
  std::size_t read_pending_images(Store& store) const try {
    return read_with_progress(store, reading).read;
  } catch (const Error& error) {
    if (error.code() != ErrorCode::kLocator) throw;
    std::cerr << "ocrmem: " << error.what() << '\n';
    return 0;
  }

  void run() {
    Progress progress;
    options.mask_secrets = !bank.keep_secrets;
    options.project = bank.project;
    options.on_progress = [&](std::size_t stored, std::size_t total) {
      progress.report(std::format("{} of {} steps", stored, total));
    };
    Import import(options);
    for (const std::string& file : files) {
      if (file == "-") {
        // A command before the pipe may have failed.
        if (std::cin.peek() == EOF)
          throw Error(ErrorCode::kInvalidArgument,
                      "standard input is empty, so the input is incomplete");
        import.read(std::cin, "standard input");
      } else {
        import.read(file);
      }
    }
    Store store = bank.open_or_create();
    const ImportReport report = import.commit(store);
    print_warnings(report);
    std::string summary = summary_of(report);
    const std::size_t images = report.has_images && !leaves_images ? read_pending_images(store) : 0;
    if (images > 0) summary += std::format(", {} image{} read", images, images == 1 ? "" : "s");
    for (const std::string& scope : report.project_scopes)
      summary += "\nin its own scope: " + scope;
    for (const auto& [type, count] : report.skipped)
      summary += std::format("\nskipped {}: {}", type, count);
    bank.print({{"added", report.added},
                {"repeated", report.repeated},
                {"forgotten", report.forgotten},
                {"masked", report.masked},
                {"project_scopes", report.project_scopes},
                {"images_read", images},
                {"skipped", report.skipped},
                {"warnings", report.warnings}},
               summary + '\n');
  }
};

struct EndVerb {
  BankFlags bank;
  std::string scope = Step().scope;
  std::string episode;
  std::string outcome;

  void describe(CLI::App& command) {
    add_bank_flags(command, bank);
    add_scope_flag(command, scope);
    command.add_option("--episode", episode, "The episode to end")->required();
    command.add_option("--outcome", outcome, "How it ended, such as success or failure");
  }

  void run() const {
    bank.open().end_episode(scope, episode, outcome);
    bank.print({{"ended", episode}}, "");
  }
};

struct ForgetVerb {
  BankFlags bank;
  ForgetOptions options{.scope = Step().scope};
  std::vector<std::string> ids;

  void describe(CLI::App& command) {
    add_bank_flags(command, bank);
    add_scope_flag(command, options.scope);
    CLI::Option* all =
        command.add_flag("--all", options.all, "The whole scope, which must be named");
    add_optional_flag(command, "--episode", options.episode,
                      "This episode or session, with its parts and later steps")
        ->excludes(all);
    add_list_flag(command, "--id", ids, "Only this step")->excludes(all);
    add_time_flag(command, "--older-than", options.older_than, "Only steps from before this time")
        ->excludes(all);
    command.add_flag("--defer", options.defer,
                     "Return at once, and leave their bytes for compact to erase");
    command.parse_complete_callback([this, &command] {
      if (!options.all && !options.episode && ids.empty() && !options.older_than)
        throw CLI::RequiredError("--episode, --id, --older-than or --all");
      if (options.all && command.count("--scope") + command.count("--project") == 0)
        throw CLI::RequiresError("--all", "--scope or --project");
    });
  }

  void run() {
    if (!ids.empty()) options.ids = ids;
    Store store = bank.open();
    const std::size_t count = store.forget(options);
    Json report = {{"forgotten", count}};
    std::string text = std::format("{} forgotten\n", count);
    for (const std::string& name : left_over(store, options)) {
      report["left"].push_back(name);
      text += std::format("left, as it is another session: {}\n", name);
    }
    bank.print(report, text);
  }
};

struct RedactVerb {
  BankFlags bank;
  std::string scope = Step().scope;
  std::string text;

  void describe(CLI::App& command) {
    command.add_option("TEXT", text, "The exact text, or - to read it from standard input")
        ->required();
    add_bank_flags(command, bank);
    add_scope_flag(command, scope);
  }

  void run() const {
    std::string given = text_or_stdin(text, kMaxRedactedBytes);
    if (text == "-") given.erase(given.find_last_not_of("\r\n") + 1);
    Store store = bank.open();
    const auto [steps, named_so] = redact(store, scope, given);
    if (!named_so.empty()) {
      std::cerr << std::format(
          "ocrmem: it is still in the id, episode or tool of {} steps, such as {}; forget those\n",
          named_so.size(), named_so.front());
    }
    bank.print({{"redacted", steps}, {"named_so", named_so}},
               std::format("redacted in {} step{}\n", steps, steps == 1 ? "" : "s"));
  }
};

struct MoveVerb {
  BankFlags bank;
  std::string scope = Step().scope;
  std::string to;

  void describe(CLI::App& command) {
    add_bank_flags(command, bank);
    add_scope_flag(command, scope);
    command.add_option("--to", to, "Its new name, or the scope that it joins")->required();
  }

  void run() const {
    const std::size_t count = bank.open().move(scope, to);
    bank.print({{"moved", count}}, std::format("{} moved\n", count));
  }
};

}  // namespace

void add_write_verbs(CLI::App& app) {
  add_verb<AddVerb>(app, "add", "Store one step, and print its id");
  add_verb<ImportVerb>(app, "import", "Store the steps of log files");
  add_verb<ReadImagesVerb>(app, "read-images",
                           "Read the text of stored images, for recall to find");
  add_verb<EndVerb>(app, "end", "End an episode, and let the pages that it restored fade");
  add_verb<RedactVerb>(app, "redact",
                       "Erase a text throughout a scope, and keep it out from now on");
  add_verb<MoveVerb>(app, "move", "Rename a scope, or join it to another");
  add_verb<ForgetVerb>(app, "forget",
                       "Erase steps, an episode or a whole scope from the bank's files");
}

}  // namespace ocrmem::cli
