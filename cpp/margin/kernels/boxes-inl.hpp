// Boxes of planes, which the grid and the box search both use to bound a signed panel's errors.
//
// A plane can be scaled so that its largest weight is 1, and the gene with that weight is called the lead. A box holds
// the planes of one lead whose other weights and intercept each lie in an interval. A sample's score is a sum of one
// term for each interval, so its highest score in the box is easy to find. If that is not above zero, every plane of
// the box misses the sample, and the cost of such samples is a lower bound for the box.
//
// A gene that lies at its floor in most samples is called rare. With it as the lead, the other genes would have to be
// searched again at every scale of their weights. So it does not lead, and its weight may be of any size.
#pragma once

#include "margin/kernels/target-inl.hpp"

namespace fewgenes::margin::FEWGENES_TARGET {

constexpr float kEndless = 1e10F;

// The cut next to zero on the intercept's axis, and the width above which a weight's interval refutes too little to be
// worth a look.
constexpr float kWide = 0.5F;

// The weights are those of genes scaled to a standard deviation of 1.
struct Interval {
  [[nodiscard]] float width() const { return high - low; }
  [[nodiscard]] bool is_endless() const { return width() > kEndless / 2; }

  // An endless interval is cut at a multiple of its other end, so it takes few cuts to pass every sample.
  [[nodiscard]] float middle() const {
    if (!is_endless() || low == -high) return (low + high) / 2;
    return high == kEndless ? greater(2 * low, kWide) : lesser(2 * high, -kWide);
  }

  [[nodiscard]] Interval half(bool is_upper) const {
    const float cut = middle();
    return {.low = is_upper ? cut : low, .high = is_upper ? high : cut, .doubt = doubt / 2};
  }

  // Whether it is narrower than this share of 1 or, far from zero where samples are few, of its distance from there.
  [[nodiscard]] bool is_narrow(float share) const {
    const float distance = greater(low, -high);
    return width() <= share * greater(distance, 1.0F) || distance * share > 64;
  }

  float low;
  float high;
  float doubt;  // about how much of the samples' unsettled cost is due to this axis
};

// What an intercept adds, at most, to the score of a positive sample (side 0) or of a negative one.
inline float most_added(const Interval& intercept, int side) { return side == 0 ? intercept.high : -intercept.low; }

// A search changes one box in place, and puts each interval back when it is done with the halves.
template <int K>
struct Box {
  [[nodiscard]] bool is_rare(int axis) const { return ((rare >> axis) & 1) != 0; }

  [[nodiscard]] int most_doubtful(int count = K + 1) const {
    int most = 0;
    float doubt = axes[0].doubt;
    for (int axis = 1; axis < count; ++axis) {
      most = axes[axis].doubt > doubt ? axis : most;
      doubt = greater(axes[axis].doubt, doubt);
    }
    return most;
  }

  [[nodiscard]] Interval half(int axis, bool is_upper) const {
    Interval part = axes[axis].half(is_upper);
    // An endless intercept is cut before anything else. A finite one counts for more than a weight's interval of the
    // same width, since halving it takes half the work.
    if (axis == K && axes[K].is_endless())
      part.doubt = axes[K].doubt * (part.is_endless() ? 1 : lesser(part.width(), 1.0F) * 1.5F / kEndlessDoubt);
    return part;
  }

  // The samples at the lead's floor all lie on one plane, that of the lead alone with no intercept. No box with that
  // plane as a corner, its apex, settles them, however small it is. But the box is made of cones from the apex to its
  // far faces, and such a sample is missed inside a cone if it is missed on the face.
  [[nodiscard]] bool is_at_apex() const {
    constexpr float kNear = 1.0F / 16;
    if (!has_apex || is_cone || axes[K].width() > kNear || (axes[K].low != 0 && axes[K].high != 0)) return false;
    for (int axis = 0; axis < K; ++axis) {
      if (has_far_face(axis) && (axes[axis].low > 0 || axes[axis].high > kNear)) return false;
    }
    return true;
  }

  [[nodiscard]] bool has_far_face(int axis) const { return axis != lead && !is_rare(axis); }

  [[nodiscard]] Box far_face(int axis) const {
    Box face = *this;
    const float far = axes[axis].high > 0 ? axes[axis].high : axes[axis].low;
    face.axes[axis] = {.low = far, .high = far, .doubt = 0};
    face.is_cone = true;
    return face;
  }

  static constexpr float kEndlessDoubt = 4;

  Interval axes[K + 1];  // the weights, then the intercept
  int lead;
  unsigned rare;  // a bit for each axis
  bool has_apex;
  bool is_cone;  // it also stands for the planes between it and the apex
};

// Calls visit(box) for boxes that between them hold every plane. Only the first `known` genes are given, and any other
// may have a floor.
template <int K, class Visit>
void for_each_lead(const SignedGene* genes, int known, Visit visit) {
  constexpr float kRare = 0.7F;
  const auto at_floor = [&](int gene) { return gene < known ? genes[gene].at_floor : 0; };
  int densest = 0;
  for (int gene = 1; gene < K; ++gene) densest = at_floor(gene) < at_floor(densest) ? gene : densest;
  Box<K> all{};
  for (int axis = 0; axis < K; ++axis) {
    const bool is_rare = axis != densest && at_floor(axis) > kRare;
    all.rare |= (is_rare ? 1U : 0U) << axis;
    all.axes[axis] = {.low = 0, .high = is_rare ? kEndless : 1, .doubt = is_rare ? 2 * (1 - at_floor(axis)) : 1};
  }
  all.axes[K] = {.low = -kEndless, .high = kEndless, .doubt = Box<K>::kEndlessDoubt};
  const bool has_rival_leads = K - count_bits(all.rare) > 1;
  for (int lead = 0; lead < K; ++lead) {
    if (all.is_rare(lead)) continue;
    Box<K> box = all;
    box.lead = lead;
    box.axes[lead] = {.low = 1, .high = 1, .doubt = 0};
    box.has_apex = has_rival_leads && (lead >= known || at_floor(lead) > 0);
    visit(box);
  }
}

// Rows of numbers, one for each sample, in scratch space. The first rows hold the genes' terms: a term is the gene's
// signed value in a positive sample, and minus that in a negative one. Later rows hold the highest scores in a box,
// without the intercept. Each class is padded with samples that are never missed.
class ScoreRows {
 public:
  ScoreRows(const Classes& classes, int padding, float* rows)
      : classes_(classes),
        middle_(vectors_in(classes.positives, padding) * padding),
        length_(middle_ + (vectors_in(classes.negatives, padding) * padding)),
        rows_(rows) {}

  [[nodiscard]] int begin(int side) const { return side == 0 ? 0 : middle_; }
  [[nodiscard]] int end(int side) const { return side == 0 ? middle_ : length_; }
  [[nodiscard]] int count(int side) const { return side == 0 ? classes_.positives : classes_.negatives; }
  [[nodiscard]] Cost cost(int side) const { return side == 0 ? classes_.positive_cost : classes_.negative_cost; }
  // The study's number for the first sample of a class.
  [[nodiscard]] int first_sample(int side) const { return side == 0 ? 0 : classes_.first_negative; }
  [[nodiscard]] float* operator[](int row) const { return rows_ + (static_cast<std::ptrdiff_t>(row) * length_); }

  void set_terms(int row, const SignedGene& gene) const {
    const auto clearance = static_cast<float>(lesser(gene.touch * gene.per_range / 2, 2.0)) * (1 - kRounding);
    for (int side = 0; side < 2; ++side) {
      const float sign = side == 0 ? gene.sign : -gene.sign;
      for (int at = 0; at < end(side) - begin(side); at += kLanes) {
        const Floats value = at < count(side) ? load<Floats>(gene.scaled + first_sample(side) + at) : Floats{};
        store((*this)[row] + begin(side) + at, ((value * sign) - clearance) * gene.balance);
      }
    }
  }

  // The scores in a box, from the terms in the first `genes` rows.
  template <int K>
  void set_scores(int row, int genes, const Box<K>& box) const {
    const Floats never = Floats{} + (4 * kEndless);
    for (int side = 0; side < 2; ++side) {
      for (int at = begin(side); at < end(side); at += kLanes) {
        Floats score{};
        Floats at_apex{};
        for (int gene = 0; gene < genes; ++gene) {
          const auto term = load<Floats>((*this)[gene] + at);
          const Interval& weight = box.axes[gene];
          const float high = weight.is_endless() ? weight.low : weight.high;
          Floats part = greater(term * weight.low, term * high) + (greater(term, -term) * (kRounding * high));
          if (weight.is_endless()) part = term > 0 ? never : part;
          score += part;
          if (box.is_cone && !box.has_far_face(gene)) at_apex += part;
        }
        const Ints is_real = lane_numbers<Ints>() < count(side) - (at - begin(side));
        store((*this)[row] + at, (is_real & (at_apex <= 0)) ? score : never);
      }
    }
  }

  // Writes the scores for the lower and the upper half of a gene's interval to rows `to` and `to` + 1, and shows each
  // vector of them to see(lower, upper).
  template <class See>
  [[gnu::always_inline]] void halve(int side, int from, int to, int gene, float half_width, See see) const {
    const float* const scores = (*this)[from];
    const float* const terms = (*this)[gene];
    float* const lowers = (*this)[to];
    float* const uppers = (*this)[to + 1];
    for (std::ptrdiff_t at = begin(side), stop = end(side); at < stop; at += kLanes) {
      const Floats step = load<Floats>(terms + at) * half_width;
      const Floats lower = load<Floats>(scores + at) - greater(step, Floats{});
      const Floats upper = lower + step;
      store(lowers + at, lower);
      store(uppers + at, upper);
      see(lower, upper);
    }
  }

 private:
  // Room for the rounding of the values and of each halving, as a share of the terms.
  static constexpr float kRounding = 1e-5F;

  Classes classes_;
  int middle_;  // where the negative samples begin
  int length_;
  float* rows_;
};

}  // namespace fewgenes::margin::FEWGENES_TARGET
