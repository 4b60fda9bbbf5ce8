#include "agent/fold.h"

#include <absl/strings/str_cat.h>

#include <algorithm>
#include <cmath>
#include <queue>
#include <utility>

#include "agent/essentials.h"
#include "base/utf8.h"
#include "recall/pack/block.h"
#include "recall/spans/rows.h"

namespace ocrmem {
namespace {

constexpr std::string_view kPreface =
    "The conversation went on, and its older steps are shortened here. The user's words stand "
    "outside the blocks. Inside, each step has a heading with its id, and `...` marks text that "
    "was left out. The messages after this one are whole.\n\n";
constexpr std::string_view kUsersHeading = "The user said:\n";
constexpr std::string_view kGap = "\n[...]\n";

constexpr float kBytesOfToken = 3.2F;
constexpr float kTokensOfGap = 3;
constexpr float kTokensOfHeading = 16;  // Without its call.
// Worth is the chance that a later call needs a piece, and density is its worth a token.
constexpr float kLeastDensity = 3.2e-4F;
constexpr float kWorthOfQuote = 0.8F;
constexpr float kWorthOfNeighbour = 3.2F;  // An edit needs all of its lines, and a reader too.
constexpr float kWorthOfName = 1.3F;
// No call can show what the agent's own words and the list of its calls are worth. They have so
// many times the least density when they are new, and fall to it as they age.
constexpr float kDensityOfProse = 4;
constexpr float kDensityOfHeading = 1.5F;
constexpr float kHalfLifeBytes = 25'000;
// What the user has named is likely to be asked about.
constexpr float kWorthOfUsersName = 0.05F;
constexpr std::size_t kRareHolders = 3;

struct Offer {
  Piece piece;
  float tokens;
  float worth;  // Beside that of its names.
  std::vector<std::uint32_t> names;
  bool is_tried = false;
};

class Chooser {
 public:
  Chooser(const History& history, const Inventory& survey, std::size_t first, std::size_t cut)
      : said_(history.said),
        survey_(survey),
        first_(first),
        cut_(cut),
        taken_(said_.size()),
        ages_(cut + 1) {
    for (std::size_t i = cut; i-- > first;) ages_[i] = ages_[i + 1] + said_[i].step->text.size();
  }

  float tokens() const { return tokens_; }

  void take(const Piece& piece, float room) {
    std::vector<Piece>& own = taken_[piece.step];
    std::uint32_t bytes = piece.end - piece.begin;
    for (const Piece& other : own) {
      if (other.begin <= piece.begin && other.end >= piece.end) return;
      if (other.begin >= piece.begin && other.end <= piece.end)
        bytes -= std::min(bytes, other.end - other.begin);
    }
    const float cost = static_cast<float>(bytes) / kBytesOfToken +
                       (own.empty() ? tokens_of_heading(piece.step) : kTokensOfGap);
    if (tokens_ + cost > room) return;
    tokens_ += cost;
    own.push_back(piece);
    pieces_.push_back(piece);
  }

  // Both ends of each large step of the last turn, which the model has not seen yet.
  void take_newest(std::size_t first_step, float room) {
    for (std::size_t step = first_step; step < cut_; ++step) {
      const std::string_view text = said_[step].step->text;
      const float share = (room - tokens_) / static_cast<float>(cut_ - step) -
                          tokens_of_heading(step) - 2 * kTokensOfGap;
      const auto bytes =
          std::min(text.size(), static_cast<std::size_t>(std::max(share, 0.0F) * kBytesOfToken));
      // In slices, so that a strict count takes away only the last of them.
      for (std::size_t slices = 8, slice = 1; slice <= slices; ++slice) {
        const auto at = [&](std::size_t offset) {
          return static_cast<std::uint32_t>(character_start(text, offset));
        };
        const auto index = static_cast<std::uint32_t>(step);
        take({index, 0, at(bytes * 2 / 3 * slice / slices)}, room);
        take({index, at(text.size() - (bytes - bytes * 2 / 3) * slice / slices), at(text.size())},
             room);
      }
    }
  }

  void take_densest(const RankerWeights& weights, float room, float least_density) {
    chances_ = weights.names.probabilities(floats_of(survey_.name_rows));
    for (std::size_t i = 0; i < chances_.size(); ++i) {
      if (survey_.names[i].is_shown) chances_[i] = 0;
    }
    offers_ = make_offers(weights);
    // A density mostly falls as others are taken, so it is worked out anew only at the top.
    std::priority_queue<std::pair<float, std::size_t>> queue;
    const auto offer = [&](std::size_t index) {
      if (index < offers_.size() && density_of(index) >= least_density)
        queue.emplace(density_of(index), index);
    };
    for (std::size_t i = 0; i < offers_.size(); ++i) offer(i);
    while (!queue.empty() && tokens_ + kTokensOfHeading < room) {
      const auto [ceiling, index] = queue.top();
      queue.pop();
      Offer& best = offers_[index];
      if (std::exchange(best.is_tried, true)) continue;
      if (density_of(index) < ceiling) {
        best.is_tried = false;
        offer(index);
        continue;
      }
      const bool had_heading = !taken_[best.piece.step].empty();
      take(best.piece, room);
      for (const std::uint32_t name : best.names) chances_[name] = 0;
      // Its neighbours have become cheaper, and with a new heading so has the rest of its step.
      const auto is_alike = [&](std::size_t other) {
        return other < offers_.size() && offers_[other].piece.step == best.piece.step;
      };
      for (std::size_t other = index + 1; is_alike(other) && (!had_heading || other == index + 1);
           ++other)
        offer(other);
      for (std::size_t other = index - 1; is_alike(other) && (!had_heading || other == index - 1);
           --other)
        offer(other);
    }
  }

  // Most needed first.
  std::vector<Piece> pieces() && { return std::move(pieces_); }

 private:
  const Step* call_of(std::size_t step) const { return said_[step].call; }

  float tokens_of_heading(std::size_t step) const {
    const std::size_t bytes =
        call_of(step) != nullptr ? std::min<std::size_t>(call_of(step)->text.size(), 60) : 0;
    return kTokensOfHeading + static_cast<float>(bytes) / kBytesOfToken;
  }

  float worth_by_age(std::size_t step, float density, float tokens) const {
    return kLeastDensity * density * tokens /
           (1 + static_cast<float>(ages_[step + 1]) / kHalfLifeBytes);
  }

  std::vector<Offer> make_offers(const RankerWeights& weights) const {
    std::vector<Offer> offers;
    const std::vector<float> quoted =
        weights.passages.probabilities(floats_of(survey_.passage_rows));
    for (std::size_t i = 0; i < quoted.size(); ++i) {
      const auto& [piece, names, lines] = survey_.passages[i];
      const Step& step = *said_[piece.step].step;
      const float tokens = static_cast<float>(piece.end - piece.begin) / kBytesOfToken;
      float worth = lines.empty() ? 0 : kWorthOfQuote * quoted[i];
      if (step.role == "assistant" && is_speech(step)) {
        const bool ends_turn =
            piece.step + 1 < said_.size() && said_[piece.step + 1].step->role == "user";
        worth += worth_by_age(piece.step, kDensityOfProse * (ends_turn ? 2 : 1),
                              tokens + (piece.begin == 0 ? kTokensOfHeading : 0));
      }
      for (const std::uint32_t name : names) {
        const NameFeatures& row = survey_.name_rows[name];
        if (step.role == "tool" && row.by_user > 0 && row.steps <= 2 * log_scale(kRareHolders))
          worth += kWorthOfUsersName;
      }
      offers.push_back({piece, tokens, worth, names});
    }
    for (const auto& [piece, names, lines] : survey_.mentions) {
      // What the agent said is kept in sentences or not at all.
      if (!is_speech(*said_[piece.step].step))
        offers.push_back(
            {piece, static_cast<float>(piece.end - piece.begin) / kBytesOfToken + kTokensOfGap, 0,
             names});
    }
    for (std::size_t step = first_; step < cut_; ++step) {
      if (call_of(step) == nullptr) continue;
      const float tokens = tokens_of_heading(step);
      offers.push_back({{static_cast<std::uint32_t>(step)},
                        1,
                        worth_by_age(step, kDensityOfHeading, tokens),
                        {}});
      const std::string brief = brief_of(*call_of(step));
      for (const Identifier& name : find_identifiers(brief)) {
        if (const auto place = survey_.name_places.find(name.text);
            place != survey_.name_places.end())
          offers.back().names.push_back(place->second);
      }
    }
    return offers;
  }

  float density_of(std::size_t index) const {
    const Offer& offer = offers_[index];
    const auto touches = [&](std::size_t other) {
      return other < offers_.size() && offers_[other].is_tried &&
             offers_[other].piece.step == offer.piece.step &&
             (offers_[other].piece.end == offer.piece.begin ||
              offers_[other].piece.begin == offer.piece.end);
    };
    const int neighbours = (touches(index - 1) ? 1 : 0) + (touches(index + 1) ? 1 : 0);
    float worth = offer.worth * std::pow(kWorthOfNeighbour, static_cast<float>(neighbours));
    for (const std::uint32_t name : offer.names) worth += kWorthOfName * chances_[name];
    return worth /
           (offer.tokens + (taken_[offer.piece.step].empty() ? tokens_of_heading(offer.piece.step)
                            : neighbours == 0                ? kTokensOfGap
                                                             : 0));
  }

  std::span<const Said> said_;
  const Inventory& survey_;
  std::size_t first_;
  std::size_t cut_;
  std::vector<std::vector<Piece>> taken_;  // By step.
  std::vector<std::size_t> ages_;          // The bytes from each step up to the cut.
  std::vector<float> chances_;             // Of the names that the prompt still lacks.
  std::vector<Offer> offers_;
  std::vector<Piece> pieces_;
  float tokens_ = 0;
};

// In order, with those that touch as one.
std::vector<Piece> merged(std::vector<Piece> pieces) {
  std::ranges::sort(pieces);
  std::vector<Piece> result;
  for (const Piece& piece : pieces) {
    const bool is_same_step = !result.empty() && result.back().step == piece.step;
    if (is_same_step && result.back().end == 0) result.pop_back();
    if (!result.empty() && result.back().step == piece.step && piece.begin <= result.back().end) {
      result.back().end = std::max(result.back().end, piece.end);
    } else {
      result.push_back(piece);
    }
  }
  return result;
}

// `pieces` are of one step. A request whose secrets differ has other offsets, hence the care.
void add_hits(const Said& said, std::span<const Piece> pieces, std::vector<Hit>& hits) {
  const Step& step = *said.step;
  Hit hit{.step = said.id.short_id(),
          .role = step.role,
          .sequence = pieces[0].step,
          .tool = said.call != nullptr ? said.call->tool : step.tool,
          .call = said.call != nullptr ? brief_of(*said.call) : "",
          .is_error = step.is_error};
  const auto add = [&](std::size_t begin, std::size_t end) {
    hit.begin = character_start(step.text, begin);
    hit.end = character_start(step.text, end);
    hit.text = step.text.substr(hit.begin, hit.end - hit.begin);
    hits.push_back(hit);
  };
  for (const Piece& piece : pieces) {
    if (piece.end > 0) add(piece.begin, piece.end);
  }
  if (hit.end < step.text.size() || step.text.empty()) {
    add(0, 0);
    hits.back().begin = hits.back().end =
        std::min(step.text.size(), std::size_t{pieces.back().end} + 1);
  }
}

std::string block_of(std::span<const Hit> hits) {
  std::vector<const Hit*> all;
  for (const Hit& hit : hits) all.push_back(&hit);
  return compose_block(std::move(all), {.name_episodes = false});
}

void find_left_out(const Inventory& survey, Fold& fold) {
  const std::vector<Piece>& kept = fold.plan.pieces;
  std::vector<std::vector<Piece>> holders(survey.names.size());
  for (const Stretch& passage : survey.passages) {
    for (const std::uint32_t name : passage.names) holders[name].push_back(passage.piece);
  }
  for (std::size_t name = 0; name < holders.size(); ++name) {
    if (holders[name].size() > kRareHolders) continue;
    std::erase_if(holders[name], [&](const Piece& piece) {
      const auto after = std::ranges::upper_bound(kept, Piece{piece.step, piece.begin, UINT32_MAX});
      return after != kept.begin() && after[-1].step == piece.step && after[-1].end >= piece.end;
    });
    if (!holders[name].empty()) fold.left_out[survey.names[name].text] = std::move(holders[name]);
  }
}

void write_text(const History& history, const TokenCounter& count_tokens, Fold& fold) {
  fold.text = quote_pieces(history, fold.plan.pieces);
  if (!fold.text.empty()) fold.text.insert(0, kPreface);
  fold.tokens = fold.text.empty() ? 0 : count_tokens(fold.text);
}

Inventory survey_for(const History& history, const FoldPlan& plan) {
  return survey(std::span(history.said).first(history.said_before(plan.made_at)),
                history.said_before(history.head), history.said_before(plan.cut));
}

}  // namespace

std::string quote_pieces(const History& history, std::vector<Piece> pieces) {
  pieces = merged(std::move(pieces));
  std::string text;
  std::vector<Hit> hits;
  for (auto first = pieces.begin(); first != pieces.end();) {
    const auto end = std::ranges::upper_bound(first, pieces.end(), first->step, {}, &Piece::step);
    const Said& said = history.said.at(first->step);
    const bool is_users = said.step->role == "user";
    if (is_users) absl::StrAppend(&text, block_of(std::exchange(hits, {})), kUsersHeading);
    add_hits(said, {std::exchange(first, end), end}, hits);
    if (!is_users) continue;
    for (const Hit& hit : std::exchange(hits, {}))
      absl::StrAppend(&text, hit.begin > 0 ? kGap : "", hit.text);
    text += "\n\n";
  }
  return text + block_of(hits);
}

std::shared_ptr<Fold> make_fold(const History& history, std::size_t cut, const FoldRoom& room,
                                const RankerWeights& weights, const TokenCounter& count_tokens) {
  auto fold = std::make_shared<Fold>();
  fold->plan = {history.size(), cut};
  const Inventory surveyed = survey_for(history, fold->plan);
  const std::size_t first = history.said_before(history.head);
  const auto most = static_cast<float>(room.most - count_tokens(kPreface));
  Chooser chooser(history, surveyed, first, history.said_before(cut));
  for (const Piece& piece : essentials_of(history, first, history.said_before(cut)))
    chooser.take(piece, most);
  if (cut == history.size()) {
    std::size_t turn = cut;
    while (turn > history.head && !history.lines[--turn].opens_turn) continue;
    chooser.take_newest(history.said_before(turn), (chooser.tokens() + 2 * most) / 3);
  }
  chooser.take_densest(weights, std::min(chooser.tokens() + static_cast<float>(room.wanted), most),
                       room.fills ? 0 : kLeastDensity);

  for (std::vector<Piece> pieces = std::move(chooser).pieces();;) {
    fold->plan.pieces = merged(pieces);
    write_text(history, count_tokens, *fold);
    if (fold->tokens <= room.most || pieces.empty()) break;
    pieces.resize(
        std::min(pieces.size() - 1, pieces.size() * std::max(room.most, 0) / fold->tokens));
  }
  find_left_out(surveyed, *fold);
  return fold;
}

std::shared_ptr<Fold> restore_fold(const History& history, FoldPlan plan,
                                   const TokenCounter& count_tokens) {
  auto fold = std::make_shared<Fold>();
  fold->plan = std::move(plan);
  write_text(history, count_tokens, *fold);
  find_left_out(survey_for(history, fold->plan), *fold);
  return fold;
}

}  // namespace ocrmem
