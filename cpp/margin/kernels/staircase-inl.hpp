// Finds the cost of the cheapest staircase for an anchor and a vector of partners. enumerate/staircase_filter.hpp says
// why that bounds the cost of each pair.
//
// The thresholds divide a partner's ranks into bands. For each band, the search keeps the least cost of the steps so
// far, given that the staircase has not yet fallen below that band.
#pragma once

#include "margin/kernels/tiles-inl.hpp"

namespace fewgenes::margin::FEWGENES_TARGET {

template <int kBands>
class StaircaseSearch {
 public:
  explicit StaircaseSearch(const Staircase& staircase) : staircase_(staircase) {
    for (int at = 0; at < kThresholds; ++at) thresholds_[at] = threshold_between(kBands, at);
  }

  int keep_affordable(const Tiles& tiles, int* kept) const {
    int count = 0;
    for (int first = 0; first < tiles.count; first += kTiles * kVectorBytes) {
      // Left to itself, the compiler clears these with a string instruction that is slow to start.
      Costs bands[kTiles][kBands];
#pragma GCC unroll 32
      for (int at = 0; at < kTiles * kBands; ++at) bands[at / kBands][at % kBands] = {Shorts{}, Shorts{}};
      if constexpr (kBands <= kMostCoarseBands) {
        climb(tiles.codes + (static_cast<std::size_t>(first) * tiles.stride * kPairs), bands);
      } else {
        climb(tile_of(tiles, first), bands);
      }
      for (int tile = 0; tile < kTiles; ++tile)
        count += keep_lanes(tiles, first + (tile * kVectorBytes), bands[tile][0].is_at_most(staircase_.budget),
                            kept + count);
    }
    return count;
  }

 private:
  static constexpr int kThresholds = kBands - 1;
  static constexpr int kPairs = kThresholds / 2;
  static constexpr int kTiles = tiles_at_once(kBands);

  // A number for each gene of a tile: those in the even bytes, and those in the odd ones.
  struct Costs {
    Shorts even;
    Shorts odd;

    void add(Tally samples, Shorts each) {
      even += (__builtin_bit_cast(Shorts, samples) & 255) * each;
      odd += (__builtin_bit_cast(Shorts, samples) >> 8) * each;
    }
    void lower_to(const Costs& other) {
      even = lesser(even, other.even);
      odd = lesser(odd, other.odd);
    }
    [[nodiscard]] Bytes is_at_most(std::uint16_t budget) const {
      return __builtin_bit_cast(
          Bytes, (__builtin_bit_cast(Shorts, even <= budget) >> 8) | (__builtin_bit_cast(Shorts, odd <= budget) << 8));
    }
  };

  // Both call visit(tile, threshold, how many of the samples rank below it), from the highest threshold down.
  template <class Visit>
  [[gnu::always_inline]] void count_below(const unsigned char* codes, const int* samples, int count,
                                          Visit visit) const {
    constexpr int kCodes = kTiles * kPairs;
    constexpr int kCountable = 15;
    Tally below[kCodes][2] = {};
    const auto add_up = [&](int begin, int end) {
      Tally sums[kCodes] = {};
      for (int at = begin; at < end; ++at) {
        const unsigned char* const row = codes + (static_cast<std::ptrdiff_t>(samples[at]) * kCodes * kVectorBytes);
#pragma GCC unroll 8
        for (std::ptrdiff_t code = 0; code < kCodes; ++code) sums[code] += load<Tally>(row + (code * kVectorBytes));
      }
#pragma GCC unroll 8
      for (int code = 0; code < kCodes; ++code) {
        below[code][0] += sums[code] & 15;
        below[code][1] += sums[code] >> 4;
      }
    };
    add_up(0, lesser(count, kCountable));
    for (int begin = kCountable; begin < count; begin += kCountable) add_up(begin, lesser(count, begin + kCountable));
#pragma GCC unroll 16
    for (int at = (2 * kCodes) - 1; at >= 0; --at) visit(at / kThresholds, at % kThresholds, below[at / 2][at % 2]);
  }

  template <class Visit>
  [[gnu::always_inline]] void count_below(const signed char* tile, const int* samples, int count, Visit visit) const {
    constexpr int kAtOnce = 6;  // as many as the registers hold
    static_assert(kTiles == 1 && kThresholds % kAtOnce == 0);
#pragma GCC unroll 8
    for (int first = kThresholds - kAtOnce; first >= 0; first -= kAtOnce) {
      Tally below[kAtOnce] = {};
      for (int at = 0; at < count; ++at) {
        const auto ranks = load<Bytes>(tile + (static_cast<std::ptrdiff_t>(samples[at]) * kVectorBytes));
#pragma GCC unroll 8
        for (int next = 0; next < kAtOnce; ++next)
          below[next] -= __builtin_bit_cast(Tally, thresholds_[first + next] > ranks);
      }
#pragma GCC unroll 8
      for (int next = kAtOnce - 1; next >= 0; --next) visit(0, first + next, below[next]);
    }
  }

  template <class Byte>
  [[gnu::always_inline]] void climb(const Byte* tiles, Costs (*bands)[kBands]) const {
    const Shorts positive_cost = Shorts{} + staircase_.positive_cost;
    const Shorts negative_cost = Shorts{} + staircase_.negative_cost;
    const int* samples = staircase_.samples;
    for (int at = 0; at < staircase_.step_count; ++at) {
      const Step step = staircase_.steps[at];
      count_below(tiles, samples, step.positives,
                  [&](int tile, int threshold, Tally below) { bands[tile][threshold + 1].add(below, positive_cost); });
      samples += step.positives;
      count_below(tiles, samples, step.negatives, [&](int tile, int threshold, Tally below) {
        bands[tile][threshold].add(step.negatives - below, negative_cost);
        bands[tile][threshold].lower_to(bands[tile][threshold + 1]);
      });
      samples += step.negatives;
    }
  }

  Bytes thresholds_[kThresholds];
  Staircase staircase_;
};

inline int keep_affordable(const Staircase& staircase, const Tiles& tiles, int* kept) {
  switch (tiles.bands) {
    case 3:
      return StaircaseSearch<3>(staircase).keep_affordable(tiles, kept);
    case 5:
      return StaircaseSearch<5>(staircase).keep_affordable(tiles, kept);
    case 7:
      return StaircaseSearch<7>(staircase).keep_affordable(tiles, kept);
    case 9:
      return StaircaseSearch<9>(staircase).keep_affordable(tiles, kept);
    case 13:
      return StaircaseSearch<13>(staircase).keep_affordable(tiles, kept);
    default:
      return StaircaseSearch<31>(staircase).keep_affordable(tiles, kept);
  }
}

}  // namespace fewgenes::margin::FEWGENES_TARGET
