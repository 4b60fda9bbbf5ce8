#include "ocrmem/renderer.h"

#include "page/segmenter/segmenter.h"
#include "support/testing.h"

namespace ocrmem::test {
namespace {

const Renderer& renderer() {
  static const Renderer kRenderer({.system_fonts = false});
  return kRenderer;
}

Page page_of(std::vector<BoxContent> boxes, int resolution = kHighResolution) {
  return renderer().lay_out({{{.name = "run", .boxes = std::move(boxes)}}}, resolution);
}

std::vector<int> pixel(const Raster& raster, int x, int y) {
  const auto first = raster.rgb.begin() + std::ptrdiff_t{3} * (y * raster.width + x);
  return {first, first + 3};
}

Raster crop(const Raster& raster, const Rect& rect) {
  Raster part{rect.width, rect.height};
  for (int y = rect.y; y < rect.y + rect.height; ++y) {
    for (int x = rect.x; x < rect.x + rect.width; ++x) {
      for (const int channel : pixel(raster, x, y)) part.rgb.push_back(channel);
    }
  }
  return part;
}

TEST(Renderer, DrawsRedBoxesAtBothResolutions) {
  for (const int resolution : {kHighResolution, kLowResolution}) {
    const Page page = page_of({{"user", "first"}, {"tool", "second"}}, resolution);
    const Raster raster = page.draw();
    EXPECT_EQ(raster.width, resolution);
    EXPECT_EQ(raster.height, resolution);
    ASSERT_THAT(page.boxes, SizeIs(2));
    for (const Box& box : page.boxes) {
      EXPECT_THAT(pixel(raster, resolution / 2, box.frame.y), ElementsAre(255, 0, 0));
    }
    EXPECT_THAT(pixel(raster, resolution / 2, resolution - 1), Each(255));
  }
}

TEST(Renderer, ALowPageIsTheHighPageAveragedOverFourPixels) {
  std::vector<BoxContent> boxes(11, {"user", "Straße 7: 倉庫 🚀 {\"shut\": true}"});
  boxes.push_back({"tool", repeat("a long line ", 30)});
  const Raster high = page_of(boxes).draw();
  Raster averaged{kLowResolution, kLowResolution};
  for (std::size_t y = 0; y < kHighResolution; y += 2) {
    for (std::size_t x = 0; x < kHighResolution; x += 2) {
      for (std::size_t channel = 0; channel < 3; ++channel) {
        const std::uint8_t* above = &high.rgb[3 * (y * kHighResolution + x) + channel];
        const std::uint8_t* below = above + std::ptrdiff_t{3} * kHighResolution;
        averaged.rgb.push_back((above[0] + above[3] + below[0] + below[3] + 2) / 4);
      }
    }
  }
  EXPECT_TRUE(page_of(boxes, kLowResolution).draw() == averaged);
}

TEST(Renderer, ALineHoldsExactlyItsText) {
  const Page page = page_of({{"user", "valve 7 shut"}});
  EXPECT_TRUE(crop(page.draw(), page.boxes[0].lines[0]) == renderer().draw_text("valve 7 shut"));
}

TEST(Renderer, MarksDifferAndStayInTheGutter) {
  const Page page = page_of({{"", "same"}, {"", "same"}});
  const Raster raster = page.draw();
  const auto gutter = [&](const Box& box) {
    return crop(raster, {box.frame.x, box.frame.y, box.lines[0].x - box.frame.x, kCellHeight});
  };
  EXPECT_FALSE(gutter(page.boxes[0]) == gutter(page.boxes[1]));
  EXPECT_TRUE(crop(raster, page.boxes[0].lines[0]) == crop(raster, page.boxes[1].lines[0]));
}

TEST(Renderer, IsDeterministicAndItsKeyFollowsThePixels) {
  const std::vector<PageSection> sections = {{.name = "run", .boxes = {{"user", "one"}}}};
  const Page again = Renderer({.system_fonts = false}).lay_out(sections, kHighResolution);
  EXPECT_TRUE(again.draw() == page_of({{"user", "one"}}).draw());
  EXPECT_EQ(again.key, page_of({{"user", "one"}}).key);
  EXPECT_NE(again.key, page_of({{"user", "two"}}).key);
  EXPECT_NE(again.key, page_of({{"user", "one"}}, kLowResolution).key);
  EXPECT_NE(again.key, Renderer().lay_out(sections, kHighResolution).key);
}

TEST(Renderer, CharactersThatTheFontLacksStillDiffer) {
  EXPECT_FALSE(renderer().draw_text("倉庫") == renderer().draw_text("병원"));
  EXPECT_FALSE(Renderer().draw_text("倉庫") == Renderer().draw_text("병원"));
  EXPECT_EQ(renderer().draw_text("倉庫").width, 4 * kCellWidth);
}

TEST(Renderer, TidiesWhatItDraws) {
  const std::vector<std::pair<std::string, std::string>> alike = {
      {"\x1b[1;31mfailed\x1b[0m", "failed"},
      {"{\n    \"a\": 1,\n    \"b\": 2\n}", R"({ "a": 1, "b": 2 })"},
      {"cafe\xCC\x81", "café"},
      {R"({"a": "caf\u00e9"})", R"({"a": "café"})"},
      {"png " + repeat("iVBORw0K", 50), "png …"}};
  for (const auto& [stored, drawn] : alike) {
    EXPECT_TRUE(renderer().draw_text(stored) == renderer().draw_text(drawn)) << drawn;
  }
}

TEST(Renderer, AnySegmentFitsAPage) {
  std::mt19937 random(2);
  for (int round = 0; round < 20; ++round) {
    const std::string text = round == 0 ? repeat("倉", 1200) : random_text(random, 1500);
    for (const Segment& part : segment(text)) {
      const Page page =
          page_of({{repeat("label ", 40), text.substr(part.begin, part.end - part.begin)}});
      EXPECT_LE(page.boxes[0].frame.y + page.boxes[0].frame.height, page.draw().height);
    }
  }
}

TEST(Renderer, RefusesWhatItCannotDraw) {
  EXPECT_TRUE(fails(ErrorCode::kInvalidArgument, "a page has",
                    [] { page_of(std::vector<BoxContent>(99, {"", "x"})); }));
  EXPECT_TRUE(fails(ErrorCode::kInvalidArgument, "not 640", [] { page_of({}, 640); }));
  EXPECT_TRUE(fails(ErrorCode::kInvalidArgument, "absent.ttf",
                    [] { Renderer({.fallback_fonts = {"absent.ttf"}}); }));
}

TEST(Renderer, EncodesAPng) {
  EXPECT_THAT(encode_png(renderer().draw_text("x")), testing::StartsWith("\x89PNG"));
  EXPECT_TRUE(fails(ErrorCode::kInvalidArgument, "size", [] { encode_png({2, 2, {0}}); }));
}

}  // namespace
}  // namespace ocrmem::test
