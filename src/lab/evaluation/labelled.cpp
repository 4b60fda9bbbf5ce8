#include <algorithm>
#include <format>
#include <map>
#include <mutex>
#include <utility>

#include "lab/evaluation/tally.h"
#include "lab/samples/cases.h"
#include "lab/samples/scratch_bank.h"
#include "ocrmem/error.h"

namespace ocrmem::experimental {
namespace {

constexpr std::array kBudgets = {256, 512, 1024, 2048, 4096, 8192};
constexpr std::size_t kDepth = 200;
constexpr float kLikely = 0.5F;

struct Answered {
  Recall recall;  // With the caller's selection.
  double milliseconds;
  std::vector<Hit> ranked;
  std::vector<Hit> read;
  std::vector<std::vector<Hit>> within_budgets;
};

// A query is asked at several budgets, and a locator may be slow or charge by the page.
class RememberingLocator final : public Locator {
 public:
  explicit RememberingLocator(std::shared_ptr<const Locator> inner) : inner_(std::move(inner)) {}

  std::string name() const override { return inner_->name(); }
  PriorWeights prior_weights() const override { return inner_->prior_weights(); }
  PriorWeights encoder_weights() const override { return inner_->encoder_weights(); }
  bool sees_pictures() const override { return inner_->sees_pictures(); }

  Location locate(const LocateRequest& request) const override {
    std::vector<std::string> pages;
    for (const Page& page : request.pages) pages.push_back(page.key);
    const std::scoped_lock lock(mutex_);
    if (std::exchange(query_, request.query) != request.query) answers_.clear();
    if (!answers_.contains(pages)) answers_[pages] = inner_->locate(request);
    return answers_.at(pages);
  }

 private:
  std::shared_ptr<const Locator> inner_;
  mutable std::mutex mutex_;
  mutable std::string query_;
  mutable std::map<std::vector<std::string>, Location> answers_;  // To that query.
};

Answered ask(const MemoryBank& bank, const std::string& query, RecallOptions options) {
  const auto start = std::chrono::steady_clock::now();
  Answered answered{
      bank.recall(query, options),
      std::chrono::duration<double, std::milli>(std::chrono::steady_clock::now() - start).count()};
  options.min_confidence = 0;
  options.limit = kDepth;
  RecallOptions deepest = options;
  deepest.keep_pages = true;
  deepest.top_k = kDepth;
  deepest.budget_tokens = INT_MAX;
  Recall deep = bank.recall(query, deepest);
  for (const int budget : kBudgets) {
    options.budget_tokens = budget;
    answered.within_budgets.push_back(bank.recall(query, options).hits);
  }
  answered.ranked = std::move(deep.hits);
  answered.read = std::move(deep.boxes);
  return answered;
}

// Distinct, best first.
std::vector<std::string> steps_of(const std::vector<Hit>& hits, std::size_t at_most = SIZE_MAX) {
  std::vector<std::string> steps;
  std::set<std::string_view> seen;
  for (const Hit& hit : hits) {
    if (steps.size() < at_most && seen.insert(hit.step).second) steps.push_back(hit.step);
  }
  return steps;
}

double found_in(const std::vector<std::string>& steps, const LabelledQuery& query) {
  return static_cast<double>(std::ranges::count_if(
      steps, [&](const std::string& id) { return query.evidence.contains(id); }));
}

bool answer_is_literal(const Case& labelled, const LabelledQuery& query) {
  return !query.answer.empty() && std::ranges::all_of(labelled.steps, [&](const Step& step) {
    return !query.evidence.contains(step.id) || step.text.find(query.answer) != std::string::npos;
  });
}

void tally_evidence(const Answered& answered, const LabelledQuery& query, bool literal,
                    float threshold, Tally& tally) {
  const auto evidence = static_cast<double>(query.evidence.size());
  const auto add_found = [&](std::string_view where, const std::vector<Hit>& hits) {
    tally.add_percent(std::format("evidence@{}", where),
                      found_in(steps_of(hits), query) / evidence);
    const auto holds_answer = [&](const Hit& hit) {
      return hit.text.find(query.answer) != std::string::npos;
    };
    if (literal)
      tally.add_percent(std::format("answer@{}", where),
                        std::ranges::any_of(hits, holds_answer) ? 1 : 0);
  };
  for (const int k : {1, 5, 10})
    tally.add_percent(std::format("recall@{}", k),
                      found_in(steps_of(answered.ranked, k), query) / evidence);

  std::vector<Hit> passing = answered.ranked;
  std::erase_if(passing, [&](const Hit& hit) { return hit.score < threshold; });
  const std::vector<std::string> chosen =
      steps_of(answered.ranked, std::max<std::size_t>(2, steps_of(passing).size()));
  tally.add_percent("f1",
                    2 * found_in(chosen, query) / (static_cast<double>(chosen.size()) + evidence));

  for (std::size_t i = 0; i < kBudgets.size(); ++i)
    add_found(std::to_string(kBudgets.at(i)), answered.within_budgets[i]);
  add_found("selected", answered.recall.hits);
  add_found("shortlist", answered.read);
}

}  // namespace

std::vector<EvalGroup> evaluate(const std::filesystem::path& cases, const EvalOptions& options) {
  BankOptions bank = options.bank;
  if (bank.locator) bank.locator = std::make_shared<RememberingLocator>(bank.locator);
  ScratchBank scratch(bank);
  Tally all("all");
  std::map<std::string, Tally> kinds;
  const float threshold = options.recall.threshold.value_or(kDefaultThreshold);
  std::size_t count = 0;
  read_cases(cases, [&](Case& labelled) {
    if (++count > options.max_cases) return;
    RecallOptions recall = options.recall;
    recall.scope = scratch.add_scope(labelled.steps);
    recall.peek = true;
    for (const LabelledQuery& query : labelled.queries) {
      recall.filter = query.filter;
      const Answered answered = ask(scratch.bank(), query.text, recall);
      const bool literal = answer_is_literal(labelled, query);
      for (Tally* tally :
           {&all, query.kind.empty() ? nullptr
                                     : &kinds.try_emplace(query.kind, query.kind).first->second}) {
        if (tally == nullptr) continue;
        tally->count_query();
        if (query.evidence.empty()) {
          tally->add_percent("false_alarms", answered.recall.confidence >= kLikely ? 1 : 0);
        } else {
          tally_evidence(answered, query, literal, threshold, *tally);
        }
        tally->add("tokens", answered.recall.tokens);
        tally->add("visual_tokens", static_cast<double>(answered.recall.visual_tokens));
        tally->add("milliseconds", answered.milliseconds);
        for (const Hit& hit : answered.ranked)
          tally->add_forecast(hit.score, query.evidence.contains(hit.step));
      }
    }
    if (options.on_progress)
      options.on_progress(std::format("{}: {} cases", cases.string(), count));
  });
  std::vector<EvalGroup> groups = {all.finish()};
  if (groups[0].queries == 0)
    throw Error(ErrorCode::kInvalidArgument, cases.string() + ": it holds no query");
  for (const auto& [kind, tally] : kinds) groups.push_back(tally.finish());
  return groups;
}

}  // namespace ocrmem::experimental
