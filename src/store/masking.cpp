#include "store/masking.h"

#include <absl/strings/match.h>
#include <absl/strings/str_split.h>

#include "base/json.h"
#include "base/pattern.h"
#include "store/screen_steps.h"

// A secret is known by its maker's prefix or by the words before it, never by looking random, so
// hashes and ids survive. The rules take no lone quote and no half of an escape, so JSON stays
// JSON.
namespace ocrmem {
namespace {

// A word starts after a sign, or after an escape or a colour code, which end in a letter.
constexpr std::string_view kByPrefix = R"re((?x)
  (?: (?<![A-Za-z0-9]) | (?<=\\[nrt]) | (?<=[\[;][0-9]m|[\[;][0-9]{2}m|;[0-9]{3}m|\[m|\[K) | (?<=%3D|%20) )
  (?: # OpenAI, Anthropic and others. A branch such as sk-1234-fix-login has no long run.
      sk- (?= [\w-]{0,60}? (?: [A-Za-z0-9]{20} | [a-z0-9][A-Z][A-Za-z0-9]{8} ) ) [A-Za-z0-9_-]{16,}+
    | (?: [sr]k_(?:live|test|prod)_ | whsec_ | gh[pousr]_ | github_pat_ | gl(?:pat|ptt|rt|dt|ft|oas|agent|cbt|soat)-
        | gl(?:c|sa)_ | xox[abeoprs](?:\.xox[bp])?- | xapp- | pypi-Ag | AIza | ya29\. | GOCSPX- | gsk_ | xai- | pplx-
        | tvly- | lsv2_ | pcsk_ | nvapi- | do[opr]_v1_ | shp(?:at|ca|pa|ss)_ | sq0(?:atp|csp)- | lin_api_
        | ntn_ | sntry[su]_ | pscale_(?:tkn|pw|oauth)_ | dp\.(?:pt|st)\. | hv[sb]\. | PMAK- | NRAK- | sbp_
        | sb_secret_ | dckr_pat_ | rubygems_ | tskey- | figd_ | xkeysib- | AGE-SECRET-KEY- | ATATT3 | ops_eyJ )
      (?=[a-z_-]{0,200}+[A-Z0-9] | [a-z]{20}) [A-Za-z0-9_-]{16,}+ (?: \.[A-Za-z0-9_-]{16,}+ ){0,3}+
    | (?: hf_ | npm_ | r8_ | AKC[a-z] | dapi(?=[0-9a-f]{32}) ) [A-Za-z0-9]{30,}+
    | (?: AKIA | ASIA | ABIA | ACCA ) [A-Z0-9]{16} (?![A-Za-z0-9])
    | SG\. [\w-]{22} \. [\w-]{43}                               # SendGrid
    | SK [0-9a-f]{32} \b | key- [0-9a-f]{32} \b | [0-9a-f]{32} -us[0-9]{1,2} \b  # Twilio, Mailgun, Mailchimp
    | (?:bot)? [0-9]{8,10} :AA [\w-]{33}                        # Telegram
    | [MNO][\w-]{23,27} \. [\w-]{6} \. [\w-]{27,38} (?<=[A-Za-z0-9]) (?<![a-z_]{8})  # Discord
    | [\w~.]{3} [0-9] Q~ [\w~.-]{31,34}                         # Microsoft Entra
    | (?: hooks\.slack\.com/(?:services|workflows|triggers)/ | discord(?:app)?\.com/api/webhooks/ ) \K [\w/-]{30,}+
    | eyJ [A-Za-z0-9_-]{8,4000}+ \. eyJ [A-Za-z0-9_-]{8,}+ \. [A-Za-z0-9_-]*+ )
)re";

// All between the markers, however its lines are numbered, quoted or escaped. If one marker was cut
// off, the lines that are left.
constexpr std::string_view kPrivateKey = R"re((?xs)
  (?(DEFINE) (?<kind> [A-Z0-9\ ]{0,30}? PRIVATE\ KEY (?:\ BLOCK)? \ ?-{4,5} ) )
    BEGIN (?&kind) \K (?= (?: \s | \\++[nr] )++ [-+\s0-9→:]{0,12}+ [A-Za-z0-9+/=]{4} | .{0,300}? [A-Za-z0-9+/=]{40} )
    (?: (?= .{1,20000}? ----- ) (?: [^-]++ | -(?!----\ ?(?:BEGIN|END)) )++ (?= -----\ ?END )
      | (?: .{0,200}? [A-Za-z0-9+/=]{40,}+ )++ (?: (?: \r?\n | \\n ) [-+\ \t0-9→:]{0,12}+ [A-Za-z0-9+/=]{4,}+ )? )
  | (?<![A-Za-z0-9+/=\\]) [A-Za-z0-9+/=]{60,80}+ (?= .{0,8000}? -----END (?&kind) )
    (?: (?: [-\s→:\\] (?!----) )++ [A-Za-z0-9+/=]{1,80}+ )*+ (?= [-\s\\]{0,8}? -----END )
)re";

constexpr std::string_view kByContext = R"re((?x)
  (?(DEFINE)
    (?<quote> \\{0,3}+ ["'] )
    (?<is> (?&quote)? \]? (?: :\ (?:str|string|String) (?=\ =) )? [\ \t]{0,8}+ (?: := | => | = (?!=) | : (?!:) ) [\ \t]{0,8}+ )
    # What stands for a secret: a variable, a blank to fill in, or a mask.
    (?<blank> \$[{(A-Z_] | \$[a-z_]++(?![0-9]) | \{ | < | %[s(] | \[ [A-Za-z]++ \] | \*\*\* | \.\.\. | [xX]{4} | (?i: your[_\ -] | true\b | false\b | none\b | null\b )
            | [A-Z]++ (?: _[A-Z0-9]++ )++ (?![\w]) )
    # Code: a call, a member, or the name of a type or a variable.
    (?<code> [A-Za-z_][\w.]{0,100}+ [(\[<] | [A-Za-z_]\w{0,60}+ (?: \.[a-z_]\w{0,60}+ )++ (?![^\s,;)}\\"'])
           | [A-Za-z_]\w{0,60}? (?i: token | key | secret | password | credentials? | auth | str | string | array | type ) (?![\w@!#$%^*+/=-]) )
    (?<has_digit> [A-Za-z_.+/!@\#$%^*~-]{0,200}+ [0-9] )
    (?<argument> (?!-|(?&blank)) [^\s"'`\\;&|)]++ ) )
    (?i: bearer ) \ \K (?=[a-z]{0,200}+[A-Z0-9]) (?!(?&blank)) [A-Za-z0-9._~+/=-]{16,}+
  | (?i: authorization ) (?&is) (?&quote)? (?i: basic | token | bot | apikey ) \ \K (?!(?&blank)) (?=[a-z]{0,200}+[A-Z0-9=]) [A-Za-z0-9._~+/=-]{8,}+
  | :// [^\s/:@"'\\]{0,100}+ : \K (?!(?&blank)) [^\s/"'\\]{1,200} (?=@)
  | [?&;] (?: sig | X-Amz-Signature ) = \K [A-Za-z0-9%+/=]{30,}+
  # On a command line.
  | (?: --[\w-]{0,20}? (?i: password | passwd | passphrase | secret | token | api-?key ) (?: = | \ ++ (?! [a-z]{1,10}\b(?![-_@!.]) ) )
      | \b (?: mysql\w{0,8} | mariadb[\w-]{0,8} ) \b [^\n|;&]{0,200}? \ -p
      | \b (?: sshpass | docker\ login [^\n|;&]{0,200}? | mongo\w{0,8}\b [^\n|;&]{0,200}? ) \ -p\ ?
      | \b redis-cli\b [^\n|;&]{0,200}? \ -a[ ]
      | \b curl\b [^|;&]{0,400}? \s (?: -u\ ? | --user[\ =] ) (?&quote)? [^\s:"'\\]{0,100}+ : )
    (?: (?&quote) \K (?!(?&blank)) [^"'\\\n]{1,200}+ (?=(?&quote)) | \K (?&argument) )
  # A password, which may be any word or phrase.
  | (?i: password | passwd | passphrase | [_;-] (?: pass | pwd ) ) (?&is)
    (?: (?&quote) \K (?!(?&blank)|\s) (?: [^"'\\\n]{4,100}+ (?=(?&quote)) (?<![\s:=]) | [^\s"'\\]{6,}+ )
      | \K (?!(?&blank)|(?&code)) (?: (?=(?&has_digit)) | (?<=[A-Z]=) ) [^\s"'`\\,;&(){}<>]{6,}+ )
  # A key. Parsers and language models have tokens too, so a quoted one is not just a word.
  | (?i: secret (?:_key_base)? | [_-]token | (?: access | auth | refresh | api | session ) token | credentials?
       | (?: api | access | private | secret | auth | account | encryption | signing | master | license | client ) [_-]? key (?:-data)?
       | token (?= (?&is) (?&quote)? (?: (?&has_digit) | [\w-]{16} ) ) ) (?&is)
    (?: (?&quote) \K (?!(?&blank)) [^\s"'\\]{6,}+
      | \K (?!(?&blank)|(?&code)|[0-9.]{1,19}+(?![^\s,;)}\\"])) (?=(?&has_digit)) [^\s"'`\\,;&(){}<>]{6,}+ )
)re";

// Nested tags count as one passage, and one that is never closed is a mere mention.
constexpr std::string_view kPrivateTag = R"re((?i)</?private>)re";

void replace_with_mask(std::string& text, const std::vector<std::string_view>& secrets) {
  if (secrets.empty()) return;
  std::string masked;
  const char* rest = text.data();
  for (const std::string_view secret : secrets) {
    masked.append(rest, secret.begin()).append(kMask);
    rest = secret.data() + secret.size();
  }
  text = std::move(masked.append(rest, text.size() - (rest - text.data())));
}

void mask_matches(const Pattern& pattern, std::string& text) {
  std::vector<std::string_view> secrets;
  pattern.for_each_match(text, [&](std::string_view secret) { secrets.push_back(secret); });
  replace_with_mask(text, secrets);
}

void mask_private_passages(std::string& text) {
  static const Pattern kTag(kPrivateTag);
  std::vector<const char*> open;
  std::vector<std::string_view> passages;
  kTag.for_each_match(text, [&](std::string_view tag) {
    if (tag[1] != '/') open.push_back(tag.data() + tag.size());
    if (tag[1] != '/' || open.empty()) return;
    while (!passages.empty() && passages.back().data() > open.back()) passages.pop_back();
    passages.emplace_back(open.back(), tag.data());
    open.pop_back();
  });
  replace_with_mask(text, passages);
}

void mask(std::string& text) {
  if (text.empty()) return;
  if (absl::StrContains(text, "</")) mask_private_passages(text);
  if (absl::StrContains(text, "PRIVATE KEY")) {
    static const Pattern kKeys(kPrivateKey);
    mask_matches(kKeys, text);
  }
  static const Pattern kPrefixes(kByPrefix);
  static const Pattern kContexts(kByContext);
  mask_matches(kPrefixes, text);
  mask_matches(kContexts, text);
}

// Moves each word to where it now stands, and drops those that a mask has taken whole.
void mask_reading(Reading reading, Step& step) {
  const std::string unmasked = step.text;
  mask(step.text);
  if (step.text == unmasked) return;
  std::vector<PlacedWord> kept;
  std::size_t end = 0;
  for (const std::string_view piece : absl::StrSplit(step.text, kMask)) {
    const std::size_t begin = unmasked.find(piece, end);
    if (begin == std::string::npos) break;
    end = begin + piece.size();
    const std::size_t now = piece.data() - step.text.data();
    for (const PlacedWord& word : reading.words) {
      if (word.begin < end && word.end > begin) {
        kept.push_back({now + std::max(word.begin, begin) - begin,
                        now + std::min(word.end, end) - begin, word.rect});
      }
    }
  }
  reading.words = std::move(kept);
  step.meta = reading.to_meta();
}

}  // namespace

bool mask_secrets(Step& step) {
  const std::pair before(step.text, step.meta);
  if (auto reading = Reading::of(step.role, step.meta)) mask_reading(*std::move(reading), step);
  mask(step.text);
  mask(step.meta);
  // A passage may have run from one string of the metadata into another.
  if (!step.meta.empty() && absl::StrContains(step.meta, kMask) &&
      !nlohmann::json::accept(step.meta))
    step.meta = dump_json(kMask);
  return step.text != before.first || step.meta != before.second;
}

}  // namespace ocrmem
