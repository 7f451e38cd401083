// Brings the vector types of the instruction set being compiled into the namespace of the margin scan's kernels.
// Every other *-inl.hpp file in this folder starts from here.
#pragma once

#include "common/vectors-inl.hpp"
#include "margin/kernels/kernel.hpp"

namespace fewgenes::margin::FEWGENES_TARGET {

using namespace fewgenes::FEWGENES_TARGET;

using Shorts = std::uint16_t __attribute__((vector_size(kVectorBytes)));

// Lane i of the result is the sum of the lanes of vectors[i]. The first two steps keep within each 16 bytes, which is
// quickest, and the later ones move those pieces whole. With only four vectors, each piece holds part of each sum.
template <int kCount = kLanes, class Vector>
[[gnu::always_inline]] inline HalfWords sum_of_each(const Vector* vectors) {
  if constexpr (kCount == 1) {
    return __builtin_bit_cast(HalfWords, vectors[0]);
  } else {
    constexpr auto kEven = [](int lane) {
      return kCount <= 4 ? (lane / 4 * 4) + (lane % 2 * 2) + (lane % 4 / 2 * kLanes) : (lane / 4 * 8) + (lane % 4);
    };
    constexpr auto kOdd = [](int lane) { return decltype(kEven){}(lane) + (kCount <= 4 ? 1 : 4); };
    // Compilers know shorter shuffles for floats than for integers.
    const auto a = __builtin_bit_cast(Floats, sum_of_each<kCount / 2>(vectors));
    const auto b = __builtin_bit_cast(Floats, sum_of_each<kCount / 2>(vectors + (kCount / 2)));
    return __builtin_bit_cast(HalfWords, shuffle(a, b, kEven)) + __builtin_bit_cast(HalfWords, shuffle(a, b, kOdd));
  }
}

// Adds up the pieces of kPiece lanes, and leaves the sum in each of them.
template <int kPiece, class Vector>
[[gnu::always_inline]] inline Vector fold_lanes(Vector lanes) {
  if constexpr (kPiece == kLanes) {
    return lanes;
  } else {
    return fold_lanes<2 * kPiece>(lanes + shuffle(lanes, lanes, [](int lane) { return lane ^ kPiece; }));
  }
}

template <class Vector>
[[gnu::always_inline]] inline auto sum_lanes(Vector lanes) {
  return fold_lanes<1>(lanes)[0];
}

}  // namespace fewgenes::margin::FEWGENES_TARGET
