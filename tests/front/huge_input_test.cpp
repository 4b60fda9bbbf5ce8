#include "ocrmem/limits.h"
#include "support/cli_test.h"

namespace ocrmem::test {
namespace {

// A Zstandard frame of blocks that each repeat one byte 128 Ki times.
std::string frame_of_repeats(char byte, int blocks) {
  const std::string header("\x28\xB5\x2F\xFD\x00\x38", 6);
  return header + repeat(std::string("\x02\x00\x10", 3) + byte, blocks) +
         std::string("\x01\x00\x00", 3);
}

TEST_F(CliTest, ADecompressionBombIsRefusedByName) {
  for (const auto& [byte, limit] : {std::pair('a', "2000 bytes"), std::pair('\n', "10 lines")}) {
    const fs::path bomb = folder_.write("bomb.log.zst", frame_of_repeats(byte, 1 << 16));
    EXPECT_THAT(run({"import", bomb}).err, AllOf(HasSubstr("bomb.log.zst"), HasSubstr(limit)));
  }
}

TEST_F(CliTest, ALargeLogThatPacksHundredsOfTimesIsTaken) {
  std::string frames;
  for (int i = 0; i < 1100; ++i) {
    // A frame that readers skip stands for what a real turn adds.
    frames += std::string("\x50\x2A\x4D\x18\x00\x01\x00\x00", 8) + repeat("x", 256);
    frames += frame_of_repeats(' ', 1) + std::string("\x28\xB5\x2F\xFD\x00\x38\x81\x00\x00", 9) +
              R"({"text":"pump"})" + "\n";
  }
  EXPECT_THAT(out({"import", folder_.write("log.jsonl.zst", frames)}), HasSubstr("1100 added"));
}

TEST_F(CliTest, AHugeLineOrArrayIsRefusedByName) {
  EXPECT_THAT(run({"import", "-"}, {.input = std::string(kMaxStepBytes + 1, 'a')}).err,
              HasSubstr(":1: a record is over the limit of 64 MiB"));
  const fs::path array = folder_.write("array.json", "[[" + repeat("0,", 5'000'000) + "0]]");
  EXPECT_THAT(run({"import", array}).err,
              HasSubstr("array.json:1: a record is over the limit of 5 million keys and values"));
}

TEST_F(CliTest, AHugeArrayOfModestItemsIsReadInParts) {
  const std::string item = R"({"text": "a,]", "extra": [)" + repeat("0,", 2'000'000) + "0]},\n";
  const std::string items = "[" + repeat(item, 3);
  EXPECT_THAT(run({"import", folder_.write("bad.json", items + R"({"text": 1}])")}).err,
              HasSubstr("item 4"));
  EXPECT_THAT(out({"import", folder_.write("good.json", items + R"({"text": "b"}])")}),
              HasSubstr("4 added"));
}

TEST_F(CliTest, AHugeCountGivesWhatAnAmpleOneDoes) {
  for (int i = 0; i < 3; ++i) out({"add", std::format("valve {} is shut", i)});
  for (const char* flag : {"--max-pages", "--limit", "--top-k", "--budget", "--window"}) {
    const auto recall = [&](const char* count) {
      std::vector<std::string> arguments = {"recall", "--peek", "--asker", "default", flag, count};
      if (flag != std::string_view("--window")) arguments.emplace_back("valve");
      return out(arguments);
    };
    EXPECT_EQ(recall("2147483647"), recall("1000")) << flag;
  }
}

}  // namespace
}  // namespace ocrmem::test
