#include "store/quotes.h"

#include <absl/strings/match.h>

#include <vector>

#include "base/block_syntax.h"
#include "page/segmenter/hidden.h"
#include "store/facts.h"
#include "store/steps.h"
#include "store/writing.h"

namespace ocrmem {
namespace {

// A heading starts with an id, which may have spaces of its own.
constexpr int kMaxWordsOfId = 4;

// One step's heading, with all that is quoted under it.
struct Quote {
  std::size_t begin;
  std::size_t end;
  std::string_view heading;
};

std::vector<Quote> quotes_in(std::string_view text) {
  std::vector<Quote> quotes;
  for (const Segment& block : find_recalled_blocks(text)) {
    const std::string_view fence =
        text.substr(block.begin, text.find(' ', block.begin) + 1 - block.begin);
    for (std::size_t at = text.find(fence, block.begin + 1), next = 0;
         (next = text.find(fence, at + 1)) < block.end; at = next) {
      const std::string_view heading = text.substr(at + fence.size(), next - at - fence.size());
      if (heading.starts_with("...") && !quotes.empty() && quotes.back().end == at) {
        quotes.back().end = next;
      } else {
        quotes.push_back({at, next, heading.substr(0, kMaxNameBytes)});
      }
    }
  }
  return quotes;
}

bool cut_quotes(Reader& reader, std::string_view scope, std::string& text) {
  const std::vector<Quote> quotes = quotes_in(text);
  std::vector<StepName> names;
  std::vector<const Quote*> owners;
  for (const Quote& quote : quotes) {
    std::size_t end = 0;
    for (int words = 0;
         words < kMaxWordsOfId && (end = quote.heading.find(' ', end + 1)) != std::string::npos;
         ++words) {
      names.push_back({scope, std::string(quote.heading.substr(0, end))});
      owners.push_back(&quote);
    }
  }
  std::string kept;
  std::size_t done = 0;
  auto owner = owners.begin();
  for (const Whereabouts& quoted : Pasts(reader).look_up(names)) {
    const Quote& quote = **owner++;
    if (quoted.presence != Presence::kForgotten || quote.begin < done) continue;
    kept.append(text, done, quote.begin - done);
    done = quote.end;
  }
  if (done > 0) text = kept + text.substr(done);
  return done > 0;
}

}  // namespace

bool cut_forgotten_quotes(Storage& storage, std::string_view scope, std::string& text) {
  return absl::StrContains(text, kBlockClosing) &&
         storage.ask([&](Reader& reader) { return cut_quotes(reader, scope, text); });
}

void cut_forgotten_quotes(Storage& storage, std::string_view scope) {
  std::vector<std::string> holders;
  storage.read([&](Reader& reader) {
    holders.clear();
    read_whole(reader, {.scope = scope, .holding = kBlockClosing, .with_expired = true},
               [&](std::vector<StoredStep>& steps) {
                 for (StoredStep& each : steps) {
                   if (cut_quotes(reader, scope, each.step.text)) holders.push_back(each.step.id);
                 }
               });
  });
  if (holders.empty()) return;
  storage.write_at_length({&scope, 1}, [&](Writer& writer) {
    revise_steps(writer, scope, holders,
                 [&](Step& step) { return cut_quotes(writer, scope, step.text); });
  });
}

}  // namespace ocrmem
