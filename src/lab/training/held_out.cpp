#include "lab/training/held_out.h"

#include <Eigen/Cholesky>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "recall/read/locate.h"

namespace ocrmem {
namespace {

using Eigen::Vector4d;

constexpr int kNewtonSteps = 30;
constexpr double kPull = 2;

std::vector<Vector4d> terms_of(const Judgement& judgement) {
  const float best = std::ranges::max(judgement.prior_scores);
  std::vector<Vector4d> rows;
  for (std::size_t i = 0; i < judgement.labels.size(); ++i) {
    const auto terms = prior_terms(judgement.probabilities[i], judgement.prior_scores[i], best);
    rows.emplace_back(terms[0], terms[1], terms[2], terms[3]);
  }
  return rows;
}

Vector4d vector_of(const PriorWeights& prior) {
  return {prior.bias, prior.locator, prior.relative, prior.absolute};
}

// `pull` is how strongly each weight is drawn to its default.
Vector4d regress(std::span<const Judgement> judgements, const Vector4d& pull) {
  const Vector4d start = vector_of({});
  Vector4d weights = start;
  for (int step = 0; step < kNewtonSteps; ++step) {
    Vector4d gradient = pull.cwiseProduct(weights - start);
    Eigen::Matrix4d curvature = pull.asDiagonal();
    for (const Judgement& judgement : judgements) {
      const double scale =
          1 / std::max(2.0F, std::reduce(judgement.labels.begin(), judgement.labels.end()));
      const std::vector<Vector4d> rows = terms_of(judgement);
      for (std::size_t i = 0; i < rows.size(); ++i) {
        const double p = 1 / (1 + std::exp(-weights.dot(rows[i])));

        gradient += scale * (p - judgement.labels[i]) * rows[i];
        curvature += scale * p * (1 - p) * (rows[i] * rows[i].transpose());
      }
    }
    const Vector4d move = curvature.llt().solve(gradient);
    weights -= move / std::max(1.0, move.norm());
  }
  return weights;
}

}  // namespace

PriorWeights fit_prior(std::span<const Judgement> judgements) {
  Vector4d pull = Vector4d::Constant(kPull);
  Vector4d weights = regress(judgements, pull);
  for (const int of_index : {3, 2, 3}) {
    if (weights[of_index] >= -1e-6) continue;
    pull[of_index] = 1e12;
    weights = regress(judgements, pull);
  }
  const Eigen::Vector4f fitted = weights.cast<float>();
  return {fitted[0], fitted[1], std::max(fitted[2], 0.0F), std::max(fitted[3], 0.0F)};
}

void join(const PriorWeights& prior, Judgement& judgement) {
  std::ranges::transform(
      terms_of(judgement), judgement.probabilities.begin(), [&](const Vector4d& row) {
        return static_cast<float>(1 / (1 + std::exp(-vector_of(prior).dot(row))));
      });
}

double mean_average_precision(std::span<const Judgement> judgements, std::size_t file,
                              const PriorWeights& prior) {
  double total = 0;
  int queries = 0;
  for (const Judgement& judgement : judgements) {
    if (judgement.file != file) continue;
    std::vector<std::pair<double, float>> ranked;
    for (const Vector4d& row : terms_of(judgement)) {
      ranked.emplace_back(-vector_of(prior).dot(row), judgement.labels[ranked.size()]);
    }
    std::ranges::sort(ranked);
    double found = 0;
    double precision = 0;
    for (std::size_t rank = 0; rank < ranked.size(); ++rank) {
      if (ranked[rank].second > 0) precision += ++found / static_cast<double>(rank + 1);
    }
    if (found == 0) continue;
    total += precision / found;
    ++queries;
  }
  return queries == 0 ? 0 : total / queries;
}

}  // namespace ocrmem
