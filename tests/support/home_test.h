#pragma once

#include <nlohmann/json.hpp>

#include "support/process.h"
#include "support/testing.h"

namespace ocrmem::test {

// Runs the command as a user with an empty home, and no agent on the path.
class HomeTest : public testing::Test {
 protected:
  HomeTest() {
    fs::create_directories(root_ / "home");
    fs::create_directories(root_ / "bin");
    fs::create_symlink(run_program("/bin/sh", {"-c", "printf %s \"$(command -v git)\""}).out,
                       root_ / "bin/git");
  }

  Launch launch(const fs::path& folder, const std::string& input = "") const {
    Launch own{input,
               {"HOME=" + (root_ / "home").string(), "PATH=" + (root_ / "bin").string()},
               root_ / folder};
    for (const char* name : {"CLAUDE_PROJECT_DIR", "CLAUDE_CONFIG_DIR", "CODEX_HOME",
                             "COPILOT_HOME", "CURSOR_CONFIG_DIR", "GEMINI_CLI_HOME",
                             "PI_CODING_AGENT_DIR", "XDG_CONFIG_HOME", "XDG_DATA_HOME"})
      own.variables.push_back(std::string(name) + '=');
    return own;
  }
  Outcome in(const fs::path& folder, std::vector<std::string> arguments,
             const std::string& input = "") const {
    return run_ocrmem(std::move(arguments), launch(folder, input));
  }
  std::string git(const fs::path& folder, std::vector<std::string> arguments) const {
    fs::create_directories(root_ / folder);
    const Outcome outcome = run_program(root_ / "bin/git", std::move(arguments), launch(folder));
    EXPECT_EQ(outcome.status, 0) << outcome.err;
    return outcome.out;
  }
  std::string hook(const fs::path& folder, const std::string& name, nlohmann::json event,
                   const std::string& session = "live") const {
    event.update({{"hook_event_name", name}, {"session_id", session}, {"cwd", root_ / folder}});
    const Outcome outcome = in(folder, {"hook"}, event.dump());
    EXPECT_EQ(outcome.status, 0) << outcome.err;
    return outcome.out;
  }
  fs::path claude_session(const std::string& project, const std::string& name,
                          const std::string& text) const {
    const nlohmann::json record = {{"type", "user"},
                                   {"sessionId", fs::path(name).filename()},
                                   {"cwd", root_ / project},
                                   {"message", {{"role", "user"}, {"content", text}}}};
    return folder_.write("home/.claude/projects/some-folder/" + name + ".jsonl",
                         record.dump() + '\n');
  }
  std::string text_of(const fs::path& file) const { return read_file(root_ / file); }

  TempFolder folder_;
  fs::path root_ = fs::canonical(folder_.path());
};

}  // namespace ocrmem::test
