// Which of a block of genes win all the duels that another gene loses, in a dozen loads.
#pragma once

#include "simd-inl.hpp"

namespace fewgenes::FEWGENES_TARGET {

// A gene's pattern has a bit for each of up to 64 duels that it loses. The pattern is looked up a few bits at a time,
// in tables of ready-made ANDs. Gene number bit * kVectorWords + word of the block stands in that bit of that word.
template <int kTables>
class Lookup {
 public:
  static constexpr int kTableBits = 5;
  static constexpr int kBits = kTables * kTableBits;

  // Reads a whole vector's worth of patterns, of which the first `count` are real. The tables skip `low_bits`.
  void build(const Word* patterns, int count, int low_bits) {
    low_bits_ = low_bits;
    for (int word = 0; word < kVectorWords; ++word) {
      const int rows = (count - word + kVectorWords - 1) / kVectorWords;
      present_[word] = rows >= kWordBits ? ~Word{0} : (Word{1} << rows) - 1;
    }
    transpose([&](int bit) { return ~load<Bits>(patterns + (bit * kVectorWords)); }, winners_);
    for (int index = 0; index < kTables; ++index) {
      Bits* table = tables_[index];
      table[0] = present_;
#pragma GCC unroll 8
      for (int bit = 0; bit < kTableBits; ++bit) {
        const Bits winners = winners_[low_bits + (index * kTableBits) + bit];
#pragma GCC unroll 32
        for (int lower = 0; lower < 1 << bit; ++lower) table[(1 << bit) + lower] = table[lower] & winners;
      }
    }
  }

  [[nodiscard]] Bits present() const { return present_; }
  [[nodiscard]] Bits winners(int bit) const { return winners_[bit]; }

  [[nodiscard]] Bits partners(Word pattern, Bits among) const {
    pattern >>= low_bits_;
#pragma GCC unroll 16
    for (int index = 0; index < kTables; ++index)
      among &= tables_[index][(pattern >> (index * kTableBits)) & ((1 << kTableBits) - 1)];
    return among;
  }

 private:
  Bits tables_[kTables][1 << kTableBits];
  Bits winners_[kWordBits];
  Bits present_;
  Word low_bits_;
};

}  // namespace fewgenes::FEWGENES_TARGET
