#include "ocrmem/memory_bank.h"

#include <algorithm>
#include <ranges>
#include <set>

#include <absl/strings/ascii.h>
#include "bank/outline.h"
#include "bank/page_reader.h"
#include "bank/recall_options.h"
#include "bank/scoring.h"
#include "bank/window.h"
#include "selection/choice.h"
#include "selection/mentions.h"
#include "shortlist/shortlister.h"
#include "store/database.h"
#include "store/restores.h"
#include "store/schema.h"

namespace ocrmem {
namespace {

BankOptions with_default_locator(BankOptions options) {
  if (options.locator && options.text_locator) {
    throw Error(ErrorCode::kInvalidArgument, "give a locator or a text locator, not both");
  }
  if (!options.count_tokens) options.count_tokens = estimate_tokens;
  if (options.locator || options.text_locator) return options;
  if (has_compact_locator()) {
    options.locator = make_compact_locator();
  } else {
    options.text_locator = make_bm25_locator();
  }
  return options;
}

std::vector<Hit*> hits_on(std::span<LoadedPage> pages) {
  std::vector<Hit*> hits;
  for (LoadedPage& page : pages) {
    for (Candidate& candidate : page.candidates) hits.push_back(&candidate.hit);
  }
  return hits;
}

void keep_chosen(std::vector<Candidate>& candidates, std::span<const Hit> shown,
                 const SelectionOptions& options) {
  std::vector<Hit*> hits;
  for (Candidate& candidate : candidates) hits.push_back(&candidate.hit);
  std::vector<Candidate> chosen;
  for (const std::size_t i : choose(hits, shown, options))
    chosen.push_back(std::move(candidates[i]));
  candidates = std::move(chosen);
}

}  // namespace

struct MemoryBank::Parts {
  Parts(const std::filesystem::path& path, const BankOptions& given)
      : options(with_default_locator(given)),
        renderer(options.renderer),
        store(Store::open(path, options.store)),
        database(Database::of(store)),
        shortlister(database, options.encoder) {}

  Recall recall(std::string_view query, const RecallOptions& recall, std::span<const Hit> shown);
  Recall nothing() const {
    return {.locator = options.locator ? options.locator->name() : options.text_locator->name()};
  }

  void score(std::string_view query, const RecallOptions& recall, std::span<LoadedPage> batch,
             Recall& result) const;
  std::vector<Candidate> find_candidates(std::string_view query, const RecallOptions& recall,
                                         std::span<const Hit> shown, Recall& result);
  void restore_pages(const std::vector<Hit>& hits, std::int64_t scope, const std::string& asker);

  BankOptions options;
  Renderer renderer;
  Store store;
  Database& database;
  Shortlister shortlister;
};

void MemoryBank::Parts::score(std::string_view query, const RecallOptions& recall,
                              std::span<LoadedPage> batch, Recall& result) const {
  std::vector<Page> pages;
  if (options.locator || recall.keep_pages) {
    for (const LoadedPage& page : batch) pages.push_back(lay_out(renderer, page));
  }
  if (options.locator) {
    const LocateRequest request{
        .query = query,
        .pages = pages,
        .draw_text = [this](std::string_view text) { return renderer.draw_text(text); },
        .stop = recall.stop};
    result.visual_tokens += locate(*options.locator, request, batch);
    if (recall.shortlist) join_prior(options.locator->prior_weights(), index_score_of, batch);
    if (recall.shortlist && options.encoder)
      join_prior(options.locator->encoder_weights(), similarity_of, batch);
  } else {
    locate(*options.text_locator, query, batch);
  }
  if (recall.keep_pages) std::ranges::move(pages, std::back_inserter(result.pages));
}

// Best first. No transaction is open while the locator runs.
std::vector<Candidate> MemoryBank::Parts::find_candidates(std::string_view query,
                                                          const RecallOptions& recall,
                                                          std::span<const Hit> shown,
                                                          Recall& result) {
  const std::vector<PlannedPage> plan = shortlister.plan(query, recall, !options.locator);
  std::vector<PageAge> ages(plan.size());
  std::ranges::transform(plan, ages.begin(), &PlannedPage::age);
  const std::vector<int> resolutions = choose_resolutions(ages, options.resolution);

  // A text locator sees all passages at once, since its scores are relative to the best.
  const std::size_t batch_size = options.locator ? recall.max_pages : plan.size();
  std::vector<Candidate> candidates;
  for (std::size_t first = 0; first < plan.size(); first += batch_size) {
    if (recall.stop.stop_requested()) throw Error(ErrorCode::kCancelled, "the recall was stopped");
    const std::size_t count = std::min(batch_size, plan.size() - first);
    std::vector<LoadedPage> batch = load_pages(database, std::span(plan).subspan(first, count),
                                               std::span(resolutions).subspan(first, count));
    if (batch.empty()) continue;
    score(query, recall, batch, result);
    favour_mentioned(hits_on(batch), shown);
    for (LoadedPage& page : batch) {
      ++result.pages_read;
      if (page.restored) result.restored_pages.push_back(result.pages_read);
      for (Candidate& candidate : page.candidates) {
        candidate.hit.page = result.pages_read;
        candidate.hit.resolution = page.resolution;
        candidate.hit.from_other_episode =
            !recall.asker.empty() && candidate.hit.episode != recall.asker;
        if (recall.keep_pages) result.boxes.push_back(candidate.hit);
        candidates.push_back(std::move(candidate));
      }
    }
    keep_chosen(candidates, shown, selection_of(recall));
  }
  refresh_candidates(database, candidates);
  return candidates;
}

void MemoryBank::Parts::restore_pages(const std::vector<Hit>& hits, std::int64_t scope,
                                      const std::string& asker) {
  std::vector<Restore> restores;
  std::set<std::pair<int, std::string_view>> seen;  // Episodes that share a page may part later.
  for (const Hit& hit : hits | std::views::reverse) {
    if (hit.resolution == kLowResolution && seen.emplace(hit.page, hit.episode).second) {
      restores.push_back({first_key(scope) + hit.sequence, static_cast<std::int64_t>(hit.begin)});
    }
  }
  if (restores.empty()) return;
  database.write_if_possible([&](sql::Connection& connection) {
    add_restores(connection, asker, restores, options.resolution.max_restores);
  });
}

Recall MemoryBank::Parts::recall(std::string_view query, const RecallOptions& recall,
                                 std::span<const Hit> shown) {
  validate_query(query);
  validate(recall);
  Recall result = nothing();
  std::vector<Candidate> candidates = find_candidates(query, recall, shown, result);
  if (candidates.empty()) return result;

  std::vector<Hit> chosen;
  for (Candidate& candidate : candidates) chosen.push_back(std::move(candidate.hit));
  Selection selection = fit_budget(std::move(chosen), selection_of(recall), options.count_tokens);
  if (!recall.peek && options.resolution.mode == ResolutionMode::kAdaptive) {
    restore_pages(selection.hits, scope_of(candidates.front().segment.step_key), recall.asker);
  }
  result.text = std::move(selection.text);
  result.tokens = selection.tokens;
  result.hits = std::move(selection.hits);
  result.omitted = std::move(selection.omitted);
  return result;
}

MemoryBank::MemoryBank(std::shared_ptr<Parts> parts) : parts_(std::move(parts)) {}

MemoryBank MemoryBank::open(const std::filesystem::path& path, const BankOptions& options) {
  return MemoryBank(std::make_shared<Parts>(path, options));
}

std::string MemoryBank::add(const Step& step, const AddOptions& options) {
  return parts_->store.add(step, options).id;
}

Recall MemoryBank::recall(std::string_view query, const RecallOptions& options) const {
  return parts_->recall(query, options, {});
}

Recall MemoryBank::recall_for(const Window& window, const RecallOptions& options) const {
  validate(options);
  const WindowRecall formed = read_window(parts_->database, window, options);
  if (absl::StripAsciiWhitespace(formed.query).empty()) return parts_->nothing();
  return parts_->recall(formed.query, formed.options, formed.shown);
}

Selection MemoryBank::outline(std::string_view episode, const OutlineOptions& options) const {
  return make_outline(parts_->database, episode, options, parts_->options.count_tokens);
}

Store& MemoryBank::store() const { return parts_->store; }

}  // namespace ocrmem
