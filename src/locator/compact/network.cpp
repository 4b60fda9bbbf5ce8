#include "locator/compact/network.h"

#include <algorithm>
#include <numeric>

namespace ocrmem::compact {
namespace {

using Eigen::Index;
using Layers = NetworkLayers<Linear>;

Matrix side_by_side(std::initializer_list<MatrixView> parts) {
  Index width = 0;
  for (const MatrixView& part : parts) width += part.cols();
  Matrix joined(parts.begin()->rows(), width);
  Index column = 0;
  for (const MatrixView& part : parts) {
    joined.middleCols(column, part.cols()) = part;
    column += part.cols();
  }
  return joined;
}

Matrix logistic(const Matrix& x) { return (1 + (-x.array()).exp()).inverse(); }

Matrix silu(const Matrix& x) { return x.cwiseProduct(logistic(x)); }

Matrix softplus(const Matrix& x) { return x.array().max(0) + (-x.array().abs()).exp().log1p(); }

// Of each row.
Matrix softmax(Matrix x) {
  for (auto row : x.rowwise()) {
    row = (row.array() - row.maxCoeff()).exp();
    row /= row.sum();
  }
  return x;
}

Matrix layer_norm(Matrix x) {
  for (auto row : x.rowwise()) {
    row.array() -= row.mean();
    row /= std::sqrt(row.squaredNorm() / static_cast<float>(row.size()) + 1e-5F);
  }
  return x;
}

// Sums the rows at `rows` once for each row of `weights`. The sums go `stride` floats apart.
template <int Width>
void sum_rows(const MatrixView& weights, const float* rows, float* sums, Index stride) {
  using Row = Eigen::Matrix<float, 1, Width>;
  for (Index weighting = 0; weighting < weights.rows(); ++weighting) {
    Row sum = Row::Zero();
    for (Index row = 0; row < weights.cols(); ++row)
      sum += weights(weighting, row) * Row::Map(rows + row * Width);
    Row::Map(sums + weighting * stride) = sum;
  }
}

// [boxes, kBoxWidth]: each box's matches, summed with several learned weightings of the terms.
Matrix weigh_matches(const Layers& layers, const Input& input, const Matrix& term_meanings) {
  const Index term_count = std::ssize(input.terms);
  const Matrix terms = silu(
      layers.term_in(side_by_side({rows_of(input.terms), layers.term_meaning(term_meanings)})));
  Matrix weights = softplus(layers.term_weights(terms)).transpose();  // [kPools, terms]
  for (Index term = 0; term < term_count; ++term)
    weights.col(term) *= input.terms[term].importance + 0.1F;
  for (auto pool : weights.rowwise()) pool *= 2 / (pool.sum() + 0.1F);

  const Matrix shift = layers.term_shift(terms).rowwise() + layers.match_in.bias;
  const MatrixView matches = rows_of(input.matches);
  Matrix hidden = dot_rows(matches, layers.match_in.weight);  // [boxes * terms, kMatchWidth]
  Matrix pooled(input.boxes.size(), kPools * kPoolWidth);
  for (Index box = 0; box < pooled.rows(); ++box) {
    auto own = Matrix::Map(&hidden(box * term_count, 0), term_count, kMatchWidth);
    own = (own + shift).cwiseMax(0);
    sum_rows<kMatchWidth>(weights, own.data(), &pooled(box, 0), kPoolWidth);
    sum_rows<kWidthOf<MatchFeatures>>(weights, matches.row(box * term_count).data(),
                                      &pooled(box, kMatchWidth), kPoolWidth);
  }
  return layers.match_out(pooled);
}

// What kinds of thing each box mentions and the query asks for, and who speaks.
Matrix find_topics(const Layers& layers, const Input& input, const Matrix& term_meanings) {
  const MatrixView meanings = meanings_of(input);
  const Matrix of_words = layers.box_topics(meanings);
  Matrix of_boxes = pick_rows(of_words, input.first_words);
  for (Index box = 0; box < of_boxes.rows(); ++box) {
    const Index end =
        box + 1 < of_boxes.rows() ? input.box_starts[box + 1] : std::ssize(input.box_words);
    auto strongest = of_boxes.block<1, kTopics>(box, 0);
    for (Index place = input.box_starts[box]; place < end; ++place)
      strongest = strongest.cwiseMax(of_words.block<1, kTopics>(input.box_words[place], 0));
  }
  const Eigen::RowVectorXf asked = layers.query_topics(term_meanings).colwise().maxCoeff();
  const Matrix of_query = asked.replicate(of_boxes.rows(), 1);
  return side_by_side({of_boxes, of_query, Matrix(of_boxes.cwiseProduct(of_query)),
                       layers.first_word(pick_rows(meanings, input.first_words)),
                       layers.role_word(pick_rows(meanings, input.role_words))});
}

// The boxes that the first judgement put highest, and how every box relates to each of them.
struct Leaders {
  Leaders(const Input& input, const Matrix& first_logits) : boxes(input.boxes.size()) {
    std::iota(boxes.begin(), boxes.end(), 0);
    const Index count = std::min<Index>(kLeaders, first_logits.rows());
    std::ranges::partial_sort(boxes, boxes.begin() + count, std::greater(),
                              [&](Index box) { return first_logits(box, 0); });
    boxes.resize(count);
    logits = pick_rows(first_logits, boxes);
    const Matrix log_chances = -softplus(-logits) / 2;
    pairs = side_by_side({rows_of(input.describe_pairs(input, boxes)),
                          Matrix(log_chances.replicate(first_logits.rows(), 1))});
  }

  Index count() const { return std::ssize(boxes); }

  std::vector<std::int64_t> boxes;  // Best first.
  Matrix logits;                    // [leaders, 1]
  Matrix pairs;                     // [boxes * leaders, kPairWidth]
};

// For each box: its strongest link of each kind to a likely leader, and its own standing.
Matrix find_context(const Leaders& leaders, const Matrix& first_logits) {
  const Eigen::VectorXf chances = logistic(leaders.logits);
  Matrix links(first_logits.rows(), kPairWidth);
  for (Index box = 0; box < links.rows(); ++box) {
    const auto own = leaders.pairs.middleRows(box * leaders.count(), leaders.count());
    links.row(box) = (chances.asDiagonal() * own).colwise().maxCoeff();
  }
  const Matrix below_best = first_logits.array() - leaders.logits(0, 0);
  const Matrix shares = softmax(first_logits.transpose()).transpose();
  return 2 * side_by_side({links, Matrix(first_logits / 4), Matrix(below_best / 4), shares});
}

// Every box attends to the leaders alone, so the cost is linear in the boxes.
Matrix attend(const Layers::Attention& layer, const Matrix& boxes, const Leaders& leaders) {
  const Matrix queries = layer.query(boxes);
  const Matrix keys_and_values = layer.key_value(pick_rows(boxes, leaders.boxes));
  const Matrix biases = layer.pair_bias(leaders.pairs);  // [boxes * leaders, kHeads]
  Matrix gathered(boxes.rows(), kBoxWidth + kHeads * kPairWidth);
  for (Index head = 0; head < kHeads; ++head) {
    const Index column = head * kHeadWidth;
    const Matrix values = keys_and_values.middleCols(kBoxWidth + column, kHeadWidth);
    Matrix scores = dot_rows(Matrix(queries.middleCols(column, kHeadWidth)),
                             Matrix(keys_and_values.middleCols(column, kHeadWidth))) /
                    std::sqrt(float{kHeadWidth});
    Eigen::VectorXf::Map(scores.data(), scores.size()) += biases.col(head);
    const Matrix attention = softmax(std::move(scores));  // [boxes, leaders]
    for (Index box = 0; box < boxes.rows(); ++box) {
      const MatrixView own(&attention(box, 0), 1, leaders.count());
      sum_rows<kHeadWidth>(own, values.data(), &gathered(box, column), 0);
      sum_rows<kPairWidth>(own, &leaders.pairs(box * leaders.count(), 0),
                           &gathered(box, kBoxWidth + head * kPairWidth), 0);
    }
  }
  return layer.out(gathered);
}

}  // namespace

std::vector<float> Network::logits(const Input& input) const {
  const Matrix term_meanings = pick_rows(meanings_of(input), input.term_words);
  Matrix boxes = weigh_matches(layers_, input, term_meanings);
  boxes += layers_.box_in(
      side_by_side({rows_of(input.boxes), find_topics(layers_, input, term_meanings)}));
  boxes += layers_.box_hidden(silu(boxes));
  const Matrix first = layers_.first_logit(silu(boxes)).array() + kLogitOffset;

  const Leaders leaders(input, first);
  boxes += layers_.context_in(find_context(leaders, first));
  for (const Layers::Attention& layer : layers_.attention) {
    boxes += attend(layer, layer_norm(boxes), leaders);
    boxes += layer.contract(silu(layer.expand(layer_norm(boxes))));
  }
  const Matrix second = first + layers_.second_logit(boxes);
  return {second.data(), second.data() + second.size()};
}

}  // namespace ocrmem::compact
