#include "page/segmenter/segmenter.h"

#include "support/testing.h"

namespace ocrmem::test {
namespace {

using testing::EndsWith;
using testing::StartsWith;

std::vector<std::string> visible(const std::string& text) {
  std::vector<std::string> parts;
  for (const Segment& part : segment(text)) {
    if (!part.hidden) parts.push_back(text.substr(part.begin, part.end - part.begin));
  }
  return parts;
}

TEST(Segmenter, SegmentsRejoinToAnyBytes) {
  std::mt19937 random(1);
  for (int round = 0; round < 300; ++round) {
    const std::string text = random_text(random, random() % 3000);
    std::size_t end = 0;
    for (const Segment& part : segment(text)) {
      ASSERT_EQ(part.begin, end);
      ASSERT_GT(part.end, part.begin);
      end = part.end;
    }
    ASSERT_EQ(end, text.size());
  }
}

TEST(Segmenter, KeepsAShortStepWhole) {
  EXPECT_THAT(visible(repeat("One line.\n\n", 100)), SizeIs(1));
  EXPECT_THAT(visible(repeat("倉", kMaxSegmentCharacters)), SizeIs(1));
  EXPECT_THAT(visible(repeat("倉", kMaxSegmentCharacters + 1)), SizeIs(2));
}

TEST(Segmenter, NeverCutsACharacterOrACluster) {
  EXPECT_THAT(visible(repeat("倉", 5000)), Each(AllOf(StartsWith("倉"), EndsWith("倉"))));
  EXPECT_THAT(visible(repeat("👩‍🚀", 2000)), Each(AllOf(StartsWith("👩"), EndsWith("🚀"))));
  EXPECT_THAT(visible(repeat("e\xCC\x81", 2000)), Each(StartsWith("e")));
}

TEST(Segmenter, CutsAtTheMostNaturalPlace) {
  const std::vector<std::pair<std::string, std::string>> cases = {
      {"Start of a paragraph. It has two lines,\nand a second sentence.\n\n", "Start"},
      {"First thing on a line. Then more, and more\n", "First"},
      {"Here is a sentence, with a clause in it. ", "Here"},
      {"<li><b>item</b> with. Text</li>", "<li>"},
      {"def f():\n    a = 1\n    return a\n", "def"},
      {"some_long_identifier/with-parts.txt ", "some_long"},
      {"今日は晴れ、明日は雨です。", "今日"}};
  for (const auto& [unit, opening] : cases) {
    EXPECT_THAT(visible(repeat(unit, 300)), AllOf(Not(SizeIs(1)), Each(StartsWith(opening))))
        << unit;
  }
}

TEST(Segmenter, KeepsJsonRecordsWhole) {
  const std::string record =
      R"({"id": 1, "note": ")" + repeat("Some, } words. ", 60) + R"(", "end": 0})";
  for (const std::string separator : {", ", ",\n  "}) {
    for (const std::string& part : visible("[" + repeat(record + separator, 9) + record + "]")) {
      EXPECT_THAT(part, HasSubstr(record));
    }
  }
}

TEST(Segmenter, HidesABlobInAHugeLine) {
  const std::string text = repeat("log entry ", 1'700'000) + "data:image/png;base64," +
                           repeat("iVBORw0K", 400'000) + " gasket-4410 failed";
  const std::vector<std::string> parts = visible(text);
  EXPECT_THAT(parts.back(), EndsWith("gasket-4410 failed"));
  EXPECT_TRUE(std::ranges::none_of(parts, [](const std::string& part) {
    return part.size() > kMaxSegmentCharacters || part.find("iVBOR") != std::string::npos;
  }));
}

TEST(Segmenter, DoesNotTakeAListOfHashesForABlob) {
  const std::string text = repeat(repeat("0123abcd", 8) + "\n", 100);
  EXPECT_THAT(segment(text), Each(Field(&Segment::hidden, false)));
}

}  // namespace
}  // namespace ocrmem::test
