// Does the work of the box search (box_search-inl.hpp) for a panel on which that is stuck: it proves that the panel
// makes too many errors, or finds a cheap plane. It is slower, but copes with many samples that lie on one plane.
//
// As in cells.cpp, a cell is a cone of planes, and the samples missed at all its corners give a lower bound on its
// cost. Here cells are only ever halved, so a new corner's scores take one vector addition. The search may give up, and
// the panel then goes on to the exact search.
#pragma once

#include "margin/kernels/target-inl.hpp"

namespace fewgenes::margin::FEWGENES_TARGET {

template <int K>
class Bisection {
 public:
  Bisection(const StudyView& study, const PlaneSearch& request)
      : classes_(study.classes),
        rows_(study.rows),
        request_(request),
        budget_(request.budget),
        cheapest_(request.budget + 1),
        words_(vectors_in(classes_.stride, kWordBits)) {}

  Cost run() {
    Corners axes;
    for (int at = 0; at < K; ++at) {
      const SignedGene& gene = request_.genes[at];
      const auto clearance = static_cast<float>(lesser(gene.touch * gene.per_range / 2, 2.0)) * (1 - kRounding);
      axes.vertex[at] = at;
      fill(at, [&](int sample, float side) {
        const Floats value = load<Floats>(gene.scaled + sample) * (side * gene.sign);
        return (value + (greater(value, -value) * kRounding) - clearance) * gene.balance;
      });
    }
    fill(kRising, [](int, float side) { return Floats{} + (side + kRounding); });
    fill(kFalling, [](int, float side) { return Floats{} + (kRounding - side); });
    for (int first = 1; first < K; ++first) {
      for (int second = 0; second < first; ++second) {
        if (!fill_difference(request_.genes[first], request_.genes[second])) continue;
        search_both_intercepts(axes.with(first, kDifference));
        search_both_intercepts(axes.with(second, kDifference));
        return cheapest_;
      }
    }
    search_both_intercepts(axes);
    return cheapest_;
  }

 private:
  // Scores start as upper bounds, with room for the rounding of the values and of kMaxVertices halvings. The room is
  // relative, so a value at its gene's centre scores exactly zero.
  static constexpr float kRounding = 5e-6F;
  static constexpr int kMaxVertices = 64;
  static_assert(kMaxVertices <= kScoreRows);
  static constexpr int kMaxCells = 2000 << (2 * K);
  // The first K vertices are the genes' axes, through their centres.
  static constexpr int kRising = K;
  static constexpr int kFalling = K + 1;
  static constexpr int kDifference = K + 2;

  struct Corners {
    int vertex[K + 1];

    [[nodiscard]] Corners with(int corner, int replacement) const {
      Corners changed = *this;
      changed.vertex[corner] = replacement;
      return changed;
    }
  };

  [[nodiscard]] float* scores(int vertex) const {
    return request_.scores + (static_cast<std::size_t>(vertex) * classes_.stride);
  }
  [[nodiscard]] Word* missed(int vertex) const {
    return request_.marks + (static_cast<std::size_t>(2 * vertex) * words_);
  }
  // The samples that are clearly on the wrong side, unlike those that only lie on the plane.
  [[nodiscard]] Word* wrong(int vertex) const { return missed(vertex) + words_; }

  // If two genes of opposite signs agree in many samples, all those lie on the plane of their difference, and no cell
  // around that plane settles them. As a corner it does no harm, since they count as missed there. Returns whether
  // these genes are such near copies.
  bool fill_difference(const SignedGene& a, const SignedGene& b) {
    if (a.sign == b.sign) return false;
    const int samples = classes_.positives + classes_.negatives;
    const double near = 1e-3 / a.per_range;
    Doubles agreeing{};
    Doubles distances{};
    for (int row = 0; row + kVectorWords <= samples; row += kVectorWords) {
      const Doubles difference = load<Doubles>(a.values + row) - load<Doubles>(b.values + row);
      const Doubles distance = greater(difference, -difference);
      agreeing += distance <= near ? Doubles{} + 1 : Doubles{};
      distances += distance;
    }
    double agree = 0;
    double distance = 0;
    for (int lane = 0; lane < kVectorWords; ++lane) {
      agree += agreeing[lane];
      distance += distances[lane];
    }
    if (5 * agree < samples) return false;
    // Any scale is sound. This one gives the samples that differ about the size of the other corners' scores.
    const double clearance = (a.touch + b.touch) / 2 * (1 - kRounding);
    const double scale = 1 / greater(distance / (agree < samples - kVectorWords ? samples - agree : samples), 1e-300);
    float* const to = scores(kDifference);
    const auto score_class = [&](int first, int count, double side) {
      for (int sample = first; sample < first + count; ++sample) {
        const double score = ((a.values[rows_[sample]] - b.values[rows_[sample]]) * side) - clearance;
        to[sample] = static_cast<float>(score * scale);
      }
      for (int sample = first + count; sample % kClassPadding != 0; ++sample) to[sample] = 0;
    };
    // The scores must fit in single precision.
    const double largest = (1 / a.per_range) + (1 / b.per_range) + clearance;
    if (largest * scale > 1e30 || clearance * scale < 1e-30) return false;
    score_class(0, classes_.positives, a.sign);
    score_class(classes_.first_negative, classes_.negatives, b.sign);
    fill(kDifference, [&](int sample, float) {
      const auto value = load<Floats>(to + sample);
      return value + (greater(value, -value) * kRounding);
    });
    return true;
  }

  template <class Score>
  void fill(int vertex, Score score) {
    float* const to = scores(vertex);
    const int first_negative = classes_.first_negative;
    const Ints positives = Ints{} + classes_.positives;
    const Ints end = Ints{} + (first_negative + classes_.negatives);
    mark(vertex, [&](int sample) {
      const bool is_positive = sample < first_negative;
      const Ints is_real = lane_numbers<Ints>() + sample < (is_positive ? positives : end);
      const Floats value = is_real ? score(sample, is_positive ? 1.0F : -1.0F) : Floats{} + 1;
      store(to + sample, value);
      return value;
    });
  }

  template <class Score>
  void mark(int vertex, Score score) {
    const int stride = classes_.stride;
    for (int word = 0; word < words_; ++word) {
      Word missed_bits = 0;
      Word wrong_bits = 0;
#pragma GCC unroll 4
      for (int bit = 0; bit < kWordBits; bit += kClassPadding) {
        if ((word * kWordBits) + bit == stride) break;
        for (int lane = bit; lane < bit + kClassPadding; lane += kLanes) {
          const Floats value = score((word * kWordBits) + lane);
          missed_bits |= Word{negative_lanes(value <= 0)} << lane;
          wrong_bits |= Word{negative_lanes(value < -1e-7F)} << lane;
        }
      }
      missed(vertex)[word] = missed_bits;
      wrong(vertex)[word] = wrong_bits;
    }
  }

  template <class Samples>
  [[nodiscard]] Cost cost_of(Samples samples) const {
    const int shared_word = classes_.first_negative / kWordBits;
    int positives = 0;
    int all = 0;
    for (int word = 0; word < words_; ++word) {
      const Word bits = samples(word);
      if (word == shared_word)
        positives = all + count_bits(bits & ((Word{1} << (classes_.first_negative % kWordBits)) - 1));
      all += count_bits(bits);
    }
    return (positives * classes_.positive_cost) + ((all - positives) * classes_.negative_cost);
  }

  [[nodiscard]] Cost lower_bound(const Corners& cell) const {
    return cost_of([&](int word) {
      Word bits = ~Word{0};
      for (const int vertex : cell.vertex) bits &= missed(vertex)[word];
      return bits;
    });
  }

  void search_both_intercepts(const Corners& weights) {
    for (int intercept = kRising; intercept <= kFalling; ++intercept) {
      const Corners cell = weights.with(K, intercept);
      if (lower_bound(cell) <= budget_) split(cell, kDifference + 1);
    }
  }

  void split(const Corners& cell, int middle) {
    // The edge along which most samples change sides.
    int most = 0;
    for (int from = 1; from <= K; ++from) {
      for (int to = 0; to < from; ++to) {
        const int a = cell.vertex[from];
        const int b = cell.vertex[to];
        int changes = 0;
        for (int word = 0; word < words_; ++word) {
          changes += count_bits((wrong(a)[word] & ~missed(b)[word]) | (wrong(b)[word] & ~missed(a)[word]));
        }
        most = greater(most, (changes << 8) | (from << 4) | to);
      }
    }
    if (most >> 8 == 0 || middle == kMaxVertices || ++cells_ > kMaxCells) {
      cheapest_ = lesser(cheapest_, request_.budget);
      budget_ = -1;
      return;
    }
    const int from = (most >> 4) & 15;
    const int to = most & 15;
    const float* a = scores(cell.vertex[from]);
    const float* b = scores(cell.vertex[to]);
    float* between = scores(middle);
    mark(middle, [&](int sample) {
      const Floats value = (load<Floats>(a + sample) + load<Floats>(b + sample)) * 0.5F;
      store(between + sample, value);
      return value;
    });
    if (const Cost cost = cost_of([&](int word) { return missed(middle)[word]; }); cost < cheapest_) {
      cheapest_ = cost;
      budget_ = lesser(budget_, cost - request_.least_gain);
    }
    const Corners halves[2] = {cell.with(from, middle), cell.with(to, middle)};
    const Cost bounds[2] = {lower_bound(halves[0]), lower_bound(halves[1])};
    const int first = bounds[1] < bounds[0] ? 1 : 0;
    if (bounds[first] <= budget_) split(halves[first], middle + 1);
    if (bounds[1 - first] <= budget_) split(halves[1 - first], middle + 1);
  }

  Classes classes_;
  const int* rows_;
  PlaneSearch request_;
  Cost budget_;  // for the planes that are still worth finding
  Cost cheapest_;
  int words_;
  int cells_ = 0;
};

inline Cost bisect(const StudyView& study, const PlaneSearch& request) {
  switch (request.size) {
    case 2:
      return Bisection<2>(study, request).run();
    case 3:
      return Bisection<3>(study, request).run();
    default:
      return Bisection<4>(study, request).run();
  }
}

}  // namespace fewgenes::margin::FEWGENES_TARGET
