// Lays the samples out by class, scores each gene by itself, and puts the signed genes in scanning order.
#include "margin/study.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>
#include <numeric>
#include <stdexcept>
#include <utility>

namespace fewgenes::margin {
namespace {

// Strength is judged on about this many duels, which between them hold every sample.
constexpr int kStrengthDuels = 384;

double per_range(const GeneSummary& gene) { return 1 / std::max(gene.high - gene.low, 1e-300); }

}  // namespace

// How a gene does by itself, with a positive weight and with a negative one.
struct Study::SingleGene {
  std::array<int, 2> wins{};
  std::array<double, 2> best_difference{};
};

Study::Study(const Matrix& matrix, std::span<const bool> is_positive, Options options, Team& team)
    : matrix_(&matrix), options_(std::move(options)) {
  const int positives = static_cast<int>(std::ranges::count(is_positive, true));
  const int negatives = static_cast<int>(is_positive.size()) - positives;
  if (std::ssize(is_positive) != matrix.samples() || positives == 0 || negatives == 0) {
    throw std::invalid_argument("a scan needs a label for each sample, and both classes");
  }
  const auto unknown = [&](int column) { return column < 0 || column >= matrix.genes(); };
  if (options_.max_size < std::max(required(), 1) || options_.max_size > kMaxSize ||
      std::ranges::any_of(options_.required, unknown) || std::ranges::any_of(options_.excluded, unknown)) {
    throw std::invalid_argument("the panel size or a chosen gene is out of range");
  }
  const int first_negative = round_up(positives, kClassPadding);
  classes_ = {.positives = positives,
              .negatives = negatives,
              .first_negative = first_negative,
              .stride = first_negative + round_up(negatives, kClassPadding),
              .positive_cost = options_.balanced ? negatives : 1,
              .negative_cost = options_.balanced ? positives : 1};
  const Cost one_class = std::min(positives * classes_.positive_cost, negatives * classes_.negative_cost);
  budget_ = std::min(options_.max_errors.value_or(one_class), one_class - 1);

  for (int sample = 0; sample < classes_.stride; ++sample) costs_.push_back(cost(sample));

  rows_.resize(classes_.stride);
  std::array<int, 2> next = {first_negative, 0};
  for (int row = 0; row < matrix.samples(); ++row) rows_[next[is_positive[row] ? 1 : 0]++] = row;

  place_genes();
  std::vector<SingleGene> singles(matrix.genes());
  matrix.for_each_gene(team, [&](int column) {
    if (places_[column] >= 0) {
      thread_local std::vector<float> scratch;
      singles[column] = lay_out(column, scratch);
    }
  });
  order_genes(singles);
  find_copies();
}

void Study::place_genes() {
  places_.assign(matrix_->genes(), 0);
  for (const int column : options_.excluded) places_[column] = -1;
  int n_placed = 0;
  for (int column = 0; column < matrix_->genes(); ++column) {
    const bool is_useful = places_[column] == 0 && matrix_->summary(column).low < matrix_->summary(column).high;
    places_[column] = is_useful || std::ranges::count(options_.required, column) != 0 ? n_placed++ : -1;
    if (places_[column] >= 0 && matrix_->is_sparse(column)) throw std::invalid_argument("a scanned gene must be dense");
  }
  scaled_ = Buffer<float>(static_cast<std::size_t>(n_placed) * classes_.stride);
}

StudyView Study::view() const {
  return {.classes = classes_,
          .genes = genes_.data(),
          .positions = positions(),
          .opposites = opposites_.data(),
          .rows = rows_.data()};
}

double Study::unit(int column) const {
  const double deviation = matrix_->summary(column).deviation;
  return options_.standardise && deviation > 0 ? deviation : 1;
}

double Study::touch(int column) const {
  const GeneSummary& gene = matrix_->summary(column);
  const double largest = std::max(gene.high, -gene.low);
  const double rounding = std::max(kTouch * (largest > 0 ? largest : 1), std::numeric_limits<double>::denorm_min());
  return rounding + (2 * std::min(options_.min_margin, 1e155) * unit(column));
}

Study::SingleGene Study::lay_out(int column, std::vector<float>& scratch) {
  const double* values = matrix_->values(column);
  const double centre = matrix_->summary(column).centre;
  const double shrink = per_range(matrix_->summary(column));
  float* scaled = &scaled_[static_cast<std::size_t>(places_[column]) * classes_.stride];
  const auto copy = [&](Range samples) {
    double low = values[rows_[samples.begin]];
    double high = low;
    for (int sample = samples.begin; sample < samples.end; ++sample) {
      const double value = values[rows_[sample]];
      low = std::min(low, value);
      high = std::max(high, value);
      scaled[sample] = static_cast<float>((value - centre) * shrink);
    }
    std::fill(scaled + samples.end, scaled + round_up(samples.end, kClassPadding), 0.0F);
    return std::pair(low, high);
  };
  const auto [positive_low, positive_high] = copy(positives());
  const auto [negative_low, negative_high] = copy(negatives());

  // Count the wins in a sample of the duels. Each round pairs every sample of the larger class with one of the smaller
  // class, which is repeated to the same length and shifted by one from round to round.
  const bool more_positives = classes_.positives >= classes_.negatives;
  const float* larger = more_positives ? scaled : scaled + classes_.first_negative;
  const float* smaller = more_positives ? scaled + classes_.first_negative : scaled;
  const auto [few, many] = std::minmax(classes_.positives, classes_.negatives);
  const int rounds = std::min(few, 1 + (kStrengthDuels / many));
  scratch.resize(many + rounds + few);
  for (int at = 0; at < many + rounds; at += few) std::copy_n(smaller, few, &scratch[at]);
  int above = 0;
  int below = 0;
  for (int round = 0; round < rounds; ++round) {
    for (int at = 0; at < many; ++at) {
      above += larger[at] > scratch[at + round] ? 1 : 0;
      below += larger[at] < scratch[at + round] ? 1 : 0;
    }
  }
  if (!more_positives) std::swap(above, below);
  return {.wins = {above, below}, .best_difference = {positive_high - negative_low, negative_high - positive_low}};
}

// Work units are ranges of this order, so stored checkpoints and shards depend on it.
void Study::order_genes(const std::vector<SingleGene>& singles) {
  std::vector<bool> is_free(singles.size(), true);
  for (const int column : options_.excluded) is_free[column] = false;
  for (const int column : options_.required) is_free[column] = false;

  // A signed gene that wins no duel adds nothing to any panel.
  std::vector<int> useful;
  int most_wins = 0;
  for (int column = 0; column < matrix_->genes(); ++column) {
    for (int down = 0; down < signs() && is_free[column]; ++down) {
      if (singles[column].best_difference[down] > (options_.minimal ? touch(column) * (1 - kSlack) : 0)) {
        useful.push_back((2 * column) + down);
        most_wins = std::max(most_wins, singles[column].wins[down]);
      }
    }
  }
  const auto rank = [&](int id) { return most_wins - singles[id / 2].wins[id % 2]; };
  std::vector<int> start(most_wins + 2);
  for (const int id : useful) ++start[rank(id) + 1];
  std::partial_sum(start.begin(), start.end(), start.begin());
  std::vector<int> sorted(useful.size());
  for (const int id : useful) sorted[start[rank(id)]++] = id;

  genes_.reserve(free().begin + sorted.size());
  best_differences_.reserve(genes_.capacity());
  for (const int column : options_.required) {
    for (int down = 0; down < signs(); ++down) add_gene(column, down != 0, singles[column]);
  }
  for (const int id : sorted) add_gene(id / 2, id % 2 != 0, singles[id / 2]);
}

void Study::find_copies() {
  opposites_.resize(genes_.size());
  originals_.resize(genes_.size());
  next_copy_.resize(genes_.size());
  first_positions_.assign(matrix_->genes(), -1);
  std::vector<int> latest_copy(matrix_->genes(), -1);
  for (int position = positions() - 1; position >= 0; --position) {
    const int column = genes_[position].column;
    const int other = std::exchange(first_positions_[column], position);
    opposites_[position] = other < 0 ? position : other;
    opposites_[opposites_[position]] = position;
    originals_[position] = matrix_->original(column);
    next_copy_[position] = std::exchange(latest_copy[originals_[position]], position);
  }
}

int Study::position_of(int column, bool down) const {
  const int first = first_positions_[column];
  if (first < 0 || (genes_[first].sign < 0) == down) return first;
  return opposites_[first] != first ? opposites_[first] : -1;
}

void Study::add_gene(int column, bool down, const SingleGene& single) {
  genes_.push_back(signed_gene(column, down));
  best_differences_.push_back(single.best_difference[down ? 1 : 0]);
}

SignedGene Study::signed_gene(int column, bool down) const {
  const GeneSummary& summary = matrix_->summary(column);
  return {.values = matrix_->values(column),
          .scaled = &scaled_[static_cast<std::size_t>(places_[column]) * classes_.stride],
          .touch = touch(column),
          .unit = unit(column),
          .per_range = per_range(summary),
          .sign = down ? -1.0F : 1.0F,
          .balance = static_cast<float>(1 / std::max(summary.deviation * per_range(summary), 1e-3)),
          .at_floor = static_cast<float>(summary.at_floor),
          .column = column};
}

}  // namespace fewgenes::margin
