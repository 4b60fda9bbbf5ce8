#include <absl/strings/str_split.h>
#include <sys/stat.h>

#include "support/cli_test.h"

namespace ocrmem::test {
namespace {

constexpr const char* kWithPassword =
    "psql postgres://ada:Tr0ut9Lake@db/x <private>my diagnosis</private>";

class Defaults : public CliTest {
 protected:
  std::string session_in(const std::string& project, const std::string& text) const {
    return nlohmann::json{{"type", "user"},
                          {"sessionId", "of-" + project},
                          {"cwd", project_path(project)},
                          {"message", {{"role", "user"}, {"content", text}}}}
               .dump() +
           '\n';
  }

  std::string project_path(const std::string& project) const {
    fs::create_directories(folder_ / "home" / project);
    return fs::canonical(folder_ / "home" / project);
  }

  fs::path write_two_projects() const {
    folder_.write("logs/shop/1.jsonl", session_in("shop", "the shop database is on port 5501"));
    folder_.write("logs/clinic/2.jsonl",
                  session_in("clinic", "the clinic database is on port 6602, patient Ada Byrne"));
    folder_.write("logs/clinic/memory/notes.txt", "Ada Byrne is allergic");
    return folder_ / "logs";
  }

  Launch in(const std::string& project, const std::string& input = "") const {
    return {input,
            {"HOME=" + project_path("."), "CLAUDE_PROJECT_DIR=", "CLAUDE_CONFIG_DIR="},
            project_path(project)};
  }

  std::string prompt_of(const std::string& session, const std::string& project,
                        const std::string& text) const {
    return nlohmann::json{{"hook_event_name", "UserPromptSubmit"},
                          {"session_id", session},
                          {"cwd", project_path(project)},
                          {"prompt", text}}
        .dump();
  }
};

TEST_F(Defaults, EveryWayInMasksUnlessItIsToldNotTo) {
  const nlohmann::json remember = {
      {"id", 1},
      {"method", "tools/call"},
      {"params", {{"name", "remember"}, {"arguments", {{"text", kWithPassword}}}}}};
  for (const bool keeps : {false, true}) {
    for (auto [arguments, input, says] :
         std::vector<std::tuple<std::vector<std::string>, std::string, std::string>>{
             {{"add", "-"}, kWithPassword, "a secret was masked"},
             {{"add", "--project", "-"}, kWithPassword, "a secret was masked"},
             {{"import", "-"},
              nlohmann::json{{"text", kWithPassword}, {"id", keeps ? "a" : "b"}}.dump(),
              "1 with secrets masked"},
             {{"mcp"}, remember.dump(), "with a secret masked"},
             {{"hook"}, prompt_of("s", "shop", kWithPassword), ""}}) {
      if (keeps) arguments.emplace_back("--keep-secrets");
      const Outcome outcome = run(arguments, in("shop", input));
      EXPECT_THAT(outcome.out + outcome.err, HasSubstr(keeps ? "" : says)) << arguments[0];
    }
    if (!keeps) {
      EXPECT_THAT(stored_bytes(path_),
                  AllOf(Not(HasSubstr("Tr0ut9Lake")), Not(HasSubstr("diagnosis"))));
    }
  }
  const std::vector<std::string> pieces = absl::StrSplit(out({"export"}), "Tr0ut9Lake");
  EXPECT_THAT(pieces, SizeIs(1 + 5));
}

TEST_F(Defaults, AMoveMasksNothing) {
  out({"add", "--keep-secrets", kWithPassword});
  const std::string exported = out({"export"});
  run_ocrmem({"import", "--bank", folder_ / "copy.db", "-"}, {.input = exported});
  EXPECT_EQ(run_ocrmem({"export", "--bank", folder_ / "copy.db"}).out, exported);
  EXPECT_THAT(exported, HasSubstr("Tr0ut9Lake"));
}

TEST_F(Defaults, AnExportThatIsCutAnywhereIsRefused) {
  for (const char* text : {"one", "two", "three"}) out({"add", text});
  const std::string whole = out({"export"});
  for (const std::size_t size : {std::size_t{0}, std::size_t{30}, whole.find('\n') + 1,
                                 whole.find("two"), whole.size() - 3}) {
    const Outcome outcome = run_ocrmem({"import", "--bank", folder_ / "copy.db", "-"},
                                       {.input = whole.substr(0, size)});
    EXPECT_EQ(outcome.status, 1) << size;
    EXPECT_THAT(outcome.err, HasSubstr("incomplete")) << size;
  }
  EXPECT_THAT(run({"import", folder_.write("cut.jsonl", whole.substr(0, 30))}).err,
              HasSubstr("export is incomplete"));
  EXPECT_FALSE(fs::exists(folder_ / "copy.db"));
}

TEST_F(Defaults, OnlyTheOwnerMayReadWhatIsMade) {
  const mode_t usual = umask(022);
  const fs::path bank = folder_ / "new.db";
  run_ocrmem({"add", "--bank", bank, "valve"});
  run_ocrmem({"view", "--bank", bank, "--out", folder_ / "why.html", "valve"});
  run_ocrmem({"recall", "--bank", bank, "--save-pages", folder_ / "pages", "valve"});
  using enum fs::perms;
  for (const char* name : {"new.db", "why.html", "pages/page-001.png"})
    EXPECT_EQ(fs::status(folder_ / name).permissions(), owner_read | owner_write) << name;
  fs::permissions(bank, group_read, fs::perm_options::add);
  run_ocrmem({"forget", "--bank", bank, "--scope", "default", "--all"});
  EXPECT_EQ(fs::status(bank).permissions(), owner_read | owner_write | group_read);
  umask(usual);
}

TEST_F(Defaults, EveryVerbFindsTheUsersOwnBankWithThisProjectsScope) {
  ASSERT_EQ(run_program("git", {"init", project_path("shop")}).status, 0);
  run_ocrmem({"hook"}, in("shop", prompt_of("s7", "shop", "the locker is 52")));
  run_ocrmem({"add", "a stray note"}, in("shop/docs"));
  run_ocrmem({"add", "another project's note"}, in("clinic"));
  EXPECT_EQ(run_program("git", {"status", "--porcelain"}, in("shop")).out, "");
  for (const char* verb : {"list", "export", "episodes"}) {
    EXPECT_THAT(run_ocrmem({verb}, in("shop")).out,
                AllOf(HasSubstr("locker"), HasSubstr("stray"), Not(HasSubstr("another"))))
        << verb;
  }
  EXPECT_EQ(run_ocrmem({"check"}, in("shop")).out, "ok\n");
  EXPECT_EQ(run_ocrmem({"retain", "--project", "--for", "90d"}, in("shop")).status, 0);
  EXPECT_THAT(run_ocrmem({"stats"}, in("shop")).out, HasSubstr("shop keeps steps for 90d"));
  EXPECT_EQ(run_ocrmem({"forget", "--project", "--episode", "s7"}, in("shop")).out,
            "1 forgotten\n");
  run_ocrmem({"add", "--bank", "ocrmem.db", "a local note"}, in("shop"));
  EXPECT_THAT(run_ocrmem({"list"}, in("shop")).out,
              AllOf(HasSubstr("local"), Not(HasSubstr("stray"))));
  EXPECT_THAT(run_ocrmem({"list", "--project"}, in("shop")).out, HasSubstr("stray"));
}

TEST_F(Defaults, AProjectTakesOnlyItsOwnSessions) {
  EXPECT_EQ(out({"import", "--project", write_two_projects()}, in("shop")),
            "1 added, 0 already stored\nskipped session of another project: 2\n");
  EXPECT_THAT(
      out({"hook"}, in("shop", prompt_of("s", "shop", "which port is the clinic database on?"))),
      Not(HasSubstr("6602")));
  EXPECT_THAT(stored_bytes(path_), Not(HasSubstr("Byrne")));
}

TEST_F(Defaults, SeveralProjectsGetAScopeEach) {
  EXPECT_THAT(out({"import", write_two_projects()}),
              HasSubstr("in its own scope: " + project_path("clinic")));
  EXPECT_THAT(Store::open(path_).scopes(),
              UnorderedElementsAre(project_path("shop"), project_path("clinic")));
  EXPECT_THAT(out({"list", "--scope", project_path("shop")}),
              AllOf(HasSubstr("5501"), Not(HasSubstr("Byrne"))));
  run_ocrmem({"import", folder_ / "logs/clinic"}, in("shop"));
  EXPECT_EQ(run_ocrmem({"list"}, in("shop")).out, "");
  EXPECT_THAT(run_ocrmem({"list"}, in("clinic")).out, HasSubstr("6602"));
}

TEST_F(Defaults, ASessionStaysInTheScopeThatItFirstWentTo) {
  const fs::path logs = write_two_projects();
  out({"import", logs / "clinic"});
  out({"forget", "--scope", "default", "--all"});
  out({"import", logs});
  EXPECT_THAT(Store::open(path_).scopes(), ElementsAre(project_path("shop")));
}

TEST_F(Defaults, ALineReachesNoScopeButTheOneThatWasNamed) {
  out({"add", "--scope", "blue", "--time", "2020-01-01", "kept"});
  const std::string before = out({"export"});
  const std::string line = R"({"scope": "blue", "text": "hi", "retention_seconds": 1})";
  for (const std::string& input : {line, before})
    EXPECT_THAT(run({"import", "--scope", "red", "-"}, {.input = input}).err,
                HasSubstr(R"(is of scope "blue")"));
  EXPECT_EQ(out({"export"}), before);
  EXPECT_THAT(run({"import", "-"}, {.input = line}).err, HasSubstr("was not set"));
  EXPECT_EQ(out({"compact"}), "0 expired, 0 erased\n");
}

TEST_F(Defaults, ARepositoryOfTheWholeHomeFolderIsNoProject) {
  ASSERT_EQ(run_program("git", {"init", project_path(".")}).status, 0);
  folder_.write("home/.claude/projects/b/1.jsonl",
                session_in("clients/birch", "birch is on port 7702"));
  EXPECT_THAT(run_ocrmem({"setup", "claude-code"}, in("clients/acme")).out, HasSubstr("0 added"));
  run_ocrmem({"hook"}, in("clients/acme",
                          prompt_of("s1", "clients/acme", "The label printer is on port 9107.")));
  const auto ask = [&](const char* project) {
    return run_ocrmem({"hook"}, in(project, prompt_of(project, project,
                                                      "which port is the label printer on?")))
        .out;
  };
  EXPECT_EQ(ask("clients/birch"), "");
  EXPECT_THAT(ask("clients/acme"), HasSubstr("9107"));
  EXPECT_FALSE(fs::exists(folder_ / "home/.claude/settings.json") ||
               fs::exists(folder_ / "home/.mcp.json"));
}

TEST_F(Defaults, AnEmptyListOfWhatIsAllowedAllowsNothing) {
  out({"add", "valve 7"});
  for (const char* option : {"only", "role", "tool"}) {
    EXPECT_EQ(
        out({"recall", "--queries", "-"},
            {.input = nlohmann::json{{"text", "valve"}, {option, nlohmann::json::array()}}.dump()}),
        "");
  }
  EXPECT_EQ(MemoryBank::open(path_)
                .recall("valve", {.filter = {.only_ids = std::vector<std::string>()}})
                .text,
            "");
}

TEST_F(Defaults, AListIsWholeOrSaysHowToGoOn) {
  Store::open(path_).add_all(std::vector(1500, Step{.text = "valve"}));
  EXPECT_EQ(std::ranges::count(out({"list", "--json"}), '\n'), 1500);
  const Outcome some = run({"list", "--json", "--limit", "1200"});
  EXPECT_EQ(std::ranges::count(some.out, '\n'), 1200);
  EXPECT_THAT(some.err, HasSubstr("--after " + Store::open(path_).list().at(1199).id));
  EXPECT_EQ(run({"list", "--limit", "1500"}).err, "");
}

}  // namespace
}  // namespace ocrmem::test
