#include "front/cli/verbs.h"

#include <array>
#include <iostream>
#include <set>

#include "front/setup/entries.h"

namespace ocrmem::cli {

void add_bank_flags(CLI::App& command, BankFlags& flags) {
  command
      .add_option("--bank", flags.path,
                  "A file or a postgresql:// URL; by default an ocrmem.db that is here, or else "
                  "your own bank")
      ->envname("OCRMEM_BANK")
      ->type_name("PATH");
  command.add_flag("--json", flags.json, "Print JSON");
  command.add_flag("--project", "Use this project's bank and scope, even if an ocrmem.db is here");
}

void choose_bank(CLI::App& command, BankFlags& flags) {
  constexpr const char* kLocalBank = "ocrmem.db";
  const bool is_named = command.count("--bank") > 0;
  const CLI::Option* agent = command.get_option_no_throw("--agent");
  const bool is_for_agent = agent != nullptr && !agent->empty();
  const bool wants_project = command.count("--project") > 0 || is_for_agent;
  if (!wants_project && (is_named || std::filesystem::exists(kLocalBank))) {
    if (!is_named) flags.path = kLocalBank;
    return;
  }
  const std::filesystem::path folder = setup::launch_folder(".");
  const std::filesystem::path here = project_of(folder);
  // A repository's settings could name another project's scope, so a model is not served by them.
  const setup::Memory memory = is_for_agent
                                   ? setup::Record::read().memory_of(here).with_defaults(here)
                                   : setup::find_memory(folder);
  if (!is_named) flags.path = setup::prepared(memory.bank);
  flags.project = {here, memory.scope, wants_project};
  // An import may hold other projects' sessions, which it tells apart by itself.
  if (CLI::Option* scope = command.get_option_no_throw("--scope");
      scope != nullptr && scope->empty() && command.get_name() != "import")
    scope->add_result(memory.scope)->run_callback();
}

bool follow_renaming(const CLI::App& command, const BankFlags& flags) try {
  const CLI::Option* peek = command.get_option_no_throw("--peek");
  if (!flags.project || (peek != nullptr && !peek->empty()) || command.get_name() == "view" ||
      !std::filesystem::is_directory(flags.project->folder / ".git"))
    return true;
  if (is_url(flags.path) || !std::filesystem::exists(flags.path)) return false;
  Store store = Store::open(flags.path, {.create = false, .busy_timeout = std::chrono::seconds(1)});
  setup::follow(store, {flags.path, flags.project->scope}, flags.project->folder);
  return true;
} catch (const Error&) {
  return true;  // The verb itself will say what is wrong with the bank, if that matters to it.
}

void add_secrets_flag(CLI::App& command, bool& keep_secrets) {
  CLI::Option* keep = command.add_flag("--keep-secrets", keep_secrets,
                                       "Store keys, tokens and passwords as they are");
  command.add_flag("--mask-secrets")->group("")->excludes(keep);
}

void add_languages_flag(CLI::App& command, std::string& languages) {
  command.add_option(
      "--languages", languages,
      "Tesseract's, for the text of images; by default $OCRMEM_LANGUAGES or eng+chi_sim");
}

CLI::Option* add_scope_flag(CLI::App& command, std::string& scope) {
  return command.add_option("--scope", scope,
                            "The customer, user or project; by default this project in your own "
                            "bank, and default in any other");
}

CLI::Option* add_all_projects_flag(CLI::App& command, bool& all) {
  return command.add_flag("--all-projects", all, "Search each scope of the bank");
}

std::string with_scope(std::string_view object, const std::string& scope) {
  return R"({"scope":)" + Json(scope).dump() + ',' + std::string(object.substr(1));
}

CLI::Option* add_time_flag(CLI::App& command, const std::string& name, std::optional<Time>& time,
                           const std::string& description) {
  const auto parse = [name, &time](const std::string& text) {
    try {
      time = name == "--until" ? parse_end_of_period(text) : parse_time_or_age(text);
    } catch (const Error& error) {
      throw CLI::ValidationError(name, error.what());
    }
  };
  return command.add_option_function<std::string>(name, parse, description)->type_name("TIME");
}

CLI::Option* add_optional_flag(CLI::App& command, const std::string& name,
                               std::optional<std::string>& value, const std::string& description) {
  const auto keep = [&value](const std::string& given) { value = given; };
  return command.add_option_function<std::string>(name, keep, description);
}

std::string read_up_to(std::istream& stream, const std::string& name, std::size_t limit) {
  std::string text;
  std::array<char, 1 << 16> chunk{};
  while (text.size() <= limit && stream) {
    stream.read(chunk.data(), chunk.size());
    text.append(chunk.data(), stream.gcount());
  }
  if (!stream && !stream.eof()) throw Error(ErrorCode::kIo, name + ": cannot be read");
  return text;
}

std::string text_or_stdin(const std::string& argument, std::size_t limit) {
  return argument == "-" ? read_up_to(std::cin, "standard input", limit) : argument;
}

}  // namespace ocrmem::cli
