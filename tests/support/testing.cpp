#include "support/testing.h"

#include <array>
#include <thread>

namespace ocrmem::test {

testing::AssertionResult fails(ErrorCode code, std::string_view words,
                               const std::function<void()>& action) {
  try {
    action();
  } catch (const Error& error) {
    if (error.code() == code &&
        std::string_view(error.what()).find(words) != std::string_view::npos) {
      return testing::AssertionSuccess();
    }
    return testing::AssertionFailure()
           << "code " << static_cast<int>(error.code()) << ": " << error.what();
  }
  return testing::AssertionFailure() << "it did not fail";
}

bool eventually(const std::function<bool()>& holds) {
  for (int tries = 0; tries < 3000; ++tries) {
    if (holds()) return true;
    std::this_thread::sleep_for(std::chrono::milliseconds(20));
  }
  return false;
}

std::string repeat(std::string_view text, std::size_t times) {
  std::string all;
  all.reserve(text.size() * times);
  while (times-- > 0) all += text;
  return all;
}

std::string random_text(std::mt19937& random, std::size_t pieces) {
  using std::string_view_literals::operator""sv;
  constexpr std::array kPieces = {
      "valve "sv,        "pump "sv,       "the "sv,     "order_id "sv, "rack-09 "sv,
      "Shut. "sv,        "\n"sv,          "\n\n"sv,     "\r\n"sv,      "    "sv,
      R"({"id": 7, )"sv, R"("a\nb")"sv,   "}"sv,        "["sv,         "]"sv,
      "<div>"sv,         "</div>"sv,      "倉庫"sv,     "。"sv,        "é"sv,
      "e\xCC\x81"sv,     "👩‍🚀"sv, "\x1b[31m"sv, "\0"sv,        "\xFF"sv,
      "\xE5\x80"sv,      "%%"sv,          "\\u00e9"sv,  "\\"sv,        "4410"sv};
  std::string text;
  while (pieces-- > 0) text += kPieces.at(random() % kPieces.size());
  return text;
}

std::vector<std::string> ids_of(const std::vector<Hit>& hits) {
  std::vector<std::string> ids(hits.size());
  std::ranges::transform(hits, ids.begin(), &Hit::step);
  return ids;
}

std::vector<std::string> ids_of(const std::vector<Step>& steps) {
  std::vector<std::string> ids(steps.size());
  std::ranges::transform(steps, ids.begin(), &Step::id);
  return ids;
}

void add_filler(Store& store, int count, const Step& like) {
  std::vector<Step> steps(count, like);
  for (int i = 0; i < count; ++i)
    steps[i].text = std::format("routine heartbeat n{}x went by quietly", i);
  store.add_all(steps, {.stamp = false});
}

Location uniform(const LocateRequest& request, float probability) {
  Location location;
  for (const Page& page : request.pages)
    location.probabilities.emplace_back(page.boxes.size(), probability);
  return location;
}

MemoryBank BankTest::open(BankOptions options) const {
  if (!options.locator && !options.text_locator) {
    options.text_locator = make_bm25_locator();
    options.scorer = Scorer::kWholeBoxes;
  }
  return MemoryBank::open(path_, options);
}

MemoryBank BankTest::open(FakeLocator::Answer answer) const {
  return open(
      {.locator = std::make_shared<FakeLocator>(std::move(answer)), .scorer = Scorer::kWholeBoxes});
}

}  // namespace ocrmem::test
