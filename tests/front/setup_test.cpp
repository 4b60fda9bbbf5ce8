#include <absl/strings/str_replace.h>
#include <sqlite3.h>

#include "support/home_test.h"

namespace ocrmem::test {
namespace {

using Json = nlohmann::json;

class SettingUp : public HomeTest {
 protected:
  SettingUp() {
    git("shop", {"init", "-q"});
    git("depot", {"init", "-q"});
    fs::create_directories(root_ / "shop/docs");
    claude_session("shop", "s1", "the locker is 52");
    claude_session("depot", "s2", "another project's locker");
  }

  // But for our own, and git's.
  std::map<fs::path, std::string> all_files() const {
    std::map<fs::path, std::string> files;
    for (fs::recursive_directory_iterator entry(root_), end; entry != end; ++entry) {
      if (entry->path().filename() == ".local" || entry->path().filename() == ".git") {
        entry.disable_recursion_pending();
      } else if (!entry->is_symlink()) {
        files[*entry] = entry->is_directory() ? "" : read_file(*entry);
      }
    }
    return files;
  }

  std::string command_of(const fs::path& settings, const std::string& event = "Stop") const {
    return Json::parse(text_of(settings))["hooks"][event].back()["hooks"][0]["command"];
  }

  void put_hook(const fs::path& settings, const Json& entry) const {
    folder_.write(settings, Json{{"hooks", {{"Stop", {{{"hooks", {entry}}}}}}}}.dump());
  }

  std::string codex_log(const std::string& project, const std::string& prompt) const {
    return Json{{"type", "session_meta"}, {"payload", {{"id", "c1"}, {"cwd", root_ / project}}}}
               .dump() +
           '\n' + codex_message("user", prompt);
  }
  static std::string codex_message(const std::string& role, const std::string& text) {
    return Json{{"type", "response_item"},
                {"payload", {{"type", "message"}, {"role", role}, {"content", text}}}}
               .dump() +
           '\n';
  }

  void write_other_agents_logs() const {
    const std::string shop = root_ / "shop";
    folder_.write("home/.codex/sessions/2026/01/02/rollout-c1.jsonl",
                  codex_log("shop", "said to codex"));
    folder_.write("home/.gemini/tmp/shop/.project_root", shop);
    folder_.write("home/.gemini/tmp/shop/logs.json", R"([{"message": "no session"}])");
    folder_.write(
        "home/.gemini/tmp/shop/chats/g.json",
        R"({"sessionId": "g1", "projectHash": "h", "messages": [{"id": "1", "type": "user", "content": "said to gemini"}]})");
    const std::string line = R"({"role": "user", "message": {"content": "said to cursor"}})"
                             "\n";
    folder_.write("home/.cursor/projects" /
                      fs::path(absl::StrReplaceAll(shop.substr(1), {{"/", "-"}})) /
                      "agent-transcripts/u/u.jsonl",
                  line);
    folder_.write("home/.cursor/projects/no-such-folder/agent-transcripts/v/v.jsonl", line);
    folder_.write(
        "home/.copilot/session-state/p/events.jsonl",
        Json{{"type", "session.start"},
             {"data", {{"sessionId", "p1"}, {"context", {{"cwd", shop}}}}}}
                .dump() +
            "\n" +
            R"({"type": "user.message", "id": "1", "data": {"content": "said to copilot"}})"
            "\n");
    folder_.write("home/.pi/agent/sessions/x/i.jsonl", pi_log("i1", "said to pi"));
    fs::create_directories(root_ / "home/.local/share/opencode");
    opencode(std::format(R"(PRAGMA journal_mode=WAL;
        CREATE TABLE session(id, parent_id, directory, time_created);
        CREATE TABLE message(id, session_id, time_created, data);
        CREATE TABLE part(id, message_id, data);
        INSERT INTO session VALUES('o1', NULL, '{}', 1);
        INSERT INTO message VALUES('m1', 'o1', 1, '{{"role": "user"}}'), ('m2', 'o1', 2, '{{"role": "assistant"}}');
        INSERT INTO part VALUES('p1', 'm1', '{{"type": "text", "text": "said to opencode"}}'),
          ('p2', 'm2', '{{"type": "text", "text": "half a rep"}}'))",
                         shop));
  }
  std::string pi_log(const std::string& session, const std::string& prompt) const {
    return Json{{"type", "session"}, {"id", session}, {"cwd", root_ / "shop"}}.dump() + '\n' +
           Json{{"type", "message"},
                {"id", "1"},
                {"message", {{"role", "user"}, {"content", prompt}}}}
               .dump() +
           '\n';
  }
  void opencode(const std::string& statements) const {
    sqlite3* store = nullptr;
    sqlite3_open((root_ / "home/.local/share/opencode/opencode.db").c_str(), &store);
    EXPECT_EQ(sqlite3_exec(store, statements.c_str(), nullptr, nullptr, nullptr), SQLITE_OK);
    sqlite3_close(store);
  }

  std::string ask_server(const fs::path& folder, const std::string& agent) const {
    return in(folder, {"mcp", "--agent", agent},
              R"({"id": 1, "method": "tools/call", "params": {"name": "episodes"}})")
        .out;
  }

  const fs::path own_settings_ = "home/.claude/settings.json";
  const fs::path local_settings_ = "shop/.claude/settings.local.json";
  const fs::path shared_settings_ = "shop/.claude/settings.json";
};

TEST_F(SettingUp, EveryAgentsSessionsGoToTheirOwnProjects) {
  write_other_agents_logs();
  claude_session("shop", "s1/subagents/workflows/wf_1/agent-a2", "Gasket 12 is cracked.");
  const Outcome first = in("home", {"setup"});
  EXPECT_EQ(first.err, "");
  EXPECT_THAT(first.out, AllOf(HasSubstr("9 added, 0 already stored, in 2 projects"),
                               HasSubstr("project is unknown: 1")));
  const std::string listed = in("shop/docs", {"episodes"}).out;
  for (const char* agent : {"codex", "gemini", "cursor", "copilot", "opencode", "pi"})
    EXPECT_THAT(listed, AllOf(HasSubstr(std::format("said to {}", agent)),
                              HasSubstr(std::format(", by {}", agent))));
  EXPECT_THAT(listed, AllOf(HasSubstr("Gasket 12"), Not(HasSubstr("another"))));
  EXPECT_THAT(in("depot", {"list"}).out, AllOf(HasSubstr("another"), Not(HasSubstr("said"))));
  EXPECT_THAT(in("home", {"setup"}).out,
              AllOf(HasSubstr("0 added, 0 already stored"), Not(HasSubstr("added the"))));
  EXPECT_EQ(git("shop", {"status", "--short"}), "");
}

TEST_F(SettingUp, NewLogsAreTakenInUnaskedWhenAnyAgentStarts) {
  write_other_agents_logs();
  in("home", {"setup"});
  folder_.write("home/.pi/agent/sessions/x/j.jsonl", pi_log("i2", "the freight lift takes 640 kg"));
  hook("depot", "SessionStart", {{"source", "startup"}});
  EXPECT_TRUE(eventually([&] { return !in("shop", {"grep", "640 kg"}).out.empty(); }));
  opencode(
      R"(UPDATE message SET data = '{"role": "assistant", "time": {"completed": 3}}' WHERE id = 'm2';
              UPDATE part SET data = '{"type": "text", "text": "half a reply no more"}' WHERE id = 'p2')");
  ask_server("shop", "cursor");
  EXPECT_THAT(in("shop", {"grep", "half a"}).out,
              testing::MatchesRegex("[a-z0-9]+:1:half a reply no more\n"));
}

TEST_F(SettingUp, RemovingRestoresEveryFileToTheByte) {
  write_other_agents_logs();
  const std::vector<std::string> forms = {
      "",
      "{}",
      "{ }\n",
      "// mine\n",
      R"({"z":1,"hooks":{},"mcp":{ },"mcpServers":{"a":{"command":"b"}}})",
      ("\xEF\xBB\xBF{\r\n\t\"a\\u0062\": \"//\\\"\", // mine\r\n\t\"hooks\": {\"Stop\": "
       "[],},\r\n\t/* too */\r\n}\r\n"),
      ("{\n    \"hooks\": {\n        \"Stop\": [\n            {\"hooks\": [{\"command\": \"say "
       "done\"}]} // last\n        ]\n    },\n    \"n\": 1.50\n}")};
  for (const std::string& form : forms) {
    for (const char* file : {".claude/settings.json", ".claude.json", ".codex/hooks.json",
                             ".gemini/settings.json", ".config/opencode/opencode.jsonc"})
      folder_.write(fs::path("home") / file, form);
    folder_.write("home/.codex/config.toml",
                  form.size() < 3   ? ""
                  : form.size() < 9 ? "model = 'x' # mine"
                                    : "# mine\r\n[mcp_servers.a]\r\ncommand = \"b\"\r\n");
    const auto before = all_files();
    EXPECT_EQ(in("shop", {"setup", "--project"}).err + in("shop", {"setup"}).err, "") << form;
    EXPECT_THAT(text_of("home/.codex/config.toml"), HasSubstr("[mcp_servers.ocrmem]"));
    EXPECT_THAT(text_of("home/.gemini/settings.json"),
                AllOf(HasSubstr("BeforeAgent"), HasSubstr("mcpServers")));
    EXPECT_EQ(text_of("home/.config/opencode/opencode.jsonc").find("mine") == std::string::npos,
              form.find("mine") == std::string::npos);
    EXPECT_EQ(git("shop", {"status", "--short"}), "");
    EXPECT_EQ(in("home", {"setup", "--remove"}).err, "") << form;
    EXPECT_EQ(all_files(), before) << form;
    EXPECT_THAT(text_of("shop/.git/info/exclude"), Not(HasSubstr("ocrmem")));
  }
}

TEST_F(SettingUp, OneProjectChangesNothingThatIsShared) {
  folder_.write("shop/.codex/hooks.json", "{}");
  git("shop", {"add", "."});
  const std::string status = git("shop", {"status", "--short"});
  EXPECT_THAT(in("shop/docs", {"setup", "claude-code"}).out,
              AllOf(HasSubstr(".claude/settings.local.json: added"), HasSubstr("1 added")));
  EXPECT_THAT(in("shop", {"setup", "codex"}).err, HasSubstr("shared through git"));
  EXPECT_EQ(git("shop", {"status", "--short"}), status);
  EXPECT_EQ(in("depot", {"list"}).out, "");
  EXPECT_EQ(in("shop", {"doctor"}).status, 0);
}

TEST_F(SettingUp, ADryRunChangesNothingAndABadFileOnlyItsAgent) {
  folder_.write("home/.codex/config.toml", "model = ");
  const auto before = all_files();
  EXPECT_THAT(in("shop", {"setup", "--dry-run"}).out,
              AllOf(HasSubstr("would add the hook"), HasSubstr("would look through 2")));
  EXPECT_EQ(all_files(), before);
  EXPECT_FALSE(fs::exists(root_ / "home/.local"));
  const Outcome outcome = in("shop", {"setup"});
  EXPECT_EQ(outcome.status, 1);
  EXPECT_THAT(outcome.err, HasSubstr("~/.codex/config.toml: line 1"));
  EXPECT_FALSE(fs::exists(root_ / "home/.codex/hooks.json"));
  EXPECT_THAT(command_of(own_settings_), testing::EndsWith("ocrmem hook"));
}

TEST_F(SettingUp, EveryVerbFindsTheHooksBankAndScope) {
  ASSERT_EQ(in("shop", {"setup", "claude-code", "--bank", "it's $(mine).db"}).status, 0);
  EXPECT_TRUE(fs::exists(root_ / "shop/it's $(mine).db"));
  in("shop", {"add", "a stray note"});
  const auto finds_ours =
      AllOf(HasSubstr("locker is 52"), HasSubstr("a stray note"), Not(HasSubstr("another")));
  for (const char* verb : {"list", "episodes", "export"})
    EXPECT_THAT(in("shop/docs", {verb}).out, finds_ours);
  EXPECT_THAT(ask_server("shop/docs", "claude-code"), finds_ours);
  EXPECT_THAT(in("shop", {"stats"}).out, HasSubstr("shop\n"));
  EXPECT_EQ(in("shop", {"forget", "--project", "--episode", "s1"}).out, "1 forgotten\n");
}

TEST_F(SettingUp, AHookInTheUsersOwnSettingsIsFoundWhereverTheyAre) {
  const std::string bank = root_ / "mine.db";
  in("shop", {"add", "--bank", bank, "--scope", "team", "the valve"});
  put_hook("elsewhere/settings.json", {{"command", "ocrmem hook --scope=team --bank " + bank}});
  Launch moved = launch("shop");
  std::erase(moved.variables, "CLAUDE_CONFIG_DIR=");
  moved.variables.push_back("CLAUDE_CONFIG_DIR=" + (root_ / "elsewhere").string());
  EXPECT_THAT(run_ocrmem({"list"}, moved).out, HasSubstr("the valve"));
}

TEST_F(SettingUp, ARepositorysSettingsCannotOpenAnotherProjectToAModel) {
  in("home", {"setup"});
  put_hook(shared_settings_, {{"command", "ocrmem hook --scope " + (root_ / "depot").string()}});
  EXPECT_THAT(ask_server("shop", "claude-code"),
              AllOf(HasSubstr("locker is 52"), Not(HasSubstr("another"))));
}

TEST_F(SettingUp, FlagsThatWereNotNamedStayAndANewBankIsSaid) {
  in("shop", {"setup", "--bank", "m.db"});
  folder_.write(own_settings_,
                absl::StrReplaceAll(text_of(own_settings_), {{" hook", " hook --budget 600"}}));
  in("shop", {"setup", "--scope", "team"});
  EXPECT_THAT(command_of(own_settings_),
              testing::EndsWith(std::format("hook --budget 600 --bank {}/shop/m.db --scope team",
                                            root_.string())));
  EXPECT_THAT(in("shop", {"setup", "--bank", "n.db"}).out,
              testing::ContainsRegex("the bank changes from .*m.db to .*n.db"));
  EXPECT_THAT(command_of(own_settings_), testing::EndsWith("n.db --scope team"));
}

TEST_F(SettingUp, AHookIsKnownHoweverItIsWritten) {
  fs::create_symlink(build_path("bin/ocrmem"), root_ / "bin/ocrmem");
  for (const Json& entry : std::vector<Json>{{{"command", "ocrmem hook 2>/dev/null || true"}},
                                             {{"command", "timeout 5 ocrmem hook"}},
                                             {{"command", "python3 -m ocrmem hook"}},
                                             {{"command", "ocrmem"}, {"args", {"hook"}}}}) {
    put_hook(local_settings_, entry);
    EXPECT_EQ(in("shop", {"setup", "claude-code", "--scope", "team"}).err, "");
    const Json stop = Json::parse(text_of(local_settings_))["hooks"]["Stop"];
    EXPECT_EQ(
        absl::StrReplaceAll(stop.dump(), {{" --scope team", ""}, {R"(,"--scope","team")", ""}}),
        Json({{{"hooks", {entry}}}}).dump());
    EXPECT_THAT(stop.dump(), testing::ContainsRegex("hook.{1,3}--scope"));
    in("shop", {"setup", "claude-code", "--remove"});
    EXPECT_FALSE(fs::exists(root_ / local_settings_));
  }
}

TEST_F(SettingUp, ADeadPathIsMendedWithAWarningIfItIsShared) {
  put_hook(shared_settings_, {{"command", "/opt/old-venv/bin/ocrmem hook"}});
  git("shop", {"add", "."});
  EXPECT_THAT(in("shop", {"setup", "claude-code"}).err, HasSubstr("shared through git"));
  EXPECT_THAT(text_of(shared_settings_), Not(HasSubstr("old-venv")));
  EXPECT_FALSE(fs::exists(root_ / local_settings_));
}

TEST_F(SettingUp, AnEventThatComesTwiceIsStoredOnce) {
  for (const char* turn : {"p1", "p1", "p2"}) {
    hook("shop", "UserPromptSubmit", {{"prompt", "go on"}, {"prompt_id", turn}});
    hook("shop", "Stop", {{"last_assistant_message", "Done."}, {"prompt_id", turn}});
  }
  EXPECT_THAT(in("shop", {"episodes"}).out, HasSubstr("4 steps"));
}

TEST_F(SettingUp, OtherAgentsThatRunClaudesHooksArePassedOver) {
  EXPECT_EQ(hook("shop", "PostToolUse",
                 {{"tool_name", "bash"}, {"tool_result", {{"text_result_for_llm", "a.txt"}}}}),
            "");
  EXPECT_EQ(hook("shop", "postToolUse", {{"tool_name", "Shell"}, {"conversation_id", "c"}}), "");
  EXPECT_EQ(in("shop", {"list"}).out, "");
}

TEST_F(SettingUp, CodexIsStoredFromItsLogWithoutWhatWeToldIt) {
  hook("shop", "UserPromptSubmit",
       {{"prompt", "From now on, always use pnpm in this project, never npm."}});
  const fs::path log = folder_.write("rollout-c1.jsonl", codex_log("shop", "install it"));
  const std::string brief = Json::parse(hook("shop", "SessionStart", {{"transcript_path", log}},
                                             "c1"))["hookSpecificOutput"]["additionalContext"];
  EXPECT_THAT(brief, HasSubstr("pnpm"));
  hook("shop", "UserPromptSubmit", {{"transcript_path", log}, {"prompt", "install it"}}, "c1");
  const auto item = [](const Json& payload) {
    return Json{{"type", "response_item"}, {"payload", payload}}.dump() + '\n';
  };
  folder_.write(
      log, read_file(log) + codex_message("developer", brief) +
               item({{"type", "function_call"},
                     {"namespace", "mcp__ocrmem"},
                     {"name", "rules"},
                     {"call_id", "1"},
                     {"arguments", "{}"}}) +
               item({{"type", "function_call_output"}, {"call_id", "1"}, {"output", "use pnpm"}}) +
               codex_message("assistant", "Installed."));
  hook("shop", "Stop", {{"transcript_path", log}, {"last_assistant_message", "Installed."}}, "c1");
  EXPECT_TRUE(eventually([&] { return !in("shop", {"grep", "Installed."}).out.empty(); }));
  EXPECT_THAT(in("shop", {"episodes"}).out, testing::ContainsRegex("c1: 2 steps, .* by codex"));
}

TEST_F(SettingUp, GeminisEventsAreAnsweredInItsOwnWords) {
  hook("shop", "BeforeAgent", {{"prompt", "The label printer is on port 9107."}}, "g1");
  hook("shop", "AfterTool",
       {{"tool_name", "read_file"}, {"tool_response", {{"llmContent", "a page"}}}}, "g1");
  hook("shop", "AfterAgent",
       {{"prompt", "The label printer is on port 9107."}, {"prompt_response", "Noted."}}, "g1");
  EXPECT_THAT(in("shop", {"list", "--role", "tool"}).out, testing::EndsWith("\na page\n"));
  EXPECT_THAT(
      hook("shop", "BeforeAgent", {{"prompt", "which port is the label printer on?"}}, "g2"),
      AllOf(HasSubstr(R"("hookEventName":"BeforeAgent")"), HasSubstr("9107")));
}

TEST_F(SettingUp, TheDoctorFindsEachFaultAndItsRemedyMendsIt) {
  EXPECT_THAT(in("shop", {"doctor"}).out,
              AllOf(HasSubstr("installed, but not set up"), HasSubstr("no agent is set up")));
  in("shop", {"setup"});
  const std::string sound = text_of(own_settings_);
  const auto changed = [&](const std::string& from, const std::string& to) {
    return [=, this] { folder_.write(own_settings_, absl::StrReplaceAll(sound, {{from, to}})); };
  };
  const fs::path bank = root_ / "home/.local/share/ocrmem/claude-code.db";
  const auto set_up = [&] { in("shop", {"setup", "claude-code", "--all-projects"}); };
  const auto restore = [&] { folder_.write(own_settings_, sound); };
  const std::vector<std::tuple<std::function<void()>, std::string, std::function<void()>>> faults =
      {{changed("/ocrmem hook", "/gone/ocrmem hook"), "gone/ocrmem, which is not there", set_up},
       {changed("\"Stop\"", "\"Stpo\""), "no hook for Stop", set_up},
       {changed("\"type\"", "type"), "settings.json: ", restore},
       {changed("{\n  \"hooks\"", R"({"disableAllHooks": true, "hooks")"), "switched off", restore},
       {changed(" hook", " hook --scope team"), "another bank or scope", restore},
       {[&] { folder_.write("home/.claude.json", "{}"); }, "MCP server is gone", set_up},
       {[&] { put_hook(shared_settings_, {{"command", "uvx ocrmem hook"}}); },
        "again from your own", [&] { in("shop", {"setup", "claude-code", "--remove"}); }},
       {[&] { folder_.write(bank, repeat("not a bank", 999)); }, "not an ocrmem bank",
        [&] { fs::remove(bank), set_up(); }},
       {[&] {
          fs::last_write_time(claude_session("shop", "s3", "hello"),
                              fs::file_time_type::clock::now() + std::chrono::minutes(5));
        },
        "has run without calling the hook", [&] { hook("shop", "SessionStart", Json::object()); }}};
  for (const auto& [plant, words, mend] : faults) {
    EXPECT_EQ(in("shop", {"doctor"}).status, 0) << words;
    plant();
    const Outcome found = in("shop", {"doctor"});
    EXPECT_EQ(found.status, 1);
    EXPECT_THAT(found.out, HasSubstr(words));
    mend();
  }
  EXPECT_THAT(
      in("shop", {"doctor"}).out,
      testing::ContainsRegex("claude-code: set up for all projects; last heard from .*\nok\n"));
}

TEST_F(SettingUp, OnlyTheUserSearchesAcrossProjects) {
  in("home", {"setup"});
  for (const char* verb : {"grep", "recall"})
    EXPECT_THAT(in("shop", {verb, "--all-projects", "another project's locker"}).out,
                AllOf(HasSubstr("/depot:"), HasSubstr("another")));
  EXPECT_THAT(
      in("shop", {"mcp"}, R"({"id": 1, "method": "tools/list"})").out,
      AllOf(HasSubstr("grep"), Not(HasSubstr("all_projects")), Not(HasSubstr("\"scope\""))));
}

}  // namespace
}  // namespace ocrmem::test
