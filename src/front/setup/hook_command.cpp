#include "front/setup/hook_command.h"

#include <absl/strings/ascii.h>
#include <absl/strings/match.h>
#include <absl/strings/str_replace.h>
#include <wordexp.h>

#include <algorithm>
#include <regex>

namespace ocrmem::setup {
namespace {

constexpr std::size_t kLongestCommand = 4096;

// Without its quotes, and with ~ and variables filled in.
std::string meaning_of(const std::string& word) {
  const std::string rooted =
      absl::StrReplaceAll(word, {{"$CLAUDE_PROJECT_DIR", "."}, {"${CLAUDE_PROJECT_DIR}", "."}});
  wordexp_t words{};
  if (wordexp(rooted.c_str(), &words, WRDE_NOCMD) != 0) return word;
  std::string meaning = words.we_wordc == 1 ? words.we_wordv[0] : word;
  wordfree(&words);
  return meaning;
}

}  // namespace

std::string shell_word(const std::string& word) {
  const auto is_plain = [](char byte) {
    return absl::ascii_isalnum(byte) || absl::StrContains("/._-", byte);
  };
  if (!word.empty() && std::ranges::all_of(word, is_plain)) return word;
  return "'" + absl::StrReplaceAll(word, {{"'", R"('\'')"}}) + "'";
}

std::optional<HookCommand> HookCommand::of(const Json& entry) {
  if (!entry.contains("command") || !entry["command"].is_string()) return std::nullopt;
  HookCommand command;
  std::string line = entry["command"];
  command.has_list_ = entry.contains("args") && entry["args"].is_array();
  if (command.has_list_) {
    line = shell_word(line);
    for (const Json& word : entry["args"])
      line += ' ' + shell_word(word.is_string() ? word.get<std::string>() : word.dump());
  }
  if (line.size() > kLongestCommand || !absl::StrContains(line, "ocrmem")) return std::nullopt;
  static const std::regex kWord(
      R"re((\s*)(?:(\d*[;&|<>()]+)|(?:'[^']*'|"(?:\\.|[^"\\])*"|\\.|[^\s;&|<>()])+))re");
  bool is_nested = false;
  for (std::sregex_iterator word(line.begin(), line.end(), kWord), end; word != end; ++word) {
    const std::string text = word->str().substr(word->length(1));
    if (text == "hook" && !command.program_ && !command.words_.empty() &&
        Path(meaning_of(command.words_.back().text)).filename() == "ocrmem")
      command.program_ = command.words_.size() - 1;
    is_nested |= absl::StrContains(text, "ocrmem hook") && !command.words_.empty() &&
                 command.words_.back().text.ends_with('c') &&
                 command.words_.back().text.starts_with('-');
    command.words_.push_back({word->str(1), text, (*word)[2].matched});
  }
  return command.program_ || is_nested ? std::optional(command) : std::nullopt;
}

std::size_t HookCommand::end_of_arguments() const {
  return std::ranges::find_if(words_.begin() + program_.value_or(words_.size()), words_.end(),
                              &Word::is_operator) -
         words_.begin();
}

std::string HookCommand::program() const {
  if (!program_) return {};
  const auto is_launcher = [](const Word& word) {
    const std::string name = Path(word.text).filename();
    return name == "-m" || name == "uvx" || name == "run" || name.starts_with("PATH=") ||
           word.is_operator;
  };
  const std::string own = meaning_of(words_[*program_].text);
  return absl::StrContains(own, '/') ||
                 std::none_of(words_.begin(), words_.begin() + *program_, is_launcher)
             ? own
             : "";
}

std::string HookCommand::flag(const std::string& name) const {
  for (std::size_t i = program_.value_or(words_.size()), end = end_of_arguments(); i < end; ++i) {
    if (words_[i].text == name && i + 1 < end) return meaning_of(words_[i + 1].text);
    if (words_[i].text.starts_with(name + '='))
      return meaning_of(words_[i].text.substr(name.size() + 1));
  }
  return {};
}

void HookCommand::set_program(const std::string& program) {
  if (program_) words_[*program_].text = shell_word(program);
}

void HookCommand::set_flag(const std::string& name, const std::string& value) {
  if (!program_)
    throw std::invalid_argument("the hook is inside another command, so give it " + name +
                                " by hand");
  const std::size_t end = end_of_arguments();
  for (std::size_t i = *program_; i < end; ++i) {
    if (words_[i].text == name && i + 1 < end) {
      words_[i + 1].text = shell_word(value);
      return;
    }
    if (words_[i].text.starts_with(name + '=')) {
      words_[i].text = name + '=' + shell_word(value);
      return;
    }
  }
  words_.insert(words_.begin() + end, {{" ", name, false}, {" ", shell_word(value), false}});
}

Json HookCommand::fields() const {
  std::string line;
  Json list = Json::array();
  for (const Word& word : words_) {
    line += word.blank + word.text;
    if (has_list_) list.push_back(meaning_of(word.text));
  }
  if (!has_list_) return {{"command", line}};
  return {{"command", list.front()}, {"args", Json(list.begin() + 1, list.end())}};
}

}  // namespace ocrmem::setup
