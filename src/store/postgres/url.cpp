#include "store/postgres/url.h"

#include <absl/strings/match.h>

#include <format>
#include <map>
#include <memory>

#include "ocrmem/error.h"
#include "ocrmem/store.h"
#include "store/postgres/libpq.h"

namespace ocrmem {
namespace {

struct UrlParts {
  std::string name;  // Safe to print.
  bool has_secret = false;
};

// libpq marks what it would hide in a form, but not the SCRAM keys.
bool is_secret_parameter(const PQconninfoOption& option) {
  return *option.dispchar == '*' || absl::StartsWith(option.keyword, "scram_");
}

// libpq's own message would quote the password.
UrlParts parts_of_url(const std::string& url) {
  const auto refuse = [](std::string_view why) {
    return Error(ErrorCode::kInvalidArgument, std::format("the bank's URL {}", why));
  };
  if (!url.starts_with("postgresql://") && !url.starts_with("postgres://"))
    throw refuse("must start with postgresql://, and be a string rather than a path");
  const pg::Libpq& pq = pg::Libpq::get();
  const std::unique_ptr<PQconninfoOption, decltype(pq.conninfoFree)> options(
      pq.conninfoParse(url.c_str(), nullptr), pq.conninfoFree);
  if (!options || absl::StrContains(url, '\0'))
    throw refuse("is malformed or has an unknown parameter; percent-encode any sign in a password");
  std::map<std::string, std::string> parts;
  bool has_secret = false;
  for (const PQconninfoOption* each = options.get(); each->keyword != nullptr; ++each) {
    if (each->val == nullptr) continue;
    parts[each->keyword] = each->val;
    has_secret = has_secret || is_secret_parameter(*each);
  }
  // The rest of a password with a bare @ or / would be taken for these, and shown.
  if (absl::StrContains(parts["host"] + parts["port"] + parts["dbname"], '@'))
    throw refuse("has an @ after the user; in a password, write @ as %40 and / as %2F");
  const std::string name =
      std::format("postgresql://{}{}{}{}{}/{}", parts["user"], parts["user"].empty() ? "" : "@",
                  parts["host"], parts["port"].empty() ? "" : ":", parts["port"], parts["dbname"]);
  for (const char* ending : {"password=", "secret=", "key="}) {
    if (absl::StrContainsIgnoreCase(name, ending))
      throw refuse("has a parameter inside a name; put ? before the first, and write @ as %40");
  }
  return {name, has_secret};
}

}  // namespace

std::string pg::name_of_url(const std::string& url) { return parts_of_url(url).name; }

bool has_password(const std::string& url) { return parts_of_url(url).has_secret; }

}  // namespace ocrmem
