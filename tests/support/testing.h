#pragma once

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <format>
#include <functional>
#include <random>

#include "ocrmem/error.h"
#include "ocrmem/memory_bank.h"
#include "support/bank_location.h"

namespace ocrmem::test {

using testing::AllOf;
using testing::Contains;
using testing::Each;
using testing::ElementsAre;
using testing::Field;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Not;
using testing::SizeIs;
using testing::UnorderedElementsAre;

// Whether `action` throws an Error with this code, whose message holds `words`.
testing::AssertionResult fails(ErrorCode code, std::string_view words,
                               const std::function<void()>& action);

std::string repeat(std::string_view text, std::size_t times);

// For work that another process or thread does. It waits up to a minute.
bool eventually(const std::function<bool()>& holds);

// Prose, JSON, code, CJK, control characters and broken UTF-8, mixed.
std::string random_text(std::mt19937& random, std::size_t pieces);

std::vector<std::string> ids_of(const std::vector<Hit>& hits);
std::vector<std::string> ids_of(const std::vector<Step>& steps);

// Steps that match no test's query, each about a line long.
void add_filler(Store& store, int count, const Step& like = {});

class FakeLocator final : public Locator {
 public:
  using Answer = std::function<Location(const LocateRequest&)>;
  explicit FakeLocator(Answer answer) : answer_(std::move(answer)) {}
  std::string name() const override { return "fake"; }
  Location locate(const LocateRequest& request) const override { return answer_(request); }

 private:
  Answer answer_;
};

Location uniform(const LocateRequest& request, float probability);

// A new bank, whose whole boxes the bm25 locator scores.
class BankTest : public testing::Test {
 protected:
  MemoryBank open(BankOptions options = {}) const;
  MemoryBank open(FakeLocator::Answer answer) const;

  TempFolder folder_;
  fs::path path_ = new_bank_location(folder_ / "bank.db");
  MemoryBank bank_ = open();
  Store& store_ = bank_.store();
};

}  // namespace ocrmem::test
