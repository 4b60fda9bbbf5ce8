#include "logs/overlap.h"

#include <absl/container/flat_hash_map.h>

#include <algorithm>
#include <ranges>

// The best chain of equal pairs. A pair gains two points, and each item of `later` that the chain
// passes over loses two, so that a few common words far apart make no chain.
namespace ocrmem {
namespace {

constexpr std::int64_t kPoints = 2;
constexpr std::int64_t kPointsForEnd = 3;  // For a chain that reaches the end of `earlier`.
// An item that occurs very often is tried only after its neighbour, and in its last places.
constexpr std::size_t kLastPlaces = 8;
constexpr std::size_t kPairsPerItem = 16;
constexpr int kNoLink = -1;

struct Link {
  std::uint32_t later;
  std::uint32_t earlier;
  int previous;
};

// A chain's score with its skipped items paid back, so that chains which end apart can be compared.
struct Chain {
  std::int64_t worth = 0;
  int last = kNoLink;
};

// The best chain that ends before a place in `earlier`.
class BestBefore {
 public:
  explicit BestBefore(std::size_t places) : tree_(places + 1) {}

  void add(std::size_t place, const Chain& chain) {
    for (std::size_t at = place + 1; at < tree_.size(); at += at & -at) {
      if (chain.worth > tree_[at].worth) tree_[at] = chain;
    }
  }

  Chain before(std::size_t place) const {
    Chain best;
    for (std::size_t at = place; at > 0; at -= at & -at) {
      if (tree_[at].worth > best.worth) best = tree_[at];
    }
    return best;
  }

 private:
  std::vector<Chain> tree_;
};

}  // namespace

std::vector<std::pair<std::size_t, std::size_t>> find_overlap(std::span<const std::int64_t> earlier,
                                                              std::span<const std::int64_t> later,
                                                              bool may_be_older) {
  std::vector<std::pair<std::size_t, std::size_t>> pairs;
  const std::size_t common = std::ranges::mismatch(earlier, later).in1 - earlier.begin();
  if (common == earlier.size() || (may_be_older && common == later.size())) {
    for (std::size_t place = 0; place < common; ++place) pairs.emplace_back(place, place);
    return pairs;
  }
  absl::flat_hash_map<std::int64_t, std::vector<std::uint32_t>> places;
  for (std::uint32_t j = 0; j < earlier.size(); ++j) places[earlier[j]].push_back(j);
  std::vector<Link> links;
  BestBefore chains(earlier.size());
  std::pair<std::int64_t, int> best(0, kNoLink);
  std::vector<std::uint32_t> next = {0};  // The places that follow the last item's.
  for (std::uint32_t i = 0; i < later.size(); ++i) {
    std::erase_if(next,
                  [&](std::uint32_t j) { return j >= earlier.size() || earlier[j] != later[i]; });
    if (const auto same = places.find(later[i]); same != places.end()) {
      for (const std::uint32_t j :
           same->second | std::views::reverse | std::views::take(kLastPlaces)) {
        if (std::ranges::count(next, j) == 0) next.push_back(j);
      }
    }
    std::vector<std::pair<Chain, std::uint32_t>> ends;
    for (const std::uint32_t j : std::exchange(next, {})) ends.emplace_back(chains.before(j), j);
    std::ranges::sort(ends, std::greater(),
                      [](const auto& end) { return std::pair(end.first.worth, end.second); });
    for (const auto& [before, j] : ends | std::views::take(kPairsPerItem)) {
      const Chain chain{before.worth + 2 * kPoints, static_cast<int>(links.size())};
      links.push_back({i, j, before.last});
      chains.add(j, chain);
      next.push_back(j + 1);
      const std::int64_t score =
          chain.worth - kPoints * (i + 1) + (j + 1 == earlier.size() ? kPointsForEnd : 0);
      if (score > best.first) best = {score, chain.last};
    }
  }
  for (int link = best.second; link != kNoLink; link = links[link].previous)
    pairs.emplace_back(links[link].later, links[link].earlier);
  std::ranges::reverse(pairs);
  return pairs;
}

}  // namespace ocrmem
