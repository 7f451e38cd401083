// Packs chosen genes into tiles, for the staircase. A tile has a vector for each sample, with one gene in
// each byte. Packing keeps the vectors full, however few of the genes are still in question.
#pragma once

#include "margin/kernels/target-inl.hpp"

namespace fewgenes::margin::FEWGENES_TARGET {

// The side of the squares of bytes that are transposed at a time.
constexpr int kSquare = 16;
static_assert(kClassPadding % kSquare == 0 && kWidestTile % kVectorBytes == 0);
using SquareRow = signed char __attribute__((vector_size(kSquare)));

// The bytes of a and b in turn, from byte kFirst of each.
template <int kFirst>
SquareRow interleave(SquareRow a, SquareRow b) {
  return shuffle(a, b, [](int byte) { return kFirst + (byte / 2) + (byte % 2 * kSquare); });
}

// Four perfect shuffles transpose a square.
[[gnu::always_inline]] inline void shuffle_square(const SquareRow* from, SquareRow* to) {
#pragma GCC unroll 8
  for (std::ptrdiff_t row = 0; row < kSquare / 2; ++row) {
    to[2 * row] = interleave<0>(from[row], from[row + (kSquare / 2)]);
    to[(2 * row) + 1] = interleave<kSquare / 2>(from[row], from[row + (kSquare / 2)]);
  }
}

// The tile that holds the gene with this index in the packed list.
inline signed char* tile_of(const Tiles& tiles, int index) {
  return tiles.bytes + (static_cast<std::size_t>(index / kVectorBytes) * kVectorBytes * tiles.stride);
}

// The last gene fills the spare lanes of the last tile.
inline void pack_ranks(const signed char* rows, const Tiles& tiles) {
  const std::ptrdiff_t stride = tiles.stride;
  for (int first = 0; first < vectors_in(tiles.count, kVectorBytes) * kVectorBytes; first += kSquare) {
    const signed char* genes[kSquare];
    for (int at = 0; at < kSquare; ++at) {
      genes[at] = rows + (tiles.positions[lesser(first + at, tiles.count - 1)] * stride);
      __builtin_prefetch(rows + (tiles.positions[lesser(first + kSquare + at, tiles.count - 1)] * stride));
    }
    signed char* const to = tile_of(tiles, first) + (first % kVectorBytes);
    for (std::ptrdiff_t sample = 0; sample < stride; sample += kSquare) {
      SquareRow square[kSquare];
      SquareRow shuffled[kSquare];
#pragma GCC unroll 16
      for (int at = 0; at < kSquare; ++at) square[at] = load<SquareRow>(genes[at] + sample);
      shuffle_square(square, shuffled);
      shuffle_square(shuffled, square);
      shuffle_square(square, shuffled);
      shuffle_square(shuffled, square);
#pragma GCC unroll 16
      for (int at = 0; at < kSquare; ++at) store(to + ((sample + at) * kVectorBytes), square[at]);
    }
  }
}

// The rank at which the band after this threshold begins.
inline Bytes threshold_between(int bands, int threshold) {
  const auto rank = static_cast<signed char>((256 * (threshold + 1) / bands) - 128);
  return Bytes{} + rank;
}

// With few thresholds, several tiles share the work of the loops.
constexpr int tiles_at_once(int bands) {
  if (bands > kMostCoarseBands) return 1;
  return bands == kFewestBands ? 4 : 2;
}

// Coarse tiles serve many anchors, so their ranks are compared with the thresholds only once. Each half of a code byte
// is 1 if the rank is below one threshold, and adding up to 15 codes counts for both. The codes that are used at once
// lie together: those of one sample, for each tile and each pair of thresholds.
inline void encode(const Tiles& tiles) {
  const int pairs = tiles.bands / 2;
  const int at_once = tiles_at_once(tiles.bands);
  const std::ptrdiff_t row = static_cast<std::ptrdiff_t>(at_once) * pairs * kVectorBytes;
  for (int tile = 0; tile < vectors_in(tiles.count, at_once * kVectorBytes) * at_once; ++tile) {
    const signed char* const from = tile_of(tiles, lesser(tile * kVectorBytes, tiles.count - 1));
    for (int pair = 0; pair < pairs; ++pair) {
      const Bytes lower = threshold_between(tiles.bands, 2 * pair);
      const Bytes upper = threshold_between(tiles.bands, (2 * pair) + 1);
      unsigned char* const to = tiles.codes + (row * tiles.stride * (tile / at_once)) +
                                (std::ptrdiff_t{kVectorBytes} * ((tile % at_once * pairs) + pair));
      for (std::ptrdiff_t sample = 0, stride = tiles.stride; sample < stride; ++sample) {
        const auto ranks = load<Bytes>(from + (sample * kVectorBytes));
        store(to + (sample * row), ((lower > ranks) & 1) | ((upper > ranks) & 16));
      }
    }
  }
}

inline void pack(const signed char* rows, const Tiles& tiles) {
  pack_ranks(rows, tiles);
  if (tiles.bands <= kMostCoarseBands) encode(tiles);
}

// Copies the positions of the tile that starts at index `first`, where their lane is set, and returns how many.
inline int keep_lanes(const Tiles& tiles, int first, Bytes lanes, int* kept) {
  int count = 0;
  for_each_bit(__builtin_bit_cast(Bits, lanes & 1), [&](int word, int bit) {
    const int index = first + (word * 8) + (bit / 8);
    if (index < tiles.count) kept[count++] = tiles.positions[index];
  });
  return count;
}

}  // namespace fewgenes::margin::FEWGENES_TARGET
