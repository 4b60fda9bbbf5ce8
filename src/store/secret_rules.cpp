#include "store/secret_rules.h"

#include <absl/strings/str_cat.h>
#include <absl/strings/str_replace.h>

#include <array>

// A secret is known by its maker's prefix or by the words before it, never by looking random alone,
// so hashes and ids survive. \1 to \3 are quotes that were escaped.
namespace ocrmem {
namespace {

using enum SecretRule::Start;

struct PatternPart {
  std::string_view name;
  std::string_view pattern;
};

// Each may use those below it.
constexpr auto kPatternParts = std::to_array<PatternPart>({
    // From the end of a name to its value: as an assignment, as a pair of a name and a value, or as
    // the two arguments of a call.
    {"is", R"re(
        (?: (?&quote) \]? )? (?: :\ (?:str|string|String) (?=\ =) )? [\ \t]{0,40}+
        (?: := | => | \?= | = (?![=~]) | : (?!:) | \xEF\xBC\x9A ) [\ \t]{0,40}+
        (?: [|>] -? (?&next_line) | \*\*\ | [bu] (?=(?&quote)) | ` )?
      | (?&quote)? ,? (?: (?&next_line) | \ {0,8}+ ) (?&quote)? (?: Parameter )? [Vv]alue (?&quote)? \ ?[:=]\ {0,8}+
      | (?&quote) ,\ ? (?= (?&quote) (?&has_digit) [^\s"'\1-\3]{1,200}+ (?&quote) \ ?\) ) )re"},
    // The fields of one object, in JSON or YAML.
    {"entries", R"re(
        \ ? \{ [^{}]*+ \}
      | (?: (?&next_line) (?! (?: kind | type | apiVersion | immutable ) : ) [\w.-]{1,253}+ :\ [^\r\n"]*+ (?: " [^\s",:}\]] [^\r\n"]*+ " )? )++ )re"},
    {"element", R"re(
        (?: > | </(?:name|key)> \s{0,40}+ <(?:value|string)> ) (?: <!\[CDATA\[ )?+ \K (?!(?&blank)|\s)
        [^<\n"\1-\3]{4,500}? (?= (?:\]\]>)? </ ) )re"},
    {"argument",
     R"re( (?&quoted) | \K (?!-|(?&blank)) [^\s"'\1-\3`;&|)\\] [^\s"'\1-\3`;&|)]*+ )re"},
    // A quote that is followed by a space or by one of these signs is the end of a string.
    {"quoted", R"re(
        (?&quote) \K (?! [\s,:;)}\]] | (?&blank) )
        (?: (?: (?<=") [^"\n]{3,}+ (?=") | (?<=\x01) [^"\1\n]{3,}+ (?=\x01) | (?<=\x02) [^"\1\2\n]{3,}+ (?=\x02)
              | (?<=') [^'"\1-\3\n]{3,}+ (?=') ) (?<![\s:])
          | [^\s"'\1-\3]{6,}+ ) )re"},
    // Signs belong to it, unless they end it or another field follows.
    {"bare", R"re(
        (?= [^\s"'\1-\3`]{4} ) [^\s"'\1-\3`,;&(){}<>]++
        (?: (?!</) [,;&(){}<>]{1,8}+ (?! [\w\ ]{1,30}+ = ) [^\s"'\1-\3`,;&(){}<>]++ )*+ )re"},
    // What stands for a secret: a variable, a blank to fill in, a mask, a path, or a word about it.
    {"blank", R"re(
        \$[{(A-Z_] | \$[a-z_]{1,60}+(?![0-9]) | \$[0-9](?!\w) | \#?\{ | < | %[s(vq] | %[A-Z_]{2,60}+% | \[ (?: [A-Za-z\ ]{0,20}+ \] | \s )
      | \*\*\* | \.\.\. | \xE2\x80[\xA2\xA6] | [xX]{4} | [+.] [\w.$]{1,60}+ \+ | !(?:Ref|Sub|vault) | op:// | arn:
      | [A-Z]{1,30}+ _ [A-Z0-9_]{1,60}+ (?!\w) | [~.]{0,2} / (?: Users | [a-z_.-]{1,40}+ ) [/\s] | https?:// (?! [^\s/]{1,200}@ )
      | (?i: your[_\ -] | (?: true | false | none | null | nil | undefined | empty | string | text | required | optional | hidden
                | password | secret | token | redacted | disabled | enabled | include | omit | same-origin | write | read ) (?![\w@!\#$%^*+-]) ) )re"},
    // A call, a member, or the name of a type or a variable.
    {"code", R"re(
        [&*!@]? [A-Za-z_][\w.:?!]{0,100}+ (?: [(\[] | <(?!/) | -> ) | [A-Za-z_]\w{0,60}+ (?: \??\.[A-Za-z_]\w{0,60}+ ){1,5}+ (?![^\s,;)}"'\1-\3])
      | \w{0,60}? (?i: token | key | secret | passw(?:or)?d | credentials? | auth | str | string | array | type | hash ) (?![\w@!\#$%^*+/=-]) )re"},
    {"has_digit", R"re( (?= [^\s"'\1-\3`,;0-9]{0,200}+ [0-9] ) )re"},
    {"has_letter", R"re( (?= [^\s"'\1-\3`,;A-Za-z]{0,200}+ [A-Za-z] ) )re"},
    // A run that no word or name has.
    {"random",
     R"re( (?= [\w+/=.~-]{0,40}? (?= [A-Za-z]{0,15}+ [0-9] ) (?= [0-9]{0,15}+ [A-Za-z] ) [A-Za-z0-9+]{16} ) )re"},
    // Keys and tokens that only name or place something.
    {"not_an_id", R"re(
        (?<! (?i: public. | public | publishable. | primary. | primary | foreign. | foreign | partition. | partition | sort. | cache. | cache
          | idempotency. | idempotency | object. | row. | s3. | project. | issue. | dedup. | routing. | pub. | pub | gpg. | host. | site.
          | page. | page | next. | next | continuation. | continuation | pagination. | sync. | [be]os. | pad. | unk. | sep. | cls. | mask. ) ) )re"},
    // With the number or the sign that a listing or a diff gives each line.
    {"next_line",
     R"re( \ {0,8}+ \r?\n [-+>]? \ {0,8}+ (?: [0-9]{1,6}+ (?: \t | \xE2\x86\x92 | [:|-] ) )? [\ \t]{0,80}+ )re"},
    {"line_end", R"re( (?= \ {0,8}+ (?: [\r\n"'\1-\3`] | \z ) | \ {1,40}+ \# ) )re"},
    {"word_start", R"re( (?<![A-Za-z0-9]) | (?<=%3D|%20) )re"},
    {"quote", R"re( ["'\1-\3] )re"},
});

// The values of a Kubernetes Secret's data, in YAML or JSON.
constexpr std::string_view kEntryValues = R"re(
  (?<=[\w"\1-\3]) : \ *+ (?: (?&quoted) | \K (?![|>]|(?&blank)) (?<=\ ) [^\s"'\1-\3] [^\r\n"\1-\3]*+ ) )re";

constexpr auto kSecretRules = std::to_array<SecretRule>({
    // By the maker's prefix. A branch such as sk-1234-fix-login has no long run.
    {"sk-", R"re(
      (?&word_start) sk- (?= [\w-]{0,60}? (?: [A-Za-z0-9]{20} | [a-z0-9][A-Z][A-Za-z0-9]{8} ) ) [\w-]{16,}+ )re"},
    {"sk_live_ sk_test_ sk_prod_ rk_live_ rk_test_ rk_prod_ whsec_ ghp_ gho_ ghu_ ghs_ ghr_ "
     "github_pat_ glpat- glptt- glrt- gldt- glft- gloas- glagent- glcbt- glsoat- glimt- glffct- "
     "GR1348941 glc_ glsa_ eyJrIjoi xoxa- xoxb- xoxc- xoxd- xoxe- xoxo- xoxp- xoxr- xoxs- "
     "xoxe.xoxb- xoxe.xoxp- xapp- pypi-Ag AIza ya29. GOCSPX- gsk_ xai- pplx- tvly- lsv2_ pcsk_ "
     "nvapi- doo_v1_ dop_v1_ dor_v1_ shpat_ shpca_ shppa_ shpss_ sq0atp- sq0csp- lin_api_ ntn_ "
     "sntrys_ sntryu_ pscale_tkn_ pscale_pw_ pscale_oauth_ dp.pt. dp.st. hvs. hvb. PMAK- NRAK- "
     "NRII- sbp_ sb_secret_ dckr_pat_ rubygems_ tskey- figd_ xkeysib- AGE-SECRET-KEY- ATATT3 "
     "ATCTT3 ops_eyJ CLOJARS_ duffel_live_ duffel_test_ dt0c01. FLWSECK- FLWSECK_TEST- fo1_ fio-u- "
     "HRKU- pul- pnu_ rdme_ shippo_live_ shippo_test_ tfp_ sgp_ nfp_ bkua_ CCIPAT_ sqa_ sqp_ squ_ "
     "AVNS_ pat-na1- pat-eu1- api_org_ cmVmdGtu",
     R"re(
      (?&word_start) (?&cue) (?= [a-z_-]{0,200}+ [A-Z0-9] | [a-z]{20} ) (?= [\w-]{0,60}? [A-Za-z0-9]{8} )
      [\w-]{16,}+ (?: \.[\w-]{16,}+ ){0,3}+ )re"},
    {"hf_ npm_ r8_ AKCp dapi EAAA EAAC EAAG EAAM EZAK EZTK ABSK fm2_ secret_ sk_", R"re(
      (?&word_start) (?: (?: hf_ | npm_ | r8_ | AKCp | dapi (?=[0-9a-f]{32}) | (?: secret_ | sk_ ) (?&has_digit) ) [A-Za-z0-9]{30,}+
        | (?<![+/]) (?: EAA[ACGM] (?![A-Za-z0-9]{0,60}AAAA) | EZ[AT]K ) [A-Za-z0-9]{54,400}+ (?![\w+/=])
        | (?: ABSKQmVk | fm2_ ) [A-Za-z0-9+/=]{100,}+ ) )re"},
    {"AKIA ASIA ABIA ACCA LTAI SG. SK key- A3-", R"re(
      (?&word_start) (?: (?: AKIA | ASIA | ABIA | ACCA ) [A-Z0-9]{16} | LTAI [A-Za-z0-9]{20} | SG\. [\w-]{22} \. [\w-]{43}
        | (?: SK | key- ) [0-9a-f]{32} | A3- [A-Z0-9]{6} - [A-Z0-9-]{11,12} (?: -[A-Z0-9]{5} ){3} ) (?![A-Za-z0-9]) )re"},
    // Telegram, Mailchimp, Microsoft Entra and Terraform.
    {":AA -us Q~ .atlasv1.", R"re(
        (?:bot)? [0-9]{8,10} :AA [\w-]{33} | [0-9a-f]{32} -us [0-9]{1,2} \b | [\w~.]{3} [0-9] Q~ [\w~.-]{31,34}
      | \w{14} \.atlasv1\. [\w=-]{60,}+ )re",
     kWord},
    // Discord.
    {"MT Mj Mz ND NT Nj Nz OD OT", R"re(
      (?&word_start) [\w-]{24,28}+ \. [\w-]{6} \. [\w-]{27,38} (?<=[A-Za-z0-9]) (?<![a-z_]{8}) )re"},
    {"hooks.slack.com/ /api/webhooks/ .office.com/webhook hooks.zapier.com/", R"re(
      (?&cue) (?: (?: services | workflows | triggers | b2 | hooks/catch ) / )?+ \K (?&has_digit) [\w/@-]{14,}+ )re"},
    {"eyJ",
     R"re( (?&word_start) eyJ [\w-]{8,}+ (?: \. eyJ [\w-]{8,}+ \. [\w-]*+ | (?: \. [\w-]*+ ){3} \. [\w-]{16,}+ | \K ) )re"},

    // All between a private key's markers, however its lines are numbered or quoted. If one marker
    // was cut off, the lines that are left.
    {"PRIVATE", R"re( (?s)
        BEGIN [A-Z0-9\ ]{0,30}? PRIVATE\ KEY (?:\ BLOCK)? \ ?-{4,5} \K
        (?= \s{1,80}+ [-+\s0-9:\xE2\x86\x92]{0,14}+ [A-Za-z0-9+/=]{4} | .{0,300}? [A-Za-z0-9+/=]{40} )
        (?: (?= .{1,20000}? (?: ----- | BEGIN\  ) ) (?: [^-B]++ | B(?!EGIN\ ) | -(?!----\ ?(?:BEGIN|END)) )++ (?= -----\ ?END )
          | (?: .{0,200}? [A-Za-z0-9+/=]{40,}+ )++ (?: (?&next_line) [A-Za-z0-9+/=]{4,}+ )? )
      | (?<![A-Za-z0-9+/=]) [A-Za-z0-9+/=]{60,80}+ (?: (?&next_line) [A-Za-z0-9+/=]{1,80}+ | \ [A-Za-z0-9+/=]{1,80}+ )*+
        (?: (?= (?: (?&next_line) | \s ) -{4,5} END [A-Z0-9\ ]{0,30}? PRIVATE\ KEY ) | \K ) )re",
     kAnywhere},
    {"Private-Lines:",
     R"re( (?&cue) \ [0-9]{1,3} \K (?: (?&next_line) [A-Za-z0-9+/=]{4,}+ (?!-) )++ )re"},
    // The same in base64.
    {"LS0tLS1CRUdJTiB",
     R"re( (?&cue) (?: SU0EgUFJJ | QUklWQVRF | FQyBQUklW | PUEVOU1NI ) [A-Za-z0-9+/=]{40,}+ )re"},

    // In HTTP.
    {"bearer",
     R"re( (?i: bearer ) \ \K (?= [a-z]{0,200}+ [A-Z0-9] ) (?!(?&blank)) [\w.~+/=-]{16,}+ )re"},
    {"authorization", R"re(
      (?i: authorization ) (?&is) (?&quote)?
      (?: (?i: basic | bearer | token | bot | api-?key | key | ssws | splunk | negotiate | ntlm ) \ \K (?= [a-z]{0,200}+ [A-Z0-9=] ) | \K (?&random) )
      (?!(?&blank)) [\w.~+/=:-]{8,}+ )re"},
    {"cookie curl", R"re(
      (?: (?i: cookies? ) (?: (?&is) \[? | \ (?=(?&quote)) ) | curl\  [^|;&]{0,400}? (?<=\s) -b\  )
      (?&quote)? \K [\w.%-]{1,100}+ = (?: [^\r\n"'\1-\3] | (?<==) (?&quote) [\w.:+/=%|-]++ (?&quote) )++ )re",
     kCue, R"re(
      (?<![^\s;]) (?: (?i: path | domain | expires | max-age | samesite | priority | lang | locale | theme ) = (*SKIP)(*FAIL)
        | [\w.%-]++ = (?&quote)? \K (?!(?&blank)) [^\s;,"'\1-\3`]{6,}+ ) )re"},
    {"sessid sessionid connect.sid", R"re(
      (?: (?<=PHP) SESSID | (?<=J) SESSIONID | sessionid | connect\.sid ) = \K (?&has_digit) [\w.%-]{20,}+ )re"},
    {"://", R"re(
      :// (?: [^\s/:@"'\1-\3]{0,100}+ (?: @[\w.-]{1,60}+ )? : \K (?!(?&blank)) [^\s/"'\1-\3]{1,200} | \K (?&random) [\w-]{20,200}+ ) (?=@) )re"},
    {"@tcp( @unix(",
     R"re( (?<=\w) : \K (?!(?&blank)) [^\s:"'\1-\3]{1,100} (?= @(?:tcp|unix)\( ) )re", kAnywhere},
    {"sig= signature= Signature= ?key= &key= ?code= &code=", R"re(
      (?: (?<=[?&;]) (?: sig | [Ss]ignature ) | (?<=X-Amz-|X-Goog-) Signature | [?&] (?: key | code ) ) = \K (?&random) [\w%+/=.-]{24,}+ )re"},

    // On a command line.
    {"-pass -secret -token -api-key -apikey -access-key -storepass -keypass", R"re(
      (?: - (?: passw(?:or)?d | passphrase | secret | token | api-?key | access-key ) | (?<=[\ -]) - (?: pass | storepass | keypass ) )
      (?: = | \ {1,8}+ (?! [a-z]{1,10}\b(?![-_@!.]) | [a-z]{1,20}+ \ [a-z] ) ) (?!pass:|env:|file:) (?&argument) )re"},
    {"mysql mariadb sshpass mongo login redis-cli ldap 7z", R"re(
      \b (?: (?: mysql | mariadb | 7z ) [\w-]{0,8}+ \  [^\n|;&]{0,200}? (?<=\ ) -p
        | (?: sshpass | mongo\w{0,8}+ | (?<= docker\ | podman\ | registry\ | az\ | oc\ | cf\ ) login ) \  [^\n|;&]{0,200}? (?<=\ ) (?<!ssh\ ) -p\ ? (?! [0-9.]{1,15}+ : [0-9] | \  )
        | redis-cli \  [^\n|;&]{0,200}? (?<=\ ) -a[ ]
        | ldap[a-z]{3,8}+ \  [^\n|;&]{0,200}? (?<=\ ) -w[ ] )
      (?&argument) )re"},
    {"sqlcmd unzip zip", R"re( \b (?&cue) \  [^\n|;&]{0,200}? (?<=\ ) -P\ ? (?&argument) )re"},
    {"curl smbclient", R"re(
      \b (?&cue) \  [^|;&]{0,400}? (?<=\s) (?: -[uU]\ ? | --(?:proxy-)?user[\ =] ) (?&quote)? [^\s:%"'\1-\3]{0,100}+ [:%] (?&argument) )re"},
    {"htpasswd", R"re(
      htpasswd (?= [^\n|;&]{0,20}? \ -[A-Za-z]{0,6}b ) (?: (?= [^\n|;&]{0,20}? \ -[A-Za-z]{0,6}n ) (?<prints>) )?+
      (?: \ -C\ [0-9]{1,2} | \ -[A-Za-z]{1,8}+ ){1,4}+ (?(prints) | \ [^\s|;&]{1,200}+ ) \ [^\s|;&]{1,200}+ [ ] (?&argument) )re"},
    {"echo printf", R"re(
      (?&cue) \ (?:-n\ )? (?= [^\n|]{1,200}+ \|\ ? (?: sudo\ -S | (?:sudo\ )? chpasswd | [^\n|]{0,100}? --(?:password-stdin|with-token) ) ) (?&argument) )re"},
    {"requirepass masterauth add_user change_password pass: secret ENV set", R"re(
      \b (?: (?: requirepass | masterauth | (?<=rabbitmqctl\ ) \w{8,15}+ \ \S{1,60}+ | secret\ set\ \w{1,60}+\ (?:-b|--body)
          | (?: ENV | setx | setenv | set\ -g?x ) \ \w{0,60}? (?: PASSWORD | SECRET | TOKEN | _KEY ) ) \  | (?<= -pass\ | -passin\ | -passout\ | -password\ ) pass: )
      (?! is\b | to\b | in\b ) (?&argument) )re"},

    // In the files of particular programs: .netrc, .pgpass, Docker's, npm's and Kubernetes's.
    {"machine default login", R"re(
      \b (?: (?: machine \ [\w.:-]{1,100}+ | default ) (?: (?&next_line) | [\ \t]{1,20}+ ) login [\ \t]{1,20}+ \S{1,100}+ | machine \ [\w.:-]{1,100}+ (?<!\ learning) )
      (?: (?&next_line) | [\ \t]{1,20}+ ) password [\ \t]{1,20}+ (?&argument) )re"},
    {":5 :6 :15 :25 :26 :*", R"re(
      (?: (?<!:) | (?<=pgpass:) ) (?! [0-9a-f:]{8,40}+ (?![\w.]) ) [\w.*-]{1,255}+ (?<!\.py|\.js|\.ts|\.go|\.rs|\.c|\.h|\.cpp|\.java|\.md) : (?: [0-9]{4,5} | \* )
      : (?: [A-Za-z_][\w-]{0,62}+ | \* ) : (?: [A-Za-z_][\w.@-]{0,62}+ | \* ) : \K (?!:|(?&blank)) [^\s"'\1-\3]{3,200}+ (?&line_end) )re",
     kWord},
    {"auth .dockerconfigjson", R"re(
        (?i: auth | \.dockerconfigjson ) (?&is) (?&quote)? \K (?!(?&blank)|(?&code))
        (?= [a-z]{0,20}+ [A-Z0-9] ) (?= [A-Za-z]{0,200}+ [0-9=+] | \w{0,40}? [A-Z]{2}[a-z]{1,2}[A-Z] ) [A-Za-z0-9+/]{10,}+ (?: ={0,2}+ (?![\w.:(-]) | \K )
      | (?i: auth ) (?: \ ?=\ ? )? \( (?&quote) [^\s"'\1-\3]{1,100}+ (?&quote) ,\ ? (?&quoted) )re"},
    {"kind", R"re( (?s)
      kind (?&quote)? :\ ? (?&quote)? Secret \b (?= ( .{0,1500}? ) (?: \b data | stringData | --- | \b kind ) (?&quote)? [:\s] ) \g1
      (?: data | stringData ) (?&quote)? : \K (?&entries) (?: (?&next_line) (?: data | stringData ) : (?&entries) )? )re",
     kCue, kEntryValues},
    {"data", R"re(
      \b data (?&quote)? : \K (?&entries) (?: (?= ,? (?: (?&next_line) | \ ? ) (?&quote)? kind (?&quote)? :\ ? (?&quote)? Secret \b ) | \K ) )re",
     kCue, kEntryValues},

    // In SQL.
    {"identified password", R"re(
      (?i: identified \ (?: with\ \w{1,40}+\ )? by | (?<!-) password (?: \ for\ \S{1,100}+\ = )? ) \ {1,8}+ (?=')(?&quoted)
      | (?: IDENTIFIED\ BY | (?i: identified\ by ) (?= \ (?&has_digit) \S{1,100}? ; | \ (?&quote) \S{1,100}? ; ) ) \ (?!PASSWORD|RANDOM) (?&argument) )re"},

    // A password, which may be any word or phrase. A bare word must end its line or be long.
    {"pass pwd psk _pw \xE5\xAF\x86\xE7\xA0\x81", R"re(
      (?: (?i: pass (?: word | wd | phrase | code ) | (?<=[_.;-]) (?: pass | pwd ) | (?<=db|ssh) pass | _pw | \xE5\xAF\x86\xE7\xA0\x81 ) | (?<=[a-z]) P(?:ass|wd) | 
        | \b (?: [Pp]ass | [Pp]wd | psk ) (?= (?&quote)? [:=]\ ? (?: (?&quote) | (?&has_digit) (?&has_letter) (?! [0-9.]{1,9}+ [a-z%]{1,2}\b ) ) ) )
      (?i: _? (?: [0-9]{1,2} | confirm(?:ation)? | prod(?:uction)? | staging | dev ) )?
      (?: (?&is) (?: (?! (?&quote) [A-Za-z\ ]{1,60}? \ (?i: password | is | must ) \b ) (?&quoted)
          | \K (?!(?&blank)) (?: (?<= [A-Z]= | ;Password= | ;password= | ;Pwd= ) (?! [\w.]{1,100}+ [(\[] )
              | (?!(?&code)) (?= [^\s"'\1-\3]{6} ) (?: (?&has_digit) | (?= [A-Za-z]{1,60}+ [@!\#$%^*]{1,4}+ [A-Za-z] )
                  | (?= [A-Za-z][a-z-]{11,200}+ (?![\w,)]) | [A-Za-z][a-z-]{5,200}+ (?&line_end) | [a-z]{6,11}+ (?: & | \ [a-z]{2,12}+ = ) )
                    (?! (?i: [a-z]{1,20} (?: ed | ing | tion | ly ) | incorrect | invalid | unknown | default | boolean | integer | number | object | varchar | correct | mismatch ) (?![\w-]) ) ) )
            (?&bare) )
        | (?: \ Type=(?&quote) [^<>]{1,200}+ )? (?&element)
        | (?<=;Pwd|;PWD|;Password) =\{ \K [^}"\1-\3\n]{4,200}+ (?=\})
        | \ (?: (?: for | of ) \ \S{1,60}+ \ )? (?: is | was | to ) :? \ (?: (?&quote) | ` )? \K (?!(?&blank)|(?&code)) (?&has_digit) (?&has_letter) (?= [^\s"'\1-\3]{7} ) (?! [0-9]{1,3}+ - ) (?&bare) ) )re"},

    // A key. Parsers and language models have tokens too, so the value is not just a word.
    {"secret token credential creds key", R"re(
      (?&not_an_id)
      (?: (?i: secret (?: _?key (?:_base)? | _?string )? | credentials? | creds | (?<= [_-] | access | auth | refresh | api | session | bot ) token
             | (?: (?<= api | access | private | secret | auth | account | encryption | signing | master | license | client | shared | subscription )
                 | (?<= api. | access. | private. | secret. | auth. | account. | encryption. | signing. | master. | license. | client. | subscription. ) (?<=[_.\ -]) ) key (?:-data)? )
          (?: _? [0-9]{1,2} )?
          (?: (?&is) (?: (?&quote) \K (?![,:)}\]]|(?&blank)) [^\s"'\1-\3]{6,}+
                | \K (?!(?&blank)|(?&code)) (?! [-0-9.]{1,19}+ (?![^\s,;)}\]"\1-\3]) ) (?= [^\s"'\1-\3]{6} ) (?: (?&has_digit) | (?= [A-Za-z]{20,200}+ (?&line_end) | (?<=:\ ) [a-z]{9,19}+ (?&line_end) ) ) (?&bare) )
            | (?&element)
            | \ (?:is\ )? \K (?&random) (?![0-9a-f]{40}\b) (?!(?&code)) [\w+/=.~-]{20,}+ )
        | (?i: token ) (?: (?&is) (?&quote)? | > | \ is\  ) \K (?!(?&blank)|(?&code)) (?: (?&has_digit) (?&has_letter) | (?= [A-Za-z]{16} ) ) (?= [\w+/=.~-]{8} ) (?&bare)
        | (?: (?<=[_.-]) (?: key | KEY ) | (?<=[a-z]) Key ) (?&is) (?&quote)? \K (?!(?&blank)|(?&code))
          (?: (?&random) | (?= [A-Za-z0-9]{0,40}? [a-z][0-9]{1,3}[A-Z] ) (?= [A-Za-z0-9]{0,40}? [0-9][a-z] ) ) [\w+/=.~-]{8,}+ ) )re"},
    // A variable of the environment, whose value may be anything.
    {"KEY SECRET TOKEN _DSN _SALT _PAT _AUTH _CREDENTIALS _MNEMONIC", R"re(
      (?&not_an_id) (?: (?<=_|API) KEY | SECRET | TOKEN | _ (?: SALT | PAT | AUTH | CREDENTIALS | MNEMONIC | DSN (?! =(?&quote)? \w{1,20}+ : [^\s@]{1,200}+ (?!\S) ) ) )
      (?: _ (?: [0-9]{1,2} | PROD(?:UCTION)? | STAGING | DEV | LIVE | TEST ) )?
      (?: = (?: (?&quoted) | \K (?! (?&blank) | [\w.]{1,100}+ [(\[] | [0-9]{1,5}+ \b ) (?= [^\s"'\1-\3]{6} ) (?&bare) )
        | (?= (?&quote) [:,] | (?&next_line) value: ) (?&is) (?&quoted)
        | (?&is) (?&quote)? \K (?!(?&blank)|(?&code)) (?= [\w+/=-]{0,40}? [0-9][A-Za-z]{1,8}[0-9A-Z] | (?<=:\ ) [a-z-]{8,200}+ (?&line_end) )
          (?= [\w+/=-]{8} ) (?&bare) ) )re"},
});

}  // namespace

std::span<const SecretRule> secret_rules() { return kSecretRules; }

std::string spell_out(std::string_view pattern, std::string_view cues) {
  std::string text = absl::StrReplaceAll(
      pattern,
      {{"(?&cue)", absl::StrCat("(?:\\Q", absl::StrReplaceAll(cues, {{" ", "\\E|\\Q"}}), "\\E)")}});
  for (const auto& [name, part] : kPatternParts)
    absl::StrReplaceAll({{absl::StrCat("(?&", name, ")"), absl::StrCat("(?:", part, ")")}}, &text);
  return text;
}

}  // namespace ocrmem
