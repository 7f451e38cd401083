// Thins out the last genes that may follow a prefix, where many errors are allowed. All of them are tried on one set of
// boxes (boxes-inl.hpp), and a box is halved for as long as some gene is within the budget there.
//
// In a box, a sample is missed if the last gene's level is at most some limit, which the other genes and the intercept
// determine. So the limits of a box are worked out once, and each gene that is still in question there costs only a
// comparison of bytes for each vector of samples.
#pragma once

#include "margin/kernels/boxes-inl.hpp"

namespace fewgenes::margin::FEWGENES_TARGET {

// The lanes of four vectors in turn. Each must fit in a byte.
inline Tally narrow(Ints a, Ints b, Ints c, Ints d) {
  static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__);
  constexpr auto kEven = [](int item) { return 2 * item; };
  const auto low_halves = [&](Ints first, Ints second) {
    return __builtin_bit_cast(Tally,
                              shuffle(__builtin_bit_cast(Shorts, first), __builtin_bit_cast(Shorts, second), kEven));
  };
  return shuffle(low_halves(a, b), low_halves(c, d), kEven);
}

template <int K>
class Grid {
 public:
  Grid(const Classes& classes, const Thinning& request)
      : rows_(classes, kVectorBytes, request.scores),
        request_(request),
        stride_(classes.stride),
        budget_(static_cast<float>(request.budget) * 1.0001F) {
    for (int gene = 0; gene < kLast; ++gene) rows_.set_terms(gene, request.prefix[gene]);
  }

  int thin(int* positions, int count) {
    int kept = 0;
    // Batches of equal size, since a small last one would pay for as many boxes as the others.
    const int batch = vectors_in(count, vectors_in(count, kGridGenes));
    for (int first = 0; first < count; first += batch) {
      const int genes = lesser(batch, count - first);
      Genes all;
      take(positions + first, genes, all);
      for_each_lead<K>(request_.prefix, kLast, [&](const Box<K>& box) {
        if (all.count == 0) return;
        box_ = box;
        rows_.set_scores(kLast, kLast, box);
        split(kLast, K, all);
      });
      for (int at = 0; at < genes; ++at) {
        positions[kept] = positions[first + at];
        kept += passed_[at] ? 1 : 0;
      }
    }
    return kept;
  }

 private:
  static constexpr int kLast = K - 1;
  // The levels are too coarse for narrower boxes to gain much.
  static constexpr float kNarrowest = 1.0F / 32;

  // Those still in question in a box. They are followed by a vector's worth of others that are safe to read.
  struct Genes {
    std::uint32_t offsets[kGridGenes + kLanes];  // of their levels
    float costs[2][kGridGenes + kLanes];         // of the positive and the negative samples that are missed throughout
    int count;
  };

  [[nodiscard]] signed char* limits() const { return request_.bytes; }
  [[nodiscard]] signed char* levels() const { return request_.bytes + rows_.end(1); }
  [[nodiscard]] bool& has_passed(std::uint32_t offset) { return passed_[offset / rows_.end(1)]; }

  // Copies the genes' levels, so that each class starts on a whole vector.
  void take(const int* positions, int count, Genes& genes) {
    for (int at = 0; at < count; ++at) {
      const signed char* const from = request_.levels + (static_cast<std::size_t>(positions[at]) * stride_);
      const std::uint32_t offset = genes.offsets[at] = at * rows_.end(1);
      for (int side = 0; side < 2; ++side) {
        for (int sample = 0; sample < rows_.count(side); sample += kVectorBytes)
          store(levels() + offset + rows_.begin(side) + sample, load<Bytes>(from + rows_.first_sample(side) + sample));
      }
      passed_[at] = false;
    }
    store(genes.offsets + count, Ints{});
    for (float* costs : genes.costs) __builtin_memset(costs, 0, (count + kLanes) * sizeof(float));
    genes.count = count;
  }

  // The box's scores are in `row`, and rows from `spare` on are free.
  void split(int row, int spare, Genes& genes) {
    const int weight = box_.most_doubtful(K);
    const bool is_wide = box_.axes[weight].doubt > kWide && !box_.is_rare(weight);
    const int axis = is_wide ? weight : box_.most_doubtful();
    const Interval whole = box_.axes[axis];
    if (whole.doubt <= kNarrowest || whole.is_narrow(kNarrowest / 4) || spare + 2 > kScoreRows) return pass(genes);
    if (box_.is_at_apex()) return split_into_cones(spare, genes);
    if (axis < kLast && !box_.is_rare(axis)) {
      for (int side = 0; side < 2; ++side)
        rows_.halve(side, row, spare, axis, whole.width() / 2, [](Floats, Floats) {});
    }
    for (int half = 0; half < 2 && genes.count > 0; ++half) {
      box_.axes[axis] = box_.half(axis, half == 1);
      const int part_row = axis < kLast ? spare + half : row;
      const int part_spare = axis < kLast ? spare + 2 : spare;
      if (box_.is_rare(axis)) rows_.set_scores(part_row, kLast, box_);
      if (is_wide) {
        split(part_row, part_spare, genes);
      } else {
        // A higher intercept favours the positive samples, so each half changes the bound of one class only.
        enter(part_row, part_spare, axis == K ? Range{half, half + 1} : Range{0, 2}, genes);
      }
      box_.axes[axis] = whole;
    }
  }

  void split_into_cones(int spare, Genes& genes) {
    const Box<K> whole = box_;
    for (int axis = 0; axis <= K && genes.count > 0; ++axis) {
      if (!whole.has_far_face(axis)) continue;
      box_ = whole.far_face(axis);
      rows_.set_scores(spare, kLast, box_);
      enter(spare, spare + 1, {0, 2}, genes);
    }
    box_ = whole;
  }

  // Counts the missed samples of these sides anew, and goes on into the box with the genes that stay within the budget.
  void enter(int row, int spare, Range sides, Genes& before) {
    if (++boxes_ % 64 == 0) request_.stop_check->check();
    for (int side = sides.begin; side < sides.end; ++side) find_limits(row, side);
    Genes after;
    keep_within_budget(sides, before, after);
    if (after.count == 0) return;
    const int passes = passes_;
    split(row, spare, after);
    if (passes != passes_) drop_passed(before);
  }

  void pass(Genes& genes) {
    for (int at = 0; at < genes.count; ++at) has_passed(genes.offsets[at]) = true;
    passes_ += genes.count;
  }

  void drop_passed(Genes& genes) {
    int kept = 0;
    for (int at = 0; at < genes.count; ++at) {
      const std::uint32_t offset = genes.offsets[kept] = genes.offsets[at];
      for (float* costs : genes.costs) costs[kept] = costs[at];
      kept += has_passed(offset) ? 0 : 1;
    }
    genes.count = kept;
  }

  void find_limits(int row, int side) const {
    // A weight this small cannot lift a score above the clearance, so it can stand in for zero.
    constexpr float kLeastWeight = 1e-20F;
    const float per_score[2] = {-kLevelsPerDeviation / greater(box_.axes[kLast].low, kLeastWeight),
                                -kLevelsPerDeviation / box_.axes[kLast].high};
    // The top level also stands for all higher values, so it is never missed. At the apex of a cone that the last gene
    // leads, no level above zero is.
    const Floats highest = Floats{} + (box_.is_cone && box_.lead == kLast ? 128.0F : 254.0F);
    const float* const scores = rows_[row];
    const float intercept = most_added(box_.axes[K], side);
    // Adding just under 128 makes the conversion round down, with room to spare.
    const auto limits_from = [&](std::ptrdiff_t at) {
      const Floats score = load<Floats>(scores + at) + intercept;
      const Floats limit = lesser((score * per_score[0]) + 127.999F, (score * per_score[1]) + 127.999F);
      return __builtin_convertvector(lesser(greater(limit, Floats{}), highest), Ints);
    };
    signed char* const to = limits();
    for (std::ptrdiff_t at = rows_.begin(side), end = rows_.end(side); at < end; at += kVectorBytes) {
      constexpr std::ptrdiff_t kStep = kLanes;
      store(to + at, 128 ^ narrow(limits_from(at), limits_from(at + kStep), limits_from(at + (2 * kStep)),
                                  limits_from(at + (3 * kStep))));
    }
  }

  void keep_within_budget(Range sides, const Genes& before, Genes& after) const {
    int kept = 0;
    for (int at = 0; at < before.count; at += kLanes) {
      Floats costs[2];
      for (int side = 0; side < 2; ++side) {
        costs[side] = side >= sides.begin && side < sides.end
                          ? count_missed(before.offsets + at, side) * static_cast<float>(rows_.cost(side))
                          : load<Floats>(before.costs[side] + at);
      }
      const unsigned within =
          negative_lanes((costs[0] + costs[1] <= budget_) & (lane_numbers<Ints>() < before.count - at));
      store(after.offsets + kept, compress(load<Ints>(before.offsets + at), within));
      for (int side = 0; side < 2; ++side)
        store(after.costs[side] + kept, compress(__builtin_bit_cast(Ints, costs[side]), within));
      kept += count_bits(within);
    }
    store(after.offsets + kept, Ints{});
    for (float* costs : after.costs) store(costs + kept, Floats{});
    after.count = kept;
  }

  // For a gene in each lane, how many samples of one class are missed.
  [[gnu::always_inline]] Floats count_missed(const std::uint32_t* offsets, int side) const {
    // A byte of the sum counts a quarter of the samples.
    constexpr int kCountable = 960;
    const int end = rows_.end(side);
    Ints missed = Ints{} + (end - rows_.begin(side));
    for (std::ptrdiff_t at = rows_.begin(side); at < end;) {
      Tally right[kLanes] = {};
      for (const auto stop = lesser<std::ptrdiff_t>(at + kCountable, end); at < stop; at += kVectorBytes) {
        const auto limit = load<Bytes>(limits() + at);
        const signed char* const from = levels() + at;
#pragma GCC unroll 16
        for (int lane = 0; lane < kLanes; ++lane)
          right[lane] -= __builtin_bit_cast(Tally, load<Bytes>(from + offsets[lane]) > limit);
      }
      HalfWords sums = sum_of_each(right);
      sums = (sums & 0x00FF00FF) + ((sums >> 8) & 0x00FF00FF);
      missed -= __builtin_bit_cast(Ints, (sums & 0xFFFF) + (sums >> 16));
    }
    return __builtin_convertvector(missed, Floats);
  }

  ScoreRows rows_;
  Box<K> box_{};
  Thinning request_;
  int stride_;
  float budget_;
  bool passed_[kGridGenes];
  int passes_ = 0;
  unsigned boxes_ = 0;
};

inline int thin(const Classes& classes, const Thinning& request, int* positions, int count) {
  switch (request.size) {
    case 2:
      return Grid<2>(classes, request).thin(positions, count);
    case 3:
      return Grid<3>(classes, request).thin(positions, count);
    default:
      return Grid<4>(classes, request).thin(positions, count);
  }
}

}  // namespace fewgenes::margin::FEWGENES_TARGET
