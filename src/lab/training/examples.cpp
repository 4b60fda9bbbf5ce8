#include "lab/training/examples.h"

#include <format>
#include <map>
#include <random>
#include <unordered_map>

#include "lab/samples/cases.h"
#include "lab/samples/history.h"
#include "lab/samples/scratch_bank.h"
#include "lab/samples/turns.h"
#include "recall/options.h"
#include "recall/read/locate.h"
#include "recall/read/page_reader.h"
#include "recall/read/window.h"
#include "search/shortlister.h"

namespace ocrmem {
namespace {

// By its source, so that a query which several files share is on one side only.
bool is_held_out(const Example& example, double share) {
  return static_cast<double>(static_cast<std::uint64_t>(Digest().add(example.source).number()) %
                             1000) < 1000 * share;
}

class ExampleMaker {
 public:
  ExampleMaker(const Renderer& renderer, const experimental::TrainOptions& options)
      : renderer_(renderer),
        options_(options),
        storage_(Storage::of(scratch_.bank().store())),
        shortlister_(storage_, nullptr),
        meaning_shortlister_(storage_, options.encoder) {}

  std::vector<Example> make(Case& labelled) {
    const std::string scope = scratch_.add_scope(labelled.steps);
    pages_.clear();
    std::vector<Example> examples;
    for (const LabelledQuery& query : labelled.queries) {
      WindowRecall asked{query.text,
                         {.scope = scope,
                          .asker = query.asker,
                          .filter = query.filter,
                          .peek = true,
                          .max_pages = options_.max_pages}};
      if (!query.asker.empty()) asked = read_window(storage_, {}, asked.options);
      // The ranker asks with what was said, and a locator that selects alone with all of the
      // window.
      const bool by_words = !asked.said.empty() && examples.size() % 2 == 0;
      Example example{.query = by_words ? asked.said : asked.query,
                      .source = query.id.empty() ? query.text : query.id};
      Shortlister& shortlister =
          is_held_out(example, options_.held_out_share) ? meaning_shortlister_ : shortlister_;
      const auto plan = shortlister.plan(example.query, search_of(asked.options), true).pages;
      const Evidence evidence(labelled, query);
      StepNotes unused;
      for (const LoadedPage& page :
           load_pages(storage_, plan, std::vector(plan.size(), kHighResolution), unused)) {
        example.pages.push_back(share(page));
        example.follows_previous.push_back(page.follows_previous);
        std::vector<float>& labels = example.labels.emplace_back();
        for (const Candidate& box : page.candidates) {
          const PlannedSegment& segment = box.segment;
          labels.push_back(evidence.holds(box.hit) ? 1 : 0);
          example.index_scores.push_back(segment.index_score);
          if (segment.similarity) example.similarities.push_back(similarity_of(segment));
        }
      }
      if (!example.pages.empty()) examples.push_back(std::move(example));
    }
    return examples;
  }

 private:
  // The queries of a case mostly read the same pages.
  std::shared_ptr<const PagePair> share(const LoadedPage& page) {
    std::vector<std::uint32_t> numbers;
    for (const Candidate& candidate : page.candidates) numbers.push_back(candidate.segment.number);
    auto& pair = pages_[numbers];
    if (!pair) {
      pair = std::make_shared<PagePair>(renderer_.lay_out(page.sections, kHighResolution),
                                        renderer_.lay_out(page.sections, kLowResolution));
    }
    return pair;
  }

  const Renderer& renderer_;
  const experimental::TrainOptions& options_;
  ScratchBank scratch_;
  Storage& storage_;
  Shortlister shortlister_;
  Shortlister meaning_shortlister_;
  std::map<std::vector<std::uint32_t>, std::shared_ptr<const PagePair>> pages_;
};

}  // namespace

Examples load_examples(const experimental::TrainOptions& options, const Renderer& renderer) {
  Examples examples;
  ExampleMaker maker(renderer, options);
  for (std::size_t file = 0; file < options.data.size(); ++file) {
    std::size_t count = 0;
    const auto add = [&](Case& labelled) {
      if (options.stop.stop_requested()) throw Error(ErrorCode::kCancelled, "training was stopped");
      for (Example& example : maker.make(labelled)) {
        ++count;
        example.file = file;
        examples.digest.add(example.query);
        for (const auto& page : example.pages) examples.digest.add(page->high.key);
        (is_held_out(example, options.held_out_share) ? examples.held_out : examples.training)
            .push_back(std::move(example));
      }
    };
    if (experimental::holds_cases(options.data[file])) {
      read_cases(options.data[file], add);
    } else {
      for (std::vector<Step>& episode : split_episodes(read_history(options.data[file]))) {
        Case run = case_of_run(std::move(episode));
        add(run);
      }
    }
    if (count == 0) {
      throw Error(ErrorCode::kInvalidArgument,
                  options.data[file].string() + ": no query with steps to read");
    }
    options.on_progress(std::format("{}: {} queries", options.data[file].string(), count));
  }
  if (examples.training.empty())
    throw Error(ErrorCode::kInvalidArgument, "every query is held out");
  return examples;
}

std::vector<Page> draw_resolutions(const Example& example, double high_share, std::uint64_t seed) {
  std::mt19937_64 random(seed);
  std::vector<Page> pages;
  for (std::size_t i = 0; i < example.pages.size(); ++i) {
    const bool high = static_cast<double>(random() % 1000) < 1000 * high_share;
    pages.push_back(high ? example.pages[i]->high : example.pages[i]->low);
    pages.back().follows_previous = example.follows_previous[i];
  }
  return pages;
}

}  // namespace ocrmem
