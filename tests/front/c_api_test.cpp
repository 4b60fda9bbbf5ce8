#include "ocrmem/ocrmem.h"
#include "support/testing.h"

namespace ocrmem::test {
namespace {

class CApi : public testing::Test {
 protected:
  void SetUp() override {
    ASSERT_EQ(ocrmem_open(new_bank_location(folder_ / "bank.db").c_str(), R"({"locator": "bm25"})",
                          &bank_),
              OCRMEM_OK);
  }
  void TearDown() override { ocrmem_close(bank_); }

  std::string take_text() {
    std::size_t size = 0;
    const char* start = ocrmem_result_text(result_, &size);
    std::string text(start, size);
    ocrmem_result_free(result_);
    return text;
  }

  TempFolder folder_;
  ocrmem_bank* bank_ = nullptr;
  ocrmem_result* result_ = nullptr;
};

TEST_F(CApi, DefersRetainsAndCompacts) {
  for (const char* fields : {R"({"id": "a"})", R"({"time": "2001-01-01"})", "{}"})
    ASSERT_EQ(ocrmem_add(bank_, "x", 1, fields, nullptr), OCRMEM_OK);
  std::size_t count = 0;
  ASSERT_EQ(ocrmem_forget_deferred(bank_, "default", nullptr, "a", &count), OCRMEM_OK);
  EXPECT_EQ(count, 1);
  EXPECT_EQ(ocrmem_set_retention(bank_, "default", -1), OCRMEM_INVALID_ARGUMENT);
  ASSERT_EQ(ocrmem_set_retention(bank_, "default", 3600), OCRMEM_OK);
  ASSERT_EQ(ocrmem_compact(bank_, &count), OCRMEM_OK);
  EXPECT_EQ(count, 2);
}

TEST_F(CApi, DoesTheMainJobWithAnyBytes) {
  const std::string text("valve\0\xFF", 7);
  ASSERT_EQ(ocrmem_add(bank_, text.data(), text.size(), R"({"id": "a", "episode": "e"})", &result_),
            OCRMEM_OK);
  EXPECT_EQ(take_text(), "a");
  ocrmem_get(bank_, "default", "a", &result_);
  EXPECT_EQ(take_text(), text);
  ocrmem_recall(bank_, "valve", nullptr, &result_);
  EXPECT_THAT(ocrmem_result_json(result_), HasSubstr(R"("step":"a")"));
  EXPECT_THAT(take_text(), HasSubstr(text));
  ocrmem_add(bank_, "which valve?", 12, R"({"episode": "e"})", nullptr);
  ocrmem_recall(bank_, nullptr, R"({"asker": "e", "window": 1})", &result_);
  EXPECT_THAT(take_text(), AllOf(HasSubstr(text), Not(HasSubstr("which"))));
  ocrmem_end_episode(bank_, "default", "e", "success");
  ocrmem_outline(bank_, "default", "e", 100, &result_);
  EXPECT_THAT(take_text(), HasSubstr("ended: success"));
  std::size_t count = 0;
  ocrmem_forget(bank_, "default", nullptr, "a", &count);
  EXPECT_EQ(count, 1);
}

TEST_F(CApi, TakesAndGivesConfidence) {
  ocrmem_add(bank_, "valve 7", 7, nullptr, nullptr);
  ocrmem_recall(bank_, "valve", R"({"min_confidence": 0.1})", &result_);
  EXPECT_THAT(ocrmem_result_json(result_), testing::ContainsRegex(R"("confidence":0\.[1-9])"));
  EXPECT_THAT(take_text(), HasSubstr("valve 7"));
  ocrmem_recall(bank_, "valve", R"({"min_confidence": 1})", &result_);
  EXPECT_EQ(take_text(), "");
}

TEST_F(CApi, CallsAnyOperationByName) {
  ASSERT_EQ(ocrmem_call(bank_, "pin_rule", R"({"text": "Never push."})", &result_), OCRMEM_OK);
  EXPECT_THAT(take_text(), HasSubstr("Never push."));
  EXPECT_EQ(ocrmem_call(bank_, "fly", nullptr, &result_), OCRMEM_NOT_FOUND);
}

TEST_F(CApi, EveryFailureIsACodeWithAMessage) {
  const auto expect = [](ocrmem_status given, ocrmem_status wanted, const char* words) {
    EXPECT_EQ(given, wanted) << words;
    EXPECT_THAT(ocrmem_last_error(), HasSubstr(words));
  };
  ocrmem_bank* other = bank_;
  expect(ocrmem_open(folder_.write("notes", "not a bank").c_str(), nullptr, &other),
         OCRMEM_NOT_A_BANK, "notes");
  EXPECT_EQ(other, nullptr);
  expect(ocrmem_open("x", R"({"mask_secret": true})", &other), OCRMEM_INVALID_ARGUMENT,
         "no option \"mask_secret\"");
  ocrmem_add(bank_, "a", 1, R"({"id": "a"})", nullptr);
  expect(ocrmem_add(bank_, "b", 1, R"({"id": "a"})", nullptr), OCRMEM_CONFLICT, "other content");
  EXPECT_EQ(ocrmem_add(bank_, "b", 1, R"({"id": "a", "replace": true})", nullptr), OCRMEM_OK);
  expect(ocrmem_recall(bank_, "a", "{", &result_), OCRMEM_INVALID_ARGUMENT, "invalid JSON");
  expect(ocrmem_recall(nullptr, "a", nullptr, &result_), OCRMEM_INVALID_ARGUMENT, "bank is NULL");
  expect(ocrmem_get(bank_, "default", "zz", &result_), OCRMEM_NOT_FOUND, "zz");
  expect(ocrmem_add(bank_, "b", 1, R"({"customer": "acme"})", nullptr), OCRMEM_INVALID_ARGUMENT,
         "no field \"customer\"");
  expect(ocrmem_recall(bank_, "a", R"({"customer": "acme"})", &result_), OCRMEM_INVALID_ARGUMENT,
         "no field \"customer\"");
  expect(ocrmem_forget(bank_, "default", nullptr, nullptr, nullptr), OCRMEM_INVALID_ARGUMENT,
         "all of the scope");
  size_t count = 0;
  EXPECT_EQ(ocrmem_forget_scope(bank_, "default", 0, &count), OCRMEM_OK);
  EXPECT_EQ(count, 1);
  expect(ocrmem_forget(bank_, nullptr, nullptr, nullptr, nullptr), OCRMEM_INVALID_ARGUMENT,
         "scope is NULL");
}

}  // namespace
}  // namespace ocrmem::test
