#include <nlohmann/json.hpp>

#include "ocrmem/logs.h"
#include "support/testing.h"

namespace ocrmem::test {
namespace {

std::string as_arguments(const std::string& text) {
  return nlohmann::json{{"command", text}}.dump();
}

struct Form {
  std::string before;
  std::string secret;
  std::string after{};
};

std::vector<Form> forms_of_secrets() {
  const std::string tail = repeat("aB3", 12);
  const std::string word = std::string("Tr0ut") + "9Lake";
  const std::string hex = repeat("9f3c", 8);
  const std::string encoded = std::string("YWRhOlRy") + "MHV0OUxha2U=";
  return {{"key ", "sk-ant-api03-" + tail, "."},
          {"\"a\\n", "ghp_" + tail, "\""},
          {"", "AKIA" + repeat("X7", 8)},
          {"", "eyJ" + tail + ".eyJ" + tail + ".x", " "},
          {"\x1b[32m", "ghp_" + tail, "\x1b[0m"},
          {"\\u001b[1;31m", "sk-" + tail},
          {"", "SG." + tail.substr(0, 22) + "." + repeat("x", 43)},
          {"/bot/", "123456789:AA" + tail.substr(0, 33), "/send"},
          {"use ", hex + "-us12"},
          {"use ", "abc8Q~" + tail.substr(0, 34)},
          {"use ", "MTA" + tail.substr(0, 23) + ".GaB3cd." + tail},
          {"use ", "HRKU-" + tail},
          {"https://hooks.slack.com/services/", "T01/B01/" + tail, " "},

          {"Authorization: Bearer ", tail, "\n"},
          {"Authorization: Basic ", encoded, "\n"},
          {"curl -H 'X-Api-Key: ", tail, "' localhost"},
          {"PRIVATE-TOKEN: ", word},
          {"Set-Cookie: session=", word, "; Path=/account; Domain=example.com; HttpOnly"},
          {"curl -H \"Cookie: a=1; sid=", hex, "; theme=solarized\" localhost"},
          {"https://example.com/a?key=", tail, "&b=2"},
          {"https://example.com/a?access_token=", tail, "&b=2"},
          {"postgres://app:", "hunter2", "@db/x"},
          {"postgres://app:", "p@ss9Word", "@db/x"},
          {"redis://:", word, "@db"},
          {"https://", hex, "@o1.ingest.example.com/2"},
          {"app:", word, "@tcp(db:3306)/x"},
          {"Server=db;User Id=sa;Password=", "swordfish", ";Initial Catalog=x"},
          {"host=db password=", "swordfish", " dbname=x"},
          {"AccountName=a;AccountKey=", tail + "==", ";Suffix=b"},

          {"DB_PASSWORD=", "hunter22", "\n"},
          {"DB_PASSWORD=", "a&b(c)9;z", "\nPORT=1"},
          {"DB_PASS=", word, " make"},
          {"PGPASSWORD=", "swordfish", " psql"},
          {"STRIPE_KEY=", word},
          {"export MAPS_KEY=\"", "swordfish", "\""},
          {"JWT_SECRET=", "swordfish", "\n"},
          {"CI_TOKEN=", "swordfish", "\n"},
          {"SENTRY_DSN=", "https://" + word + "@example.com/2"},
          {"  MAPS_KEY: ", word, "\n"},
          {"ENV DB_PASSWORD ", word, "\n"},
          {"aws_secret_access_key = ", "/" + tail, "\n"},
          {"api_key: ", tail, "\n"},
          {"mapsKey: '", hex, "',"},
          {"password:   ", word, "\n"},
          {"password: ", "correcthorsebattery"},
          {"db:\n  password: ", "swordfish", "\n  port: 1"},
          {"password: |\n  ", word, "\n"},
          {"my password is ", word, " now"},
          {"password := \"", word, "\""},
          {"passphrase = '", "correct horse battery", "'"},
          {"os.environ[\"API_KEY\"] = \"", word, "\""},
          {"define('DB_PASSWORD', '", word, "');"},
          {"get(url, auth=('ada', '", word, "'))"},
          {R"({"password": ")", "swordfish", R"("})"},
          {R"({"password": ")", R"(sword\"fish\\)", R"(", "a": "b"})"},
          {R"("{\"access_token\":\")", tail, R"(\"}")"},
          {"<password>", "sword fish", "</password>"},
          {"<apiKey><![CDATA[", word, "]]></apiKey>"},
          {R"(<add key="ApiKey" value=")", word, R"("/>)"},
          {"<name>db.password</name>\n<value>", word, "</value>"},

          {"machine a login b password ", "swordfish", "\n"},
          {"machine example.com\n  login ada\n  password ", "swordfish", "\n"},
          {"db.example.com:5432:orders:ada:", "swordfish", "\n"},
          {"echo '*:*:*:ada:", word, "' > .pgpass"},
          {R"({"auths": {"example.com": {"auth": ")", encoded, R"("}}})"},
          {"//example.com/:_authToken=", hex, "\n"},
          {"_auth=", encoded, "\n"},
          {"- name: DB_PASSWORD\n  value: ", "swordfish", "\n"},
          {"    7→- name: API_TOKEN\n    8→  value: \"", word, "\"\n"},
          {R"([{"name": "DB_PASSWORD", "value": ")", "swordfish", R"("}])"},
          {"kind: Secret\nmetadata:\n  name: db\ndata:\n  url: ", encoded, "\ntype: Opaque"},
          {"apiVersion: v1\ndata:\n  url: ", encoded, "\nkind: Secret\nmetadata:\n  name: db"},
          {R"({"data": {"url": ")", encoded, R"("}, "kind": "Secret"})"},
          {"- name: API_TOKEN\n  value: ", "swordfish", "\n"},
          {"Uid=ada;Pwd={", word, "};"},
          {"<token>", word, "</token>"},
          {"requirepass ", "swordfish", "\n"},
          {"CREATE USER ada WITH PASSWORD '", "sword fish", "';"},
          {"create user 'a'@'%' identified by '", "swordfish", "';"},
          {"ALTER USER a IDENTIFIED BY ", word, ";"},

          {"tool --password ", word, " --verbose"},
          {"mysql -u app -p", word, " orders"},
          {"curl -s \\\n -u app:", word, " https://example.com"},
          {"sshpass -p '", "Tr0ut 9Lake", "' ssh db"},
          {"docker login -u ada -p ", word, " example.com"},
          {"htpasswd -bc users ada ", word},
          {"htpasswd -nbB ada ", word, " > users"},
          {"echo '", word, "' | sudo -S true"},
          {"openssl rsa -passin pass:", word, " -in a"},
          {"keytool -storepass ", word, " -list"},
          {"redis-cli -h db -a ", word, " ping"},
          {"aws configure set aws_secret_access_key ", tail},

          {"ok <private>", "my <private>own</private>\ndiagnosis", "</private> go"},
          {"ok <PRIVATE>", "my \"own\"\ndiagnosis"},
          {"-----BEGIN RSA PRIVATE KEY-----", "\n" + repeat(tail + "\n", 40),
           "-----END RSA PRIVATE KEY-----"}};
}

class Masking : public BankTest {
 protected:
  std::string stored(const std::string& text) {
    return masking_.around("default", masking_.add({.text = text}).id, 0, 0).at(0).text;
  }

  Store masking_ = Store::open(path_, {.mask_secrets = true});
  std::string tail_ = repeat("aB3", 12);
};

TEST_F(Masking, ReplacesSecretsAndNothingAroundThemInACallsArgumentsToo) {
  for (const auto& [before, secret, after] : forms_of_secrets()) {
    const std::string text = before + secret + after;
    const std::string masked = before + "[secret]" + after;
    EXPECT_EQ(stored(text), masked);
    EXPECT_EQ(stored(as_arguments(text)), as_arguments(masked));
  }
}

TEST_F(Masking, IsIdempotentAndKeepsJsonWhateverIsMixed) {
  std::vector<std::string> pieces = {"\n", " ", "\"", "'",        "\\",
                                     ":",  "=", ",",  "[secret]", "123456"};
  for (const auto& [before, secret, after] : forms_of_secrets())
    pieces.insert(pieces.end(),
                  {before, before + secret, secret, after, pieces[pieces.size() % 10]});
  std::mt19937 random(7);
  const auto mixed = [&] {
    std::string text;
    for (auto left = 1 + random() % 5; left > 0; --left) text += pieces[random() % pieces.size()];
    return text;
  };
  std::vector<Step> steps;
  for (int i = 0; i < 500; ++i) {
    const nlohmann::json record = {
        {mixed(), {mixed(), 123456, as_arguments(mixed())}}, {"password", 123456}, {"z", mixed()}};
    steps.push_back(
        {.text = mixed() + random_text(random, i % 2) + mixed(), .meta = record.dump(i % 2 - 1)});
  }
  masking_.add_all(steps);
  const std::vector<Step> masked = masking_.list();
  ASSERT_THAT(masked, SizeIs(steps.size()));
  for (const Step& step : masked)
    EXPECT_EQ(nlohmann::json::parse(step.meta)["password"], "[secret]");
  for (const Added& added : masking_.add_all(masked)) EXPECT_FALSE(added.stored);
}

TEST_F(Masking, FindsASecretAfterALongRunOfCues) {
  for (const char* cue :
       {"password=", "eyJ-", "data:\n a: b\n", "curl ", "\\", "://a", "cookie: a="})
    EXPECT_THAT(stored(repeat(cue, 20'000) + "\n\nghp_" + tail_), Not(HasSubstr(tail_))) << cue;
}

TEST_F(Masking, LeavesHashesIdsAndCode) {
  for (const char* text : {"commit 9e26dfeeb6e641a33dae4961196235bdb965b21b",
                           "ef958aa1-0e93-49f0-bb71-150f63befcd1",
                           "token = read_token(file)",
                           R"({"token": 12345678, "max_tokens": "1000000"})",
                           "a risk-assessment-for-2031-plans",
                           "https://example.com:8080/a@b",
                           "the bearer of news",
                           "mysql -h db -P 3306 -p orders",
                           "ssh -p 2222 db",
                           "docker run -p 8080:80 app",
                           "psql -p5432",
                           "token = base64.b64encode(raw)",
                           "token: OAuth2Token",
                           "Unexpected token: 'import'",
                           "git checkout sk-1234-fix-login",
                           "--- PASS: TestLogin2 (0.01s)",
                           "password = self.password1",
                           "export API_KEY=\"${API_KEY}\"",
                           "the --password flag is gone",
                           "PWD=/home/user1",
                           "use a <private> tag",
                           "if token == 'abcdef123':",
                           "\"-----BEGIN PRIVATE KEY-----\" + body + \"-----END PRIVATE KEY-----\"",
                           "wrap it in `<private>` to hide it",
                           "password: string",
                           "password: Optional[str] = None",
                           "connect(user=user, password=db_password)",
                           "password: required",
                           "input(\"Password: \") + \"abc\"",
                           "fetch(url, {credentials: 'include'})",
                           "const STORAGE_KEY = 'user-prefs';",
                           "PRIMARY_KEY=order_id",
                           "SSH_KEY=/home/ada/id_ed25519",
                           "DATABASE_DSN=postgres://db/orders",
                           "GH_TOKEN: ${{ secrets.GITHUB_TOKEN }}",
                           "cache_key: 9e26dfeeb6e641a33dae4961196235bd",
                           "next_page_token: 9e26dfeeb6e641a33dae4961196235bd",
                           "- name: DB_PASSWORD\n  valueFrom:\n    secretKeyRef:",
                           "kind: Secret\n---\nkind: ConfigMap\ndata:\n  colour: purple",
                           "arn:aws:logs:*:*:log-group:app:stream",
                           "2001:5432:ab:cd:ef01",
                           "npm_config_registry",
                           "docker run --name mongo -p 27017:27017 mongo",
                           "\xFF"}) {
    EXPECT_EQ(stored(text), text);
    if (text[0] != '\xFF') {
      EXPECT_EQ(stored(as_arguments(text)), as_arguments(text));
    }
  }
}

TEST_F(Masking, NoLineOfAPrivateKeyIsStoredHoweverItIsShown) {
  const std::vector<std::string> body = {"MIIEvQ" + repeat("Zq7/", 14) + "AB", repeat("Wk+3", 16),
                                         "Yt5uPq=="};
  const auto key = [&](const std::string& between, bool begins = true, bool ends = true) {
    std::string text = begins ? "-----BEGIN PRIVATE KEY-----" : "";
    for (const std::string& line : body) text += between + line;
    return text + (ends ? between + "-----END PRIVATE KEY-----" : "");
  };
  const std::string account = R"({"private_key": ")" + key("\\n") + R"(\n", "project": "kept"})";
  for (const std::string& text :
       {account, "PRIVATE_KEY=\"" + key("\n") + "\" kept", key("\n    12\t") + " kept",
        key("\n  7→") + " kept", "-" + key("\n-") + " kept", key("\\\\n") + " kept",
        key(" ") + " kept", key("\",\n \"") + " kept", key("\r\nkeys/dev.pem:3:") + " kept",
        key("\n", true, false) + "\n\nkept", key("\n", false) + " kept"}) {
    const std::string masked = stored(text);
    EXPECT_THAT(masked,
                AllOf(HasSubstr("kept"), Not(testing::ContainsRegex("MIIE|Zq7|Wk.3|Yt5u"))));
    EXPECT_EQ(stored(masked), masked);
  }
  EXPECT_EQ(nlohmann::json::parse(stored(account))["project"], "kept");
}

TEST_F(Masking, MetadataStaysJson) {
  masking_.add({.id = "a", .meta = R"({"a": "<private>one", "b": ["two</private>"]})"});
  EXPECT_EQ(store_.list().at(0).meta, R"({"a": "<private>[secret]", "b": ["[secret]</private>"]})");
  EXPECT_EQ(stored(R"({"a": "<private>one", "b": "two"})"),
            R"({"a": "<private>[secret]", "b": "two"})");
}

TEST_F(Masking, CoversASegmentBoundaryMetadataAndImports) {
  const std::string key = "sk-" + tail_;
  masking_.add({.text = repeat("倉", 1190) + key + repeat("倉", 1190), .meta = '"' + key + '"'});
  for (Store* store : {&store_, &masking_}) {
    Import import({.mask_secrets = store == &store_});
    import.read(folder_.write(".in/a.log", key));
    import.commit(*store);
  }
  fs::remove_all(folder_ / ".in");
  EXPECT_THAT(store_.list(), SizeIs(2));
  EXPECT_EQ(stored_bytes(path_).find(tail_), std::string::npos);
}

TEST_F(Masking, IsOnUnlessItIsTurnedOff) {
  const Step step{.id = "a", .text = "sk-" + tail_};
  EXPECT_FALSE(Store::open(path_, {.mask_secrets = false}).add(step).masked);
  EXPECT_EQ(store_.list().at(0).text, step.text);
  EXPECT_TRUE(store_.add(step).masked);
  EXPECT_THAT(stored_bytes(path_), Not(HasSubstr(tail_)));
}

}  // namespace
}  // namespace ocrmem::test
