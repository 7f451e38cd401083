// The matrix as the margin scan sees it, once the labels and options are known. Samples are renumbered by class, and
// each gene appears once for each sign that its weight may have, strongest first. It is built once for a scan, and
// every later step reads it.
#pragma once

#include <span>
#include <vector>

#include "common/buffer.hpp"
#include "common/matrix.hpp"
#include "common/options.hpp"
#include "margin/kernels/kernel.hpp"
#include "margin/levels.hpp"

namespace fewgenes::margin {

// Classes touch when the gap is at most this share of each gene's largest absolute value.
constexpr double kTouch = 1e-12;

// Pruning gives way by this share, so that rounding never decides what is listed.
constexpr double kSlack = 1e-8;

class Study {
 public:
  Study(const Matrix& matrix, std::span<const bool> is_positive, Options options, Team& team);

  [[nodiscard]] const Matrix& matrix() const { return *matrix_; }
  [[nodiscard]] const Options& options() const { return options_; }
  [[nodiscard]] const Classes& classes() const { return classes_; }
  [[nodiscard]] StudyView view() const;

  [[nodiscard]] Range positives() const { return {0, classes_.positives}; }
  [[nodiscard]] Range negatives() const {
    return {classes_.first_negative, classes_.first_negative + classes_.negatives};
  }
  [[nodiscard]] bool is_positive(int sample) const { return sample < classes_.first_negative; }
  [[nodiscard]] int row(int sample) const { return rows_[sample]; }
  [[nodiscard]] Cost cost(int sample) const {
    return is_positive(sample) ? classes_.positive_cost : classes_.negative_cost;
  }
  [[nodiscard]] const Cost* costs() const { return costs_.data(); }

  // The length of a row of scores in the kernels' scratch space.
  [[nodiscard]] std::size_t score_row() const { return classes_.stride + (2 * kWidestTile); }

  // The most that a listed panel may cost.
  [[nodiscard]] Cost budget() const { return budget_; }
  [[nodiscard]] Cost cheapest_error() const { return std::min(classes_.positive_cost, classes_.negative_cost); }
  // The most errors that fit in a budget, which is when all are in the cheaper class.
  [[nodiscard]] Cost most_errors(Cost budget) const {
    return cheapest_error() == 1 ? budget : budget / cheapest_error();
  }
  // Whether a budget allows more errors than can be found by branching on samples.
  [[nodiscard]] bool allows_many_errors(Cost budget) const { return budget >= (kMaxBranching + 1) * cheapest_error(); }

  [[nodiscard]] double unit(int column) const;
  // The gap that a gene must clear by itself, to allow for rounding and `min_margin`. A panel separates if some weights
  // w give a gap above the sum of |w| * touch over its genes.
  [[nodiscard]] double touch(int column) const;

  [[nodiscard]] SignedGene signed_gene(int column, bool down) const;

  // The required genes come first, once for each sign. The rest are free.
  [[nodiscard]] const SignedGene& gene(int position) const { return genes_[position]; }
  [[nodiscard]] int positions() const { return static_cast<int>(genes_.size()); }
  [[nodiscard]] int required() const { return static_cast<int>(options_.required.size()); }
  [[nodiscard]] int signs() const { return options_.up_only ? 1 : 2; }
  [[nodiscard]] Range free() const { return {required() * signs(), positions()}; }

  // A pattern is one choice of signs for the required genes. These give the number of patterns, and the position of a
  // required gene under one of them.
  [[nodiscard]] int patterns() const { return options_.up_only ? 1 : 1 << required(); }
  [[nodiscard]] int required_position(int index, int pattern) const {
    return (index * signs()) + ((pattern >> index) & 1);
  }

  // For each position, the first column of the matrix with the same values. Two free genes with the same original are
  // never in one panel, since either alone does as well.
  [[nodiscard]] const int* originals() const { return originals_.data(); }
  // The next position with the same original, or -1.
  [[nodiscard]] int next_copy(int position) const { return next_copy_[position]; }

  // The position of the same gene with its other sign, or this one if there is none.
  [[nodiscard]] int opposite(int position) const { return opposites_[position]; }
  // -1 if the gene is of no use with that sign.
  [[nodiscard]] int position_of(int column, bool down) const;

  // They must be filled before any panel of two or more genes is scanned with a budget that allows many errors.
  [[nodiscard]] const Levels& levels() const { return levels_; }
  void fill_levels(int end, Team& team) { levels_.fill_to(*this, end, team); }

  // The signed gene's largest difference in any duel.
  [[nodiscard]] double best_difference(int position) const { return best_differences_[position]; }

 private:
  struct SingleGene;
  void place_genes();
  SingleGene lay_out(int column, std::vector<float>& scratch);
  void order_genes(const std::vector<SingleGene>& singles);
  void find_copies();
  void add_gene(int column, bool down, const SingleGene& single);

  const Matrix* matrix_;
  Options options_;
  Classes classes_{};
  Cost budget_ = 0;
  std::vector<Cost> costs_;
  std::vector<int> rows_;
  std::vector<int> places_;  // of each column in `scaled_`; -1 for a gene that can be in no panel
  Buffer<float> scaled_;
  Levels levels_;
  std::vector<SignedGene> genes_;
  std::vector<double> best_differences_;
  std::vector<int> first_positions_;  // of each column
  std::vector<int> opposites_;
  std::vector<int> originals_;
  std::vector<int> next_copy_;
};

}  // namespace fewgenes::margin
