#include "ocrmem/screens.h"

#include <absl/strings/escaping.h>
#include <absl/strings/str_split.h>

#include <atomic>
#include <sstream>

#include "support/ranked_test.h"

namespace ocrmem::test {
namespace {

using namespace std::chrono_literals;

struct Caption {
  std::string text;
  int x;
  int y;

  Rect rect() const { return {x, y, static_cast<int>(text.size()) * kCellWidth, kCellHeight}; }
};

// Light text on a dark screen.
Image screenshot(const std::vector<Caption>& captions) {
  constexpr int kWidth = 800;
  constexpr int kHeight = 300;
  Raster screen{kWidth, kHeight, std::vector<std::uint8_t>(std::size_t{3} * kWidth * kHeight, 0)};
  for (const Caption& caption : captions) {
    const Raster line = Renderer().draw_text(caption.text);
    for (int i = 0; i < std::ssize(line.rgb); ++i) {
      const int row = caption.y + i / (3 * line.width);
      screen.rgb.at(3 * (row * kWidth + caption.x) + i % (3 * line.width)) = 255 - line.rgb[i];
    }
  }
  return {"image/png", encode_png(screen)};
}

bool holds(const Rect& outer, const Rect& inner) {
  constexpr int kSlack = 8;
  return outer.x <= inner.x + kSlack && outer.y <= inner.y + kSlack &&
         outer.x + outer.width + kSlack >= inner.x + inner.width &&
         outer.y + outer.height + kSlack >= inner.y + inner.height;
}

// Takes an image's bytes for its text, with a row for each line.
class PlainReader final : public ImageReader {
 public:
  std::vector<ImageWord> read(const Image& image, const std::stop_token& /*stop*/) const override {
    ++calls;
    if (meanwhile) meanwhile();
    if (image.bytes == "bad") throw Error(ErrorCode::kInvalidArgument, "it is smudged");
    std::vector<ImageWord> words;
    std::istringstream lines(image.bytes);
    int y = 0;
    for (std::string line; std::getline(lines, line); y += 20) {
      std::istringstream parts(line);
      int x = 0;
      for (std::string word; parts >> word; x += 100) words.push_back({word, {x, y, 50, 10}});
    }
    std::ranges::reverse(words);
    return words;
  }

  mutable std::atomic<int> calls = 0;
  std::function<void()> meanwhile;
};

class Screens : public RankedTest {
 protected:
  void show(const std::string& id, const Image& image, const AddOptions& options = {}) {
    bank_.add({.id = id, .episode = "run", .role = "tool", .text = "shot", .images = {image}},
              options);
  }
  void show(const std::string& id, const std::string& text, const AddOptions& options = {}) {
    show(id, Image{"image/png", text}, options);
  }
  ReadImagesReport read_plainly(bool again = false) {
    return read_images(bank_.store(), {.reader = reader_, .again = again});
  }
  std::vector<std::string> screen_texts() {
    std::vector<std::string> texts;
    for (const Step& step : bank_.store().list({.filter = {.roles = {"screen"}}}))
      texts.push_back(step.text);
    return texts;
  }
  fs::path log_of(const Image& image) {
    return folder_.write("log.jsonl", to_json(Step{.id = "s", .text = "shot", .images = {image}}));
  }

  std::shared_ptr<PlainReader> reader_ = std::make_shared<PlainReader>();
};

class Tesseract : public Screens {
 protected:
  void SetUp() override { SKIP_WITHOUT(build_path("bin/tesseract")); }

  // It passes the first trial, which is on a tiny page.
  fs::path faulty_engine(std::string_view fault) {
    const fs::path engine =
        folder_.write("engine", std::format("#!/bin/sh\n[ $(wc -c) -lt 1000 ] || {{ {}; exit; }}\n"
                                            "printf 'level\\ttext\\n1\\t\\n'\n",
                                            fault));
    fs::permissions(engine, fs::perms::owner_all);
    return engine;
  }
};

TEST_F(Tesseract, AHitsRectanglesCoverTheWordsThatItQuotes) {
  const std::vector<Caption> captions = {{"Delivery note", 40, 30},
                                         {"Gasket order", 40, 120},
                                         {"waiting for payment", 500, 120},
                                         {"Sign here", 300, 240}};
  EXPECT_EQ(out({"import", log_of(screenshot(captions))}),
            "1 added, 0 already stored, 1 image read\n");
  const Recall recall = bank_.recall("gasket order");
  const Hit& hit = recall.hits.at(0);
  EXPECT_EQ(hit.text, "Delivery note\nGasket order waiting for payment\nSign here\n");
  EXPECT_THAT(recall.text, HasSubstr(" screen text read from image:" + hit.images.at(0)));
  ASSERT_THAT(hit.rects, SizeIs(captions.size()));
  for (std::size_t i = 0; i < captions.size(); ++i) {
    EXPECT_TRUE(holds(hit.rects[i], captions[i].rect()) && holds(captions[i].rect(), hit.rects[i]))
        << captions[i].text;
  }

  const Raster marked = bank_.mark_images("default", recall.hits).at(0).raster;
  const auto corner = marked.rgb.begin() +
                      std::ptrdiff_t{3} * ((hit.rects[1].y - 3) * marked.width + hit.rects[1].x);
  EXPECT_THAT(std::vector(corner, corner + 3), ElementsAre(255, 0, 0));
  out({"recall", "--save-images", folder_ / "marked", "gasket order"});
  EXPECT_EQ(read_file(folder_ / "marked" / (hit.images[0] + ".png")), encode_png(marked));
  const std::string encoded = absl::Base64Escape(encode_png(marked));
  EXPECT_THAT(out({"view", "gasket order"}), HasSubstr(encoded));
  EXPECT_THAT(
      out({"mcp"},
          {.input =
               R"({"id": 1, "method": "tools/call", "params": {"name": "show_page", "arguments": {"query": "gasket order"}}})"}),
      HasSubstr(encoded));
}

TEST_F(Tesseract, ASecretOnScreenIsMaskedAndThenForgotten) {
  const Image image =
      screenshot({{"api_key = sk-test4Xk9Qw7Lm2Zp8Rt5Vb3Nc6", 20, 40}, {"gasket-4410", 20, 140}});
  const fs::path log = log_of(image);
  out({"import", "--mask-secrets", "--no-read-images", log});
  EXPECT_THAT(screen_texts(), IsEmpty());
  EXPECT_EQ(out({"read-images"}), "1 read, 0 failed\n");
  const std::string exported = out({"export"});
  EXPECT_THAT(screen_texts(),
              ElementsAre(AllOf(HasSubstr("[secret]\ngasket-4410"), Not(HasSubstr("Qw7")))));
  EXPECT_TRUE(holds(bank_.recall("gasket-4410").hits.at(0).rects.back(),
                    Caption{"gasket-4410", 20, 140}.rect()));

  out({"forget", "--scope", "default", "--id", "s"});
  out({"import", "-"}, {.input = exported});
  EXPECT_THAT(stored_bytes(path_), AllOf(Not(HasSubstr("gasket")), Not(HasSubstr("teksag")),
                                         Not(HasSubstr(image.bytes.substr(0, 60)))));
  out({"import", "--revive", log});
  EXPECT_THAT(screen_texts(), SizeIs(1));
}

TEST_F(Tesseract, ASecretIsBlottedOutOfTheImageAndTheOriginalIsNoConflict) {
  const Image harmless = screenshot({{"Valve seven", 20, 20}});
  const Image image =
      screenshot({{std::string("password: Tr0ut") + "9Lake", 20, 40}, {"gasket-4410", 20, 140}});
  const Step step{.id = "s", .text = "shot", .images = {harmless, image}};
  Store masking = Store::open(path_, {.mask_secrets = true});
  masking.add(step);
  EXPECT_EQ(read_images(masking).read, 2);
  EXPECT_THAT(screen_texts(), ElementsAre("Valve seven\n", "password: [secret]\ngasket-4410\n"));

  const std::vector<Image> kept = masking.around("default", "s", 0, 0).at(0).images;
  EXPECT_EQ(kept.at(0), harmless);
  std::string shown;
  for (const ImageWord& word : make_tesseract_reader()->read(kept.at(1), {})) shown += word.text;
  EXPECT_THAT(shown, AllOf(HasSubstr("gasket-4410"), Not(HasSubstr("Lake"))));
  EXPECT_FALSE(masking.add(step).stored);
  EXPECT_EQ(out({"import", folder_.write("log.jsonl", to_json(step))}),
            "0 added, 1 already stored\n");
  EXPECT_EQ(read_images(masking).read, 0);
  EXPECT_THAT(masking.check(), IsEmpty());
}

TEST_F(Tesseract, WhatIsRedactedIsPaintedOutOfImagesReadBeforeAndAfter) {
  show("before", screenshot({{"Quillfeather", 20, 40}, {"gasket-4410", 20, 140}}));
  out({"read-images"});
  EXPECT_EQ(out({"redact", "Quillfeather"}), "redacted in 1 step\n");
  show("after", screenshot({{"Quillfeather", 40, 40}, {"gasket-4410", 20, 140}}));
  EXPECT_EQ(out({"read-images"}), "1 read, 0 failed\n");
  EXPECT_THAT(screen_texts(), AllOf(SizeIs(2), Each("[redacted]\ngasket-4410\n")));
  for (const char* id : {"before", "after"}) {
    std::string shown;
    for (const ImageWord& word : make_tesseract_reader()->read(
             bank_.store().around("default", id, 0, 0).at(0).images.at(0), {}))
      shown += word.text;
    EXPECT_THAT(shown, AllOf(HasSubstr("gasket-4410"), Not(HasSubstr("feather"))));
  }
  EXPECT_THAT(stored_bytes(path_), Not(HasSubstr("uillfeath")));
}

TEST_F(Screens, AnImageWithASecretIsWithheldIfItCannotBeRedrawn) {
  const std::string secret = std::string("Tr0ut") + "9Lake";
  Store masking = Store::open(path_, {.mask_secrets = true});
  for (const char* id : {"a", "b"})
    masking.add(
        {.id = id, .text = "shot", .images = {{"image/gif", "valve PGPASSWORD=" + secret}}});
  read_plainly();
  EXPECT_THAT(screen_texts(), AllOf(SizeIs(2), Each("valve PGPASSWORD=[secret]\n")));
  for (const char* id : {"a", "b"}) {
    EXPECT_THAT(masking.around("default", id, 0, 0).at(0).images,
                ElementsAre(Field(&Image::bytes, Not(HasSubstr(secret)))));
  }
  EXPECT_THAT(bank_.mark_images("default", bank_.recall("valve").hits), SizeIs(1));
}

TEST_F(Tesseract, AnImageWaitsForASoundEngine) {
  show("s", screenshot({{"Valve seven", 20, 20}}));
  for (const char* fault : {"kill -9 $$", "exit 0", "echo level", "exec sleep 600"}) {
    const fs::path engine = faulty_engine(fault);
    EXPECT_THAT(
        read_images(bank_.store(), {.tesseract = {.program = engine, .timeout = 2s}}).still_pending,
        SizeIs(1))
        << fault;
  }
  EXPECT_EQ(out({"read-images"}), "1 read, 0 failed\n");
  EXPECT_THAT(screen_texts(), ElementsAre("Valve seven\n"));
}

#ifdef __linux__
TEST_F(Tesseract, PixelsReachTheEngineWithoutTouchingADisk) {
  show("s", screenshot({{"Valve seven", 20, 20}}));
  const fs::path input = folder_.write("input", "");
  const fs::path engine =
      faulty_engine(std::format("readlink /proc/$$/fd/0 >'{}'", input.string()));
  read_images(bank_.store(), {.tesseract = {.program = engine}});
  EXPECT_THAT(read_file(input), testing::StartsWith("/memfd:"));
}
#endif

TEST_F(Screens, AnImageThatIsPutOffIsNotTried) {
  show("a", "valve 7");
  reader_->meanwhile = [] { throw std::runtime_error("the service is down"); };
  const ReadImagesReport report = read_plainly();
  reader_->meanwhile = {};
  EXPECT_EQ(read_images(bank_.store(), {.reader = reader_, .put_off = report.still_pending}).read,
            0);
  EXPECT_EQ(read_plainly().read, 1);
}

TEST_F(Tesseract, OnlyALanguageThatWasNamedMustBeInstalled) {
  EXPECT_THAT(run({"read-images", "--languages", "eng+xyz"}).err,
              HasSubstr("xyz is not installed"));
  const std::string listing = run_program(build_path("bin/tesseract"), {"--list-langs"}).out;
  const std::vector<std::string> quoted = absl::StrSplit(listing, '"');
  for (const std::string language : {"eng", "chi_sim"}) {
    const std::string file = language + ".traineddata";
    SKIP_WITHOUT(fs::path(quoted.at(1)) / file);
    const TempFolder only;
    fs::create_symlink(fs::path(quoted[1]) / file, only / file);
    show(language, screenshot({{language, 20, 20}}));
    EXPECT_EQ(out({"read-images"}, {.variables = {"TESSDATA_PREFIX=" + only.path().string()}}),
              "1 read, 0 failed\n");
  }
}

TEST_F(Tesseract, ABadOrBlankImageIsGivenUp) {
  show("cut", screenshot({{"Torn", 20, 20}}).bytes.substr(0, 200));
  show("junk", "not a picture");
  show("blank", screenshot({}));
  show("good", screenshot({{"Valve seven", 20, 20}}));
  EXPECT_THAT(read_images(bank_.store()).failures,
              UnorderedElementsAre(HasSubstr("cut"), HasSubstr("not a PNG, JPEG or WebP")));
  EXPECT_THAT(screen_texts(), ElementsAre("Valve seven\n"));
  EXPECT_EQ(out({"read-images"}), "0 read, 0 failed\n");
  EXPECT_TRUE(fails(ErrorCode::kLocator, "install Tesseract and its languages",
                    [] { make_tesseract_reader({.languages = "nonesuch"}); }));
}

TEST_F(Tesseract, TheCodecsPrintNothingAboutADamagedImage) {
  show("cut", screenshot({{"Torn", 20, 20}}).bytes.substr(0, 200));
  testing::internal::CaptureStderr();
  EXPECT_EQ(read_images(bank_.store()).failures.size(), 1);
  EXPECT_EQ(testing::internal::GetCapturedStderr(), "");
}

TEST_F(Tesseract, ALongLivedMcpServerReadsByItself) {
  show("s", screenshot({{"Valve seven", 20, 20}}));
  const char* script = R"(
      for _ in $(seq 600); do "$0" list --bank "$1" | grep -q seven && break; sleep 0.1; done |
      "$0" mcp --bank "$1")";
  EXPECT_EQ(run_program("sh", {"-c", script, build_path("bin/ocrmem"), path_}).err, "");
  EXPECT_THAT(screen_texts(), ElementsAre("Valve seven\n"));
}

TEST_F(Screens, WithNoEngineAllElseWorksAndOneLineSaysWhatToInstall) {
  const Outcome outcome = run({"import", log_of({"image/png", "valve"})},
                              {.variables = {"OCRMEM_TESSERACT=/no/such/program"}});
  EXPECT_EQ(outcome.status, 0);
  EXPECT_EQ(outcome.out, "1 added, 0 already stored\n");
  EXPECT_THAT(outcome.err, testing::MatchesRegex("[^\n]*install Tesseract[^\n]*\n"));
  EXPECT_EQ(read_plainly().read, 1);
}

TEST_F(Screens, EachImageIsReadOnceUnlessAskedAgain) {
  for (const char* id : {"a", "b"}) show(id, "valve 7\nshut");
  show("blank", " ");
  show("bad", "bad");
  const ReadImagesReport report = read_plainly();
  EXPECT_EQ(report.read, 2);
  EXPECT_THAT(report.failures, ElementsAre(HasSubstr("smudged")));
  read_plainly();
  EXPECT_EQ(reader_->calls, 3);
  read_plainly(true);
  EXPECT_EQ(reader_->calls, 6);
  EXPECT_THAT(screen_texts(), ElementsAre("valve 7\nshut\n", "valve 7\nshut\n"));
  EXPECT_THAT(bank_.store().check(), IsEmpty());
}

TEST_F(Screens, WhatWasReadGoesWithItsImage) {
  show("a", "valve 7");
  read_plainly();
  show("a", "pump 9", {.replace = true});
  EXPECT_THAT(screen_texts(), IsEmpty());
  reader_->meanwhile = [&] { show("a", "boiler 3", {.replace = true}); };
  read_plainly();
  reader_->meanwhile = [&] { bank_.store().forget({.scope = "default", .ids = {{"a"}}}); };
  read_plainly();
  EXPECT_THAT(bank_.store().list(), IsEmpty());
}

TEST_F(Screens, AnExportCarriesWhatWasRead) {
  show("a", "valve 7");
  read_plainly();
  const fs::path copy = folder_ / "copy.db";
  EXPECT_EQ(run_ocrmem({"import", "--bank", copy, "-"}, {.input = out({"export"})}).err, "");
  EXPECT_EQ(to_json(MemoryBank::open(copy).recall("valve")), to_json(bank_.recall("valve")));
}

TEST_F(Screens, ThoseThatDifferByTheClockAndCursorCountAsOne) {
  for (int i = 0; i < 41; ++i) {
    show(std::to_string(i), std::format("Billing 14:{:02}\ninvoice 7731 {}{}", i,
                                        i == 17 ? "paid" : "overdue", i % 3 == 0 ? " |" : ""));
  }
  read_plainly();
  EXPECT_THAT(bank_.recall("invoice 7731", {.top_k = 2}).hits,
              UnorderedElementsAre(Field(&Hit::text, HasSubstr("paid")),
                                   Field(&Hit::text, HasSubstr("overdue"))));
  EXPECT_THAT(bank_.recall("the invoice at 14:05").hits.at(0).text, HasSubstr("14:05"));
}

TEST_F(Screens, APartOfABoxHasOnlyItsOwnRectangles) {
  std::string rows;
  for (int i = 0; i < 12; ++i)
    rows += std::format("shelf{0} holds{0} {1}\n", i, i == 7 ? "gaskets" : repeat("x", 20));
  show("a", rows);
  read_plainly();
  const Hit hit = bank_.recall("gaskets", {.budget_tokens = 110}).hits.at(0);
  EXPECT_THAT(hit.rects, AllOf(Contains(Rect{200, 140, 50, 10}),
                               SizeIs(3 * std::ranges::count(hit.text, '\n'))));
  EXPECT_LT(hit.text.size(), rows.size());
}

TEST_F(Screens, AVisionModelIsShownTheMarkedScreenshot) {
  struct OneWord final : ImageReader {
    std::vector<ImageWord> read(const Image& /*image*/,
                                const std::stop_token& /*stop*/) const override {
      return {{"valve", {100, 50, 60, 24}}};
    }
  };
  struct Seeing final : Locator {
    std::string name() const override { return "seeing"; }
    bool sees_pictures() const override { return true; }
    Location locate(const LocateRequest& request) const override {
      Location location;
      for (const Page& page : request.pages)
        location.probabilities.emplace_back(page.boxes.size(), page.draw().rgb[0] == 0 ? 1 : 0);
      return location;
    }
  };
  show("a", screenshot({{"valve", 100, 50}}));
  read_images(bank_.store(), {.reader = std::make_shared<OneWord>()});
  const Recall recall = MemoryBank::open(path_, {.locator = std::make_shared<Seeing>()})
                            .recall("valve", {.keep_pages = true});
  ASSERT_THAT(recall.hits, ElementsAre(Field(&Hit::text, "valve\n")));
  EXPECT_EQ(recall.pages.at(recall.hits[0].page - 1).boxes.at(0).frame, (Rect{97, 47, 66, 30}));
  EXPECT_TRUE(make_vlm_locator({.url = "http://localhost", .model = "m"})->sees_pictures());
  EXPECT_TRUE(make_deepseek_locator({.allow_untuned = true})->sees_pictures());
}

}  // namespace
}  // namespace ocrmem::test
