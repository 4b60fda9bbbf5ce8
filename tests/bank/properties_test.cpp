#include "support/properties.h"

#include "support/testing.h"

namespace ocrmem::test {
namespace {

using Properties = BankTest;

TEST_F(Properties, HoldForTheTextIndex) { check_random_recalls(bank_); }

TEST_F(Properties, HoldForALocatorThatPointsAtEverything) {
  MemoryBank bank = open([](const LocateRequest& request) { return uniform(request, 1); });
  check_random_recalls(bank);
}

TEST_F(Properties, HoldForTheRankerAfterAnyLocator) {
  MemoryBank bank = open({.text_locator = make_bm25_locator()});
  check_random_recalls(bank);
}

TEST_F(Properties, FillingAnotherScopeChangesNoScore) { check_that_scopes_are_apart(bank_); }

}  // namespace
}  // namespace ocrmem::test
