#include "ocrmem/store.h"
#include "support/testing.h"

namespace ocrmem::test {
namespace {

// Either way, the URL is kept out of settings. An older libpq refuses a parameter that it lacks.
bool is_held_back(const std::string& url) try {
  return has_password(url);
} catch (const Error& error) {
  EXPECT_THAT(error.what(), Not(HasSubstr("heron")));
  return true;
}

TEST(Urls, EverySecretParameterCountsWhereverItStands) {
  if (is_held_back("postgresql://db/x")) GTEST_SKIP() << "libpq is absent";
  for (const char* name :
       {"password", "sslpassword", "oauth_client_secret", "scram_client_key", "scram_server_key"}) {
    for (const char* start : {"db/x?", "db/x?sslmode=require&", "db/x&", "db;"})
      EXPECT_TRUE(is_held_back(std::format("postgresql://{}{}=heron", start, name)))
          << start << name;
  }
  EXPECT_FALSE(is_held_back("postgresql://ada@db/x?sslkey=ada.key&passfile=pass"));
}

}  // namespace
}  // namespace ocrmem::test
