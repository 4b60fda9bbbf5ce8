#include "support/cli_test.h"

namespace ocrmem::test {
namespace {

TEST_F(CliTest, ARecallHasEveryFieldOfTheContract) {
  out({"add", "--episode", "e", "--role", "tool", "--id", "a", "--time", "2031-03-01",
       "valve 7 shut"});
  auto result = json({"recall", "--locator", "bm25", "valve"});
  auto& hit = result.at("hits").at(0);
  EXPECT_GT(hit["locator_score"], 0.4);
  EXPECT_GT(hit["score"], 0.4);
  EXPECT_GT(result["confidence"], 0.5);
  result["confidence"] = hit["score"] = hit["locator_score"] = 1;
  EXPECT_EQ(result["tokens"], estimate_tokens(result["text"].get<std::string>()));
  EXPECT_EQ(result["text"], out({"recall", "--locator", "bm25", "valve"}));
  result.erase("tokens");
  result.erase("text");
  EXPECT_EQ(result, nlohmann::json::parse(R"({
    "locator": "bm25", "pages_read": 1, "visual_tokens": 0, "omitted": [], "confidence": 1,
    "hits": [{"step": "a", "episode": "e", "role": "tool", "time": "2031-03-01T00:00:00Z", "begin": 0,
              "end": 12, "text": "valve 7 shut", "score": 1, "locator_score": 1, "page": 1, "mark": 1,
              "resolution": 1024}]})"));
}

TEST_F(CliTest, StandardInputIsStoredByteForByte) {
  const std::string bytes("a\0b\xFF\r\n", 6);
  out({"add", "--id", "a", "-"}, {.input = bytes});
  EXPECT_EQ(out({"get", "a"}), bytes);
  EXPECT_EQ(json({"export"})["text_base64"], "YQBi/w0K");
  EXPECT_EQ(json({"recall", "--locator", "bm25", "b"})["hits"][0]["text_base64"], "YQBi/w0K");
}

TEST_F(CliTest, AQueryFileOverridesTheFlagsLineByLine) {
  out({"import", "-"}, {.input = R"({"text": "red valve", "scope": "a"})"
                                 "\n"
                                 R"({"text": "blue valve", "scope": "b"})"});
  const std::string lines =
      out({"recall", "--json", "--locator", "bm25", "--scope", "a", "--queries", "-"},
          {.input = "{\"text\": \"valve\"}\n{\"text\": \"valve\", \"scope\": \"b\"}\n"});
  EXPECT_THAT(lines, testing::MatchesRegex("[^\n]*red valve[^\n]*\n[^\n]*blue valve[^\n]*\n"));
}

TEST_F(CliTest, TimeFiltersIgnoreTheLocalZone) {
  out({"add", "--time", "2031-03-01T00:30+09:00", "valve"});
  for (const char* zone : {"TZ=UTC0", "TZ=JST-9", "TZ=PST8"}) {
    const auto found = [&](const char* since, const char* until) {
      return json({"recall", "--locator", "bm25", "--since", since, "--until", until, "valve"},
                  {.variables = {zone}})["hits"]
          .size();
    };
    EXPECT_EQ(found("2031-02-28", "2031-02-28T23:59"), 1);
    EXPECT_EQ(found("2031-03-01", "2031-03-02"), 0);
  }
}

TEST_F(CliTest, WrongUsageIsStatusTwo) {
  EXPECT_EQ(run_ocrmem({}).status, 2);
  for (const std::vector<std::string>& arguments :
       std::vector<std::vector<std::string>>{{"frobnicate"},
                                             {"add"},
                                             {"recall"},
                                             {"forget"},
                                             {"recall", "--budget", "-1", "x"},
                                             {"recall", "--since", "soon", "x"},
                                             {"recall", "--locator", "psychic", "x"}}) {
    const Outcome outcome = run(arguments);
    EXPECT_EQ(outcome.status, 2) << arguments.back();
    EXPECT_EQ(outcome.out, "");
    EXPECT_NE(outcome.err, "");
  }
  EXPECT_FALSE(fs::exists(path_));
}

TEST_F(CliTest, ATerminalIsShownControlCodesEscaped) {
  const std::string text = "valve \x1b[2J \x1b]52;c;aGk=\a \u009b2J é\rhid\r\nend";
  out({"add", "--id", "a", "--episode", "\x1b[2J", text});
  out({"add", "--scope", "\x1b[2J", "x"});
  EXPECT_THAT(out({"get", "a"}), HasSubstr(text));
  const auto on_terminal = [&](const std::string& verb) {
    const std::string spawn =
        "import pty, sys; pty.spawn([*sys.argv[1:3], '--bank', *sys.argv[3:]])";
    std::vector<std::string> arguments = {"-c", spawn, build_path("bin/ocrmem"), verb, path_};
    if (verb == "recall" || verb == "get") arguments.emplace_back(verb == "get" ? "a" : "valve");
    return run_program("python3", arguments).out;
  };
  for (const char* verb : {"recall", "list", "stats", "get", "episodes", "export"}) {
    EXPECT_THAT(on_terminal(verb), AllOf(HasSubstr(R"(\u001b[2J)"), Not(HasSubstr("\x1b")),
                                         Not(HasSubstr("\u009b")), Not(HasSubstr("\a"))))
        << verb;
  }
  EXPECT_THAT(on_terminal("get"), HasSubstr("\\u009b2J é\\u000dhid\r"));
}

TEST_F(CliTest, AFailureIsStatusOneAndNamesItsCause) {
  const auto error = [&](const std::vector<std::string>& arguments) {
    const Outcome outcome = run(arguments);
    EXPECT_EQ(outcome.status, 1);
    EXPECT_EQ(outcome.out, "");
    return outcome.err;
  };
  EXPECT_THAT(error({"recall", "x"}),
              HasSubstr(is_on_postgres() ? ": there is no bank" : "dépôt x.db: there is no bank"));
  EXPECT_THAT(error({"import", "absent.jsonl"}), HasSubstr("absent.jsonl: No such file"));
  EXPECT_THAT(error({"import", folder_.write("bad.jsonl", "{\"text\": \"a\"}\n{\"text\": 1}\n")}),
              HasSubstr("bad.jsonl:2: \"text\""));
  EXPECT_FALSE(fs::exists(path_));
  out({"add", "x"});
  EXPECT_THAT(
      error({"recall", "--queries",
             folder_.write("q.jsonl", "{\"text\": \"a\"}\n{\"text\": \"a\", \"budget\": \"x\"}")}),
      HasSubstr("q.jsonl:2: \"budget\""));
}

TEST_F(CliTest, WritesNeedNoModelAndAMissingOneIsAnError) {
  const Launch broken{.variables = {"OCRMEM_BACKEND=" + (folder_ / "absent.so").string()}};
  out({"add", "--id", "a", "valve 7 shut"}, broken);
  const Outcome outcome = run({"recall", "--device", "cuda", "valve"}, broken);
  EXPECT_EQ(outcome.status, 1);
  EXPECT_THAT(outcome.err, AllOf(HasSubstr("absent.so"), HasSubstr("install 'ocrmem[torch]'")));
  EXPECT_EQ(out({"get", "a"}), "valve 7 shut");
}

TEST_F(CliTest, LoadsNoLibraryFromTheWorkingDirectory) {
  for (const char* name : {"libstdc++.so.6", "libsqlite3.so.0", "libc10.so", "libocrmem_torch.so"})
    folder_.write(name, "not a library");
  out({"add", "valve shut"}, {.folder = folder_ / "."});
  EXPECT_THAT(out({"recall", "valve"}, {.folder = folder_ / "."}), HasSubstr("valve shut"));
  EXPECT_THAT(run({"recall", "--device", "cuda:99", "valve"}, {.folder = folder_ / "."}).err,
              Not(HasSubstr("too short")));
}

TEST_F(CliTest, SavesThePagesThatItRead) {
  out({"add", "valve"});
  out({"recall", "--locator", "bm25", "--save-pages", folder_ / "pages", "valve"});
  EXPECT_THAT(read_file(folder_ / "pages/page-001.png"), testing::StartsWith("\x89PNG"));
}

TEST(CliHelp, DescribesEachVerb) {
  const std::string overview = run_ocrmem({"--help"}).out;
  for (const char* verb : {"add", "import", "export", "recall", "end", "forget", "get", "list"}) {
    EXPECT_THAT(overview, HasSubstr(verb));
    EXPECT_THAT(run_ocrmem({verb, "--help"}).out, HasSubstr("--bank"));
  }
}

}  // namespace
}  // namespace ocrmem::test
