#include "front/setup/agents.h"

#include <algorithm>

namespace ocrmem::setup {
namespace {

Agent claude_code(const Path& project) {
  const Path home = folder_named_by("CLAUDE_CONFIG_DIR", home_folder() / ".claude");
  const Path state = folder_named_by("CLAUDE_CONFIG_DIR", home_folder()) / ".claude.json";
  Agent agent{.name = "claude-code",
              .program = "claude",
              .home = home,
              .hooks = {{home / "settings.json", {"hooks"}}},
              .servers = {{state, {"mcpServers"}}},
              // Only a sub-agent's brief is needed before its call.
              .events = {{"SessionStart"},
                         {"UserPromptSubmit"},
                         {"PreToolUse", "Agent|Task"},
                         {"PostToolUse"},
                         {"PostToolUseFailure"},
                         {"Stop"},
                         {"SubagentStart"},
                         {"SubagentStop"}},
              .server = {{"type", "stdio"}},
              .logs = home / "projects"};
  if (project.empty()) return agent;
  agent.hooks = {{project / ".claude/settings.local.json", {"hooks"}},
                 {project / ".claude/settings.json", {"hooks"}}};
  agent.servers = {{state, {"projects", project, "mcpServers"}},
                   {project / ".mcp.json", {"mcpServers"}}};
  return agent;
}

Agent codex(const Path& project) {
  const Path home = folder_named_by("CODEX_HOME", home_folder() / ".codex");
  const Path own = project.empty() ? home : project / ".codex";
  return {.name = "codex",
          .program = "codex",
          .home = home,
          .hooks = {{own / "hooks.json", {"hooks"}}},
          .servers = {{own / "config.toml", {"mcp_servers"}}},
          .events = {{"SessionStart"}, {"UserPromptSubmit"}, {"Stop"}},
          .server = Json::object(),
          .logs = home / "sessions"};
}

Agent gemini_cli(const Path& project) {
  const Path home = folder_named_by("GEMINI_CLI_HOME", home_folder()) / ".gemini";
  const Path settings = (project.empty() ? home : project / ".gemini") / "settings.json";
  return {.name = "gemini-cli",
          .program = "gemini",
          .home = home,
          .hooks = {{settings, {"hooks"}}},
          .servers = {{settings, {"mcpServers"}}},
          .events = {{"SessionStart"}, {"BeforeAgent"}, {"AfterAgent"}},
          .server = Json::object(),
          .logs = home / "tmp",
          .log_folder = "chats"};
}

// It does not start a server in the project's folder.
Agent cursor(const Path& project) {
  const Path home = folder_named_by("CURSOR_CONFIG_DIR", home_folder() / ".cursor");
  return {
      .name = "cursor",
      .program = "cursor-agent",
      .home = home,
      .servers = {{(project.empty() ? home : project / ".cursor") / "mcp.json", {"mcpServers"}}},
      .server = {{"env", {{"OCRMEM_PROJECT_DIR", "${workspaceFolder}"}}}},
      .logs = home / "projects",
      .log_folder = "agent-transcripts"};
}

Agent copilot(const Path& project) {
  const Path home = folder_named_by("COPILOT_HOME", home_folder() / ".copilot");
  return {.name = "copilot",
          .program = "copilot",
          .home = home,
          .servers = {{project.empty() ? home / "mcp-config.json" : project / ".github/mcp.json",
                       {"mcpServers"}}},
          .server = {{"type", "local"}, {"tools", {"*"}}, {"env", {{"HOME", home_folder()}}}},
          .logs = home / "session-state",
          .log_name = "events.jsonl"};
}

Agent opencode(const Path& project) {
  const Path home = folder_named_by("XDG_CONFIG_HOME", home_folder() / ".config") / "opencode";
  const Path own = project.empty() ? home : project;
  Agent agent{.name = "opencode",
              .program = "opencode",
              .home = home,
              .servers = {{own / "opencode.json", {"mcp"}}, {own / "opencode.jsonc", {"mcp"}}},
              .server = {{"type", "local"}, {"command", Json::array()}},
              .logs = folder_named_by("XDG_DATA_HOME", home_folder() / ".local/share") /
                      "opencode/opencode.db"};
  if (std::filesystem::exists(agent.servers.back().file)) std::ranges::reverse(agent.servers);
  return agent;
}

Agent pi(const Path& project) {
  const Path home = folder_named_by("PI_CODING_AGENT_DIR", home_folder() / ".pi/agent");
  return {.name = "pi",
          .home = home,
          .servers = {{(project.empty() ? home : project / ".pi") / "mcp.json", {"mcpServers"}}},
          .server = {{"exposure", "direct"}},
          .logs = home / "sessions"};
}

}  // namespace

bool Agent::is_installed() const {
  return std::filesystem::exists(home) || std::filesystem::exists(logs) ||
         (!program.empty() && !find_program(program).empty());
}

std::vector<Path> Agent::log_files() const {
  namespace fs = std::filesystem;
  std::error_code absent;
  if (fs::is_regular_file(logs, absent)) return {logs};
  std::vector<std::pair<fs::file_time_type, Path>> found;
  for (fs::recursive_directory_iterator
           entry(logs, fs::directory_options::skip_permission_denied, absent),
       end;
       entry != end; entry.increment(absent)) {
    const std::string& file = entry->path().native();
    const bool is_in_folder =
        file.find('/' + log_folder + '/', logs.native().size()) != std::string::npos;
    const bool is_lines = file.ends_with(".jsonl") || file.ends_with(".jsonl.zst");
    if ((log_folder.empty() ? is_lines : is_in_folder && (is_lines || file.ends_with(".json"))) &&
        (log_name.empty() || file.ends_with('/' + log_name)))
      found.emplace_back(entry->last_write_time(absent), entry->path());
  }
  std::ranges::stable_sort(found, {}, [](const auto& each) { return each.first; });
  std::vector<Path> files;
  for (auto& [time, file] : found) files.push_back(std::move(file));
  return files;
}

std::vector<Agent> all_agents(const Path& project) {
  return {claude_code(project), codex(project),    gemini_cli(project), cursor(project),
          copilot(project),     opencode(project), pi(project)};
}

}  // namespace ocrmem::setup
