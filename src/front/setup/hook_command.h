#pragma once

#include <optional>
#include <string>
#include <vector>

#include "front/setup/agents.h"

namespace ocrmem::setup {

std::string shell_word(const std::string& word);

// A hook's entry that runs `ocrmem hook`, however it is wrapped. Nothing in it is ever run.
class HookCommand {
 public:
  explicit HookCommand(const std::string& program)
      : words_{{"", shell_word(program), false}, {" ", "hook", false}}, program_(0) {}
  static std::optional<HookCommand> of(const Json& entry);

  // Empty if another program finds it, as in `uvx ocrmem` or `sh -c`.
  std::string program() const;
  std::string flag(const std::string& name) const;

  void set_program(const std::string& program);
  void set_flag(const std::string& name, const std::string& value);
  // The entry's fields that say what is run.
  Json fields() const;

 private:
  struct Word {
    std::string blank;  // Before it.
    std::string text;
    bool is_operator;
  };

  HookCommand() = default;

  std::size_t end_of_arguments() const;

  std::vector<Word> words_;
  std::optional<std::size_t> program_;
  bool has_list_ = false;
};

}  // namespace ocrmem::setup
