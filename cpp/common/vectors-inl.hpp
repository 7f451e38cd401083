// The vector types of one instruction set, and the few operations that the compilers' vector extension lacks. Every
// kernel is written in these terms.
//
// Files named *-inl.hpp are compiled once for each instruction set, inside a namespace named for it. They call nothing
// from the standard library, because the linker could then hand its wide copy to code that must run on any processor.
#pragma once

#include <utility>

#ifdef __SSE2__
#include <immintrin.h>
#endif

#include "common/types.hpp"

namespace fewgenes::FEWGENES_TARGET {

#ifdef __AVX512F__
constexpr int kVectorBytes = 64;
#elif defined(__AVX2__)
constexpr int kVectorBytes = 32;
#else
constexpr int kVectorBytes = 16;
#endif

using Bits = Word __attribute__((vector_size(kVectorBytes)));
using Bytes = signed char __attribute__((vector_size(kVectorBytes)));
using Tally = unsigned char __attribute__((vector_size(kVectorBytes)));
using Doubles = double __attribute__((vector_size(kVectorBytes)));
using Floats = float __attribute__((vector_size(kVectorBytes)));
using Ints = std::int32_t __attribute__((vector_size(kVectorBytes)));
using HalfWords = std::uint32_t __attribute__((vector_size(kVectorBytes)));

constexpr int kVectorWords = kVectorBytes / 8;
constexpr int kVectorBits = kVectorBytes * 8;
constexpr int kLanes = kVectorBytes / 4;

template <class Vector, class Item>
Vector load(const Item* from) {
  Vector vector;
  __builtin_memcpy(&vector, from, sizeof vector);
  return vector;
}

template <class Vector, class Item>
void store(Item* to, Vector vector) {
  __builtin_memcpy(to, &vector, sizeof vector);
}

// Where the vector of this number starts, among words or doubles.
template <class Item>
Item* vector_at(Item* items, std::ptrdiff_t index) {
  return items + (index * kVectorWords);
}

template <class T>
T lesser(T a, T b) {
  return a < b ? a : b;
}

template <class T>
T greater(T a, T b) {
  return a > b ? a : b;
}

inline int lowest_bit(Word bits) { return __builtin_ctzll(bits); }
inline int count_bits(Word bits) { return __builtin_popcountll(bits); }
inline int vectors_in(int items, int per_vector) { return (items + per_vector - 1) / per_vector; }

// One bit for each lane that is negative, as the result of a comparison is where it holds.
inline unsigned negative_lanes(Ints lanes) {
#ifdef __AVX512F__
  return _mm512_movepi32_mask(__builtin_bit_cast(__m512i, lanes));
#elif defined(__AVX2__)
  return _mm256_movemask_ps(__builtin_bit_cast(__m256, lanes));
#elif defined(__SSE2__)
  return _mm_movemask_ps(__builtin_bit_cast(__m128, lanes));
#else
  unsigned bits = 0;
  for (int lane = 0; lane < kLanes; ++lane) bits |= (lanes[lane] < 0 ? 1U : 0U) << lane;
  return bits;
#endif
}

// 0, 1, 2 and so on.
template <class Vector>
Vector lane_numbers() {
  Vector numbers;
  for (unsigned lane = 0; lane < sizeof numbers / sizeof numbers[0]; ++lane) numbers[lane] = lane;
  return numbers;
}

#ifndef __AVX512F__
// For each set of lanes, its members.
struct LaneLists {
  constexpr LaneLists() {
    for (int set = 0; set < 1 << kLanes; ++set) {
      for (int lane = 0, count = 0; lane < kLanes; ++lane) {
        if (((set >> lane) & 1) != 0) of[set][count++] = lane;
      }
    }
  }
  alignas(kVectorBytes) std::int32_t of[1 << kLanes][kLanes] = {};
};
constexpr LaneLists kLaneLists;
#endif

// Moves the chosen lanes to the front, in order. The others may hold anything.
inline Ints compress(Ints items, unsigned lanes) {
#ifdef __AVX512F__
  const auto vector = __builtin_bit_cast(__m512i, items);
  return __builtin_bit_cast(Ints, _mm512_mask_compress_epi32(vector, lanes, vector));
#elif defined(__AVX2__)
  const auto vector = __builtin_bit_cast(__m256i, items);
  return __builtin_bit_cast(Ints, _mm256_permutevar8x32_epi32(vector, load<__m256i>(kLaneLists.of[lanes])));
#else
  Ints packed;
  for (int lane = 0; lane < kLanes; ++lane) packed[lane] = items[kLaneLists.of[lanes][lane]];
  return packed;
#endif
}

// One bit for each word that is not zero.
inline unsigned nonzero_words(Bits bits) {
#ifdef __AVX512F__
  return _mm512_test_epi64_mask(__builtin_bit_cast(__m512i, bits), __builtin_bit_cast(__m512i, bits));
#elif defined(__AVX2__)
  return _mm256_movemask_pd(__builtin_bit_cast(__m256d, bits == 0)) ^ 15U;
#else
  return (bits[0] != 0 ? 1U : 0U) | (bits[1] != 0 ? 2U : 0U);
#endif
}

inline bool any(Bits bits) {
#ifdef __AVX512F__
  return nonzero_words(bits) != 0;
#elif defined(__AVX2__)
  return _mm256_testz_si256(__builtin_bit_cast(__m256i, bits), __builtin_bit_cast(__m256i, bits)) == 0;
#else
  return (bits[0] | bits[1]) != 0;
#endif
}

// Calls visit(word, bit) for each set bit.
template <class Visit>
[[gnu::always_inline]] inline void for_each_bit(Bits bits, Visit visit) {
  for (unsigned words = nonzero_words(bits); words != 0; words &= words - 1) {
    const int word = lowest_bit(words);
    for (Word rest = bits[word]; rest != 0; rest &= rest - 1) visit(word, lowest_bit(rest));
  }
}

// The positions from `base` on that are allowed and in range.
inline Bits allowed_in(const Word* allowed, int base, Range range) {
  Bits bits = load<Bits>(allowed + (base / kWordBits));
  if (base < range.begin || base + kVectorBits > range.end) {
    using Counts = std::int64_t __attribute__((vector_size(kVectorBytes)));
    const auto from = [&](int position) {
      const Counts skipped = greater(position - base - (lane_numbers<Counts>() * kWordBits), Counts{});
      return (~Bits{} << __builtin_bit_cast(Bits, skipped & 63)) & __builtin_bit_cast(Bits, skipped < kWordBits);
    };
    bits &= from(range.begin) & ~from(range.end);
  }
  return bits;
}

template <int kHalf>
void swap_quadrants(Bits* rows, int count, Word mask) {
#pragma GCC unroll 8
  for (int row = 0; row < count; ++row) {
    if ((row & (kHalf > 4 ? kHalf / 8 : kHalf)) != 0) continue;
    Bits& partner = rows[row + (kHalf > 4 ? kHalf / 8 : kHalf)];
    const Bits swapped = ((rows[row] >> kHalf) ^ partner) & mask;
    rows[row] ^= swapped << kHalf;
    partner ^= swapped;
  }
}

// In each word's lane, transposes the 64 by 64 bits of read(0) ... read(63) into `out`. Eight rows at a time stay in
// registers through three of the six steps.
template <class Read>
void transpose(Read read, Word* out) {
  Bits rows[8];
  for (int first = 0; first < 8; ++first) {
    for (int row = 0; row < 8; ++row) rows[row] = read(first + (8 * row));
    swap_quadrants<32>(rows, 8, 0x00000000FFFFFFFF);
    swap_quadrants<16>(rows, 8, 0x0000FFFF0000FFFF);
    swap_quadrants<8>(rows, 8, 0x00FF00FF00FF00FF);
    for (int row = 0; row < 8; ++row) store(vector_at(out, first + (8 * row)), rows[row]);
  }
  for (int first = 0; first < kWordBits; first += 8) {
    for (int row = 0; row < 8; ++row) rows[row] = load<Bits>(vector_at(out, first + row));
    swap_quadrants<4>(rows, 8, 0x0F0F0F0F0F0F0F0F);
    swap_quadrants<2>(rows, 8, 0x3333333333333333);
    swap_quadrants<1>(rows, 8, 0x5555555555555555);
    for (int row = 0; row < 8; ++row) store(vector_at(out, first + row), rows[row]);
  }
}

// Item i of the result is item pick(i) of a and then b.
template <class Pick, class Vector, int... kItem>
[[gnu::always_inline]] inline Vector shuffle(Vector a, Vector b, std::integer_sequence<int, kItem...> /*items*/) {
#ifdef __clang__
  return __builtin_shufflevector(a, b, Pick{}(kItem)...);
#else
  return __builtin_shuffle(a, b, decltype(a < b){Pick{}(kItem)...});
#endif
}

template <class Pick, class Vector>
[[gnu::always_inline]] inline Vector shuffle(Vector a, Vector b, Pick /*pick*/) {
  return shuffle<Pick>(a, b, std::make_integer_sequence<int, sizeof a / sizeof a[0]>());
}

// Lane i of the result is the least item of vectors[i].
template <int kCount = kLanes>
[[gnu::always_inline]] inline Ints least_of_each(const Ints* vectors) {
  if constexpr (kCount == 1) {
    return vectors[0];
  } else {
    const Ints a = least_of_each<kCount / 2>(vectors);
    const Ints b = least_of_each<kCount / 2>(vectors + (kCount / 2));
    return lesser(shuffle(a, b, [](int lane) { return 2 * lane; }),
                  shuffle(a, b, [](int lane) { return (2 * lane) + 1; }));
  }
}

}  // namespace fewgenes::FEWGENES_TARGET
