#pragma once

#include <CLI/CLI.hpp>

#include <filesystem>
#include <memory>
#include <optional>
#include <string>

#include "front/cli/output.h"
#include "ocrmem/locator.h"
#include "ocrmem/logs.h"
#include "ocrmem/store.h"

namespace ocrmem::cli {

void add_write_verbs(CLI::App& app);
void add_read_verbs(CLI::App& app);
void add_recall_verb(CLI::App& app);
void add_train_verb(CLI::App& app);
void add_eval_verb(CLI::App& app);
void add_agent_verbs(CLI::App& app);
void add_guide_verbs(CLI::App& app);
void add_setup_verb(CLI::App& app);
void add_doctor_verb(CLI::App& app);
void add_search_verbs(CLI::App& app);
void add_serve_verb(CLI::App& app);
void add_models_verb(CLI::App& app);
void add_maintenance_verbs(CLI::App& app);

// The flags of every verb that works on a bank.
struct BankFlags {
  std::string path{};
  bool json = false;
  bool keep_secrets = false;
  std::optional<Project> project{};  // Unless a bank was named or is here.

  StoreOptions options(bool create) const {
    return {.create = create, .mask_secrets = !keep_secrets};
  }
  Store open() const { return Store::open(path, options(false)); }
  Store open_or_create() const { return Store::open(path, options(true)); }

  void print(const Json& value, std::string_view text) const {
    if (json) {
      print_json(value);
    } else {
      std::cout << text;
    }
  }
};

// If no bank is named, takes an ocrmem.db that is here, or else the user's own bank with this
// project's scope. --project goes straight to those.
void choose_bank(CLI::App& command, BankFlags& flags);
// Lets the project's memory follow it. False if there is no bank yet.
bool follow_renaming(const CLI::App& command, const BankFlags& flags);

// Adds a verb whose flags fill in a `Verb`, and which then calls its run().
template <typename Verb>
void add_verb(CLI::App& app, const std::string& name, const std::string& description) {
  const auto verb = std::make_shared<Verb>();
  CLI::App& command = *app.add_subcommand(name, description);
  // Describing every verb would take a quarter of a hook's time.
  command.preparse_callback([verb, &command](std::size_t) { verb->describe(command); });
  command.callback([&, verb] {
    if constexpr (requires { verb->bank.project; }) {
      choose_bank(command, verb->bank);
      const bool has_followed = follow_renaming(command, verb->bank);
      verb->run();
      if (!has_followed) follow_renaming(command, verb->bank);
    } else {
      verb->run();
    }
  });
}

void add_bank_flags(CLI::App& command, BankFlags& flags);
void add_secrets_flag(CLI::App& command, bool& keep_secrets);
void add_languages_flag(CLI::App& command, std::string& languages);
CLI::Option* add_scope_flag(CLI::App& command, std::string& scope);
CLI::Option* add_all_projects_flag(CLI::App& command, bool& all);
CLI::Option* add_time_flag(CLI::App& command, const std::string& name, std::optional<Time>& time,
                           const std::string& description);
// An empty value counts as given, so a shell variable that is unset never widens a filter.
CLI::Option* add_optional_flag(CLI::App& command, const std::string& name,
                               std::optional<std::string>& value, const std::string& description);
// A flag that may be given several times, with one value each.
template <typename List>
CLI::Option* add_list_flag(CLI::App& command, const std::string& name, List& values,
                           const std::string& description) {
  const auto keep = [&values](const std::string& value) { values.push_back(value); };
  return command.add_option_function<std::string>(name, keep, description + " (repeatable)")
      ->trigger_on_parse();
}

// A JSON object with that field put first.
std::string with_scope(std::string_view object, const std::string& scope);

// Reading stops just past `limit` bytes.
std::string read_up_to(std::istream& stream, const std::string& name, std::size_t limit);

// The argument itself, or standard input for "-". Reading stops just past `limit` bytes.
std::string text_or_stdin(const std::string& argument, std::size_t limit);

}  // namespace ocrmem::cli
