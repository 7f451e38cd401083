// Searches the planes of one signed panel for the PanelSolver, by halving boxes (boxes-inl.hpp). It proves most panels
// too costly. For the others it finds the least cost, and then the samples that the planes of that cost miss.
//
// Where many samples lie on one plane, no box around it settles them. The search then says that it is stuck.
#pragma once

#include "margin/kernels/boxes-inl.hpp"

namespace fewgenes::margin::FEWGENES_TARGET {

template <int K>
class BoxSearch {
 public:
  BoxSearch(const Classes& classes, const PlaneSearch& request)
      : rows_(classes, kLanes, request.scores),
        request_(request),
        budget_(request.budget),
        outcome_{.cost = request.budget + 1, .is_stuck = false} {}

  BoxOutcome run() {
    for (int gene = 0; gene < K; ++gene) {
      rows_.set_terms(gene, request_.genes[gene]);
      if (request_.genes[gene].at_floor > 0) levels_per_measure_ = 6;
    }
    for_each_lead<K>(request_.genes, K, [&](const Box<K>& box) {
      box_ = box;
      if (budget_ >= 0) split(bound_anew(K), K + 1, levels_per_measure_);
    });
    return outcome_;
  }

 private:
  // Narrower boxes would gain little, because of rounding.
  static constexpr float kNarrowest = 1.0F / 8192;
  static constexpr int kMostBoxes = 4000 << (2 * K);

  struct Bound {
    int row;        // of the box's scores
    Cost costs[2];  // of the positive and the negative samples that are missed throughout it

    [[nodiscard]] Cost cost() const { return costs[0] + costs[1]; }
  };

  [[nodiscard]] Cost cost_of_side(int row, const Interval& intercept, int side) const {
    const float* const scores = rows_[row];
    const Floats limit = Floats{} - most_added(intercept, side);
    Ints missed{};
    for (std::ptrdiff_t at = rows_.begin(side); at < rows_.end(side); at += kLanes)
      missed -= load<Floats>(scores + at) <= limit;
    return rows_.cost(side) * sum_lanes(missed);
  }

  [[nodiscard]] Bound bound_anew(int row) const {
    rows_.set_scores(row, K, box_);
    return {.row = row, .costs = {cost_of_side(row, box_.axes[K], 0), cost_of_side(row, box_.axes[K], 1)}};
  }

  // Calls visit(side, the terms of each gene, their score at the box's middle, the lanes that hold a sample).
  template <class Visit>
  [[gnu::always_inline]] void for_each_vector(Visit visit) const {
    float middles[K + 1];
    for (int axis = 0; axis <= K; ++axis) middles[axis] = box_.axes[axis].middle();
    for (int side = 0; side < 2; ++side) {
      for (int at = rows_.begin(side); at < rows_.end(side); at += kLanes) {
        Floats terms[K];
        Floats score = Floats{} + (side == 0 ? middles[K] : -middles[K]);
        for (int gene = 0; gene < K; ++gene) {
          terms[gene] = load<Floats>(rows_[gene] + at);
          score += terms[gene] * middles[gene];
        }
        visit(side, terms, score, lane_numbers<Ints>() < rows_.count(side) - (at - rows_.begin(side)));
      }
    }
  }

  // Shares each unsettled sample out among the axes, by how much of its score's range each one makes. Returns their
  // number.
  float measure_doubts() {
    float radii[K + 1];
    for (int axis = 0; axis <= K; ++axis) {
      const Interval& interval = box_.axes[axis];
      radii[axis] = interval.is_endless() ? 1 + greater(interval.middle(), -interval.middle()) : interval.width() / 2;
    }
    Floats doubts[K + 1] = {};
    for_each_vector([&](int /*side*/, const Floats* terms, Floats score, Ints is_real) {
      Floats radius = Floats{} + radii[K];
      Floats parts[K];
      for (int gene = 0; gene < K; ++gene) radius += parts[gene] = greater(terms[gene], -terms[gene]) * radii[gene];
      const Floats share = (is_real & (greater(score, -score) < radius * 0.999F)) ? 1 / radius : Floats{};
      for (int gene = 0; gene < K; ++gene) doubts[gene] += share * parts[gene];
      doubts[K] += share * radii[K];
    });
    float unsettled = 0;
    for (int axis = 0; axis <= K; ++axis) unsettled += box_.axes[axis].doubt = sum_lanes(doubts[axis]);
    return unsettled;
  }

  // Rows from `spare` on are free. The doubts are estimates until `levels` more halvings have been made.
  void split(const Bound& bound, int spare, int levels) {
    if (++boxes_ % 4096 == 0) request_.stop_check->check();
    if (boxes_ > kMostBoxes) return give_up();
    if (bound.cost() >= least_visited_ && request_.sink->is_covered(missed_in(bound.row))) return;
    if (levels > 0) return halve(bound, spare, levels - 1);
    const Box<K> before = box_;
    if (measure_doubts() > 0) {
      halve(bound, spare, levels_per_measure_ - 1);
    } else {
      settle(bound);
    }
    box_ = before;
  }

  [[gnu::always_inline]] void halve(const Bound& bound, int spare, int levels) {
    const int axis = box_.most_doubtful();
    const Interval whole = box_.axes[axis];
    if (whole.is_narrow(kNarrowest) || spare + 2 > kScoreRows) return settle(bound);
    if (box_.is_at_apex()) return split_into_cones(spare);
    const Interval parts[2] = {box_.half(axis, false), box_.half(axis, true)};
    Bound bounds[2] = {bound, bound};
    if (axis == K) {
      // A higher intercept favours the positive samples, so each half changes the bound of one class only.
      for (int half = 0; half < 2; ++half) bounds[half].costs[half] = cost_of_side(bound.row, parts[half], half);
    } else if (box_.is_rare(axis)) {
      for (int half = 0; half < 2; ++half) {
        box_.axes[axis] = parts[half];
        bounds[half] = bound_anew(spare++);
      }
    } else {
      halve_weight(axis, spare, bounds);
      spare += 2;
    }
    const int first = bounds[1].cost() < bounds[0].cost() ? 1 : 0;
    for (const int half : {first, 1 - first}) {
      if (bounds[half].cost() > budget_) break;
      box_.axes[axis] = parts[half];
      split(bounds[half], spare, levels);
    }
    box_.axes[axis] = whole;
  }

  [[gnu::always_inline]] void halve_weight(int axis, int spare, Bound* bounds) const {
    Ints missed[4] = {};
#pragma GCC unroll 2
    for (int side = 0; side < 2; ++side) {
      const Floats limit = Floats{} - most_added(box_.axes[K], side);
      rows_.halve(side, bounds[0].row, spare, axis, box_.axes[axis].width() / 2, [&](Floats lower, Floats upper) {
        missed[side] -= lower <= limit;
        missed[2 + side] -= upper <= limit;
      });
    }
    const HalfWords counts = fold_lanes<4>(sum_of_each<4>(missed));
    for (int half = 0; half < 2; ++half)
      bounds[half] = {.row = spare + half,
                      .costs = {counts[2 * half] * rows_.cost(0), counts[(2 * half) + 1] * rows_.cost(1)}};
  }

  void split_into_cones(int spare) {
    const Box<K> whole = box_;
    for (int axis = 0; axis <= K && budget_ >= 0; ++axis) {
      if (!whole.has_far_face(axis)) continue;
      box_ = whole.far_face(axis);
      if (const Bound bound = bound_anew(spare); bound.cost() <= budget_) split(bound, spare + 1, 0);
    }
    box_ = whole;
  }

  // For a box that is within the budget, and that halving would settle no further.
  void settle(const Bound& bound) {
    if (request_.sink != nullptr) {
      if (budget_ - bound.cost() >= (kMaxBranching + 1) * lesser(rows_.cost(0), rows_.cost(1))) return give_up();
      least_visited_ = lesser(least_visited_, bound.cost());
      budget_ = request_.sink->visit(missed_in(bound.row));
    } else {
      if (cost_at_middle() - bound.cost() > kMaxBranching * greater(rows_.cost(0), rows_.cost(1))) return give_up();
      outcome_.cost = bound.cost();
      budget_ = bound.cost() - request_.least_gain;
    }
  }

  void give_up() {
    outcome_.is_stuck = true;
    budget_ = -1;
  }

  [[nodiscard]] Cost cost_at_middle() const {
    Ints missed[2] = {};
    for_each_vector(
        [&](int side, const Floats* /*terms*/, Floats score, Ints is_real) { missed[side] -= is_real & (score <= 0); });
    return (rows_.cost(0) * sum_lanes(missed[0])) + (rows_.cost(1) * sum_lanes(missed[1]));
  }

  [[nodiscard]] const Word* missed_in(int row) const {
    Word* const missed = request_.marks;
    __builtin_memset(missed, 0, vectors_in(rows_.first_sample(1) + rows_.count(1), kWordBits) * sizeof(Word));
    for (int side = 0; side < 2; ++side) {
      const Floats limit = Floats{} - most_added(box_.axes[K], side);
      for (int at = rows_.begin(side); at < rows_.end(side); at += kLanes) {
        const unsigned sample = rows_.first_sample(side) + at - rows_.begin(side);
        const Word lanes = negative_lanes(load<Floats>(rows_[row] + at) <= limit);
        missed[sample / kWordBits] |= lanes << (sample % kWordBits);
      }
    }
    return missed;
  }

  ScoreRows rows_;
  PlaneSearch request_;
  Box<K> box_{};
  int levels_per_measure_ = 24;  // floors make the estimates of doubt go wrong sooner
  Cost budget_;                  // for the planes that are still worth finding
  Cost least_visited_ = INT64_MAX;
  BoxOutcome outcome_;
  int boxes_ = 0;
};

inline BoxOutcome search_boxes(const Classes& classes, const PlaneSearch& request) {
  switch (request.size) {
    case 1:
      return BoxSearch<1>(classes, request).run();
    case 2:
      return BoxSearch<2>(classes, request).run();
    case 3:
      return BoxSearch<3>(classes, request).run();
    default:
      return BoxSearch<4>(classes, request).run();
  }
}

}  // namespace fewgenes::margin::FEWGENES_TARGET
