// Splitting the pairs of a set of genes into blocks, so that most pairs are never looked at.
//
// Genes that all lose a few duels cannot pair with each other, nor with any gene that loses one of those duels too. So
// a block of them meets only the genes that win them all, which are about as many, and is then peeled off the set. Each
// block takes other duels, and each gene is met once or twice instead of once for every block.
#pragma once

#include "tables-inl.hpp"

namespace fewgenes::FEWGENES_TARGET {

class Peeler {
 public:
  // Pairs have one gene before `first_end` and both in `range`. `sets` holds the genes, then room for two more sets.
  Peeler(const TableView& tables, const int* duels, int duel_count, Range range, int first_end, Word* sets,
         int set_words)
      : tables_(tables),
        duels_(duels),
        duel_count_(duel_count),
        begin_(range.begin / kVectorBits * kVectorBits),
        end_(range.end),
        first_end_(first_end),
        remaining_(sets),
        losers_(sets + set_words),
        winners_(losers_ + set_words) {}

  // Either no rival is among the genes, or `mixed` is set and the rivals begin with the genes.
  struct Peel {
    int* genes;
    int* rivals;
    int gene_count;
    int rival_count;
    bool mixed;
  };

  // Returns false when no pair is left.
  bool next(Peel& peel) {
    int losers = 0;
    for (int base = begin_; base < end_; base += kVectorBits) {
      const Bits firsts = allowed_in(remaining_, base, {.begin = begin_, .end = first_end_});
      store(losers_ + (base / kWordBits), firsts);
      store(winners_ + (base / kWordBits), load<Bits>(remaining_ + (base / kWordBits)));
      losers += estimate(firsts);
    }
    peel.mixed = true;
    bool has_rivals = true;
    for (int tried = 0, refused = 0; tried < duel_count_ && refused < 4 && has_rivals && losers > kLargestBlock;
         ++tried) {
      const int duel = duels_[turn_];
      turn_ = turn_ + 1 < duel_count_ ? turn_ + 1 : 0;
      const int kept = count_losers(duel);
      if (kept < kLargestBlock / 2 || 3 * kept < losers) {
        ++refused;
        continue;
      }
      losers = kept;
      has_rivals = require(duel);
      peel.mixed = false;
    }
    peel.gene_count = peel.rival_count = 0;
    if (!has_rivals) {
      for (int word = begin_ / kWordBits; word * kWordBits < end_; ++word) remaining_[word] &= ~losers_[word];
      return true;
    }
    peel.gene_count = list(losers_, peel.genes);
    if (peel.gene_count == 0) return false;
    // A nearly empty block is not worth its tables, and its genes stay for a later one.
    const int odd = peel.gene_count % kVectorBits;
    if (peel.gene_count > kVectorBits && odd < kVectorBits / 2) peel.gene_count -= odd;
    peel.rival_count = list(winners_, peel.rivals);
    const int last = peel.genes[peel.gene_count - 1];
    for (int word = begin_ / kWordBits; word < last / kWordBits; ++word) remaining_[word] &= ~losers_[word];
    remaining_[last / kWordBits] &= ~(losers_[last / kWordBits] & (~Word{0} >> (kWordBits - 1 - (last % kWordBits))));
    return true;
  }

 private:
  static constexpr int kLargestBlock = kVectorBits * 7 / 5;
  // In a long range, a sample of the words will do.
  [[nodiscard]] int estimate(Bits bits) const {
    if (end_ - begin_ > 8 * kVectorBits)
      return count_bits(bits[0]) * (kVectorWords / 2) + count_bits(bits[kVectorWords / 2]) * (kVectorWords / 2);
    int count = 0;
    for (int word = 0; word < kVectorWords; ++word) count += count_bits(bits[word]);
    return count;
  }

  [[nodiscard]] Bits winners_of(int duel, int base) const { return load<Bits>(row(winners_from(tables_, base), duel)); }

  [[nodiscard]] int count_losers(int duel) const {
    int count = 0;
    for (int base = begin_; base < first_end_; base += kVectorBits)
      count += estimate(load<Bits>(losers_ + (base / kWordBits)) & ~winners_of(duel, base));
    return count;
  }

  // Returns whether any rival is left.
  bool require(int duel) {
    const Peeler self = *this;  // a copy that the stores cannot alias
    Bits rivals{};
    for (int base = self.begin_; base < self.end_; base += kVectorBits) {
      const Bits won = self.winners_of(duel, base);
      const int word = base / kWordBits;
      store(self.losers_ + word, load<Bits>(self.losers_ + word) & ~won);
      store(self.winners_ + word, load<Bits>(self.winners_ + word) & won);
      rivals |= load<Bits>(self.winners_ + word);
    }
    return any(rivals);
  }

  // Writing four at a time, needed or not, spares a mispredicted branch for most words.
  [[nodiscard]] int list(const Word* set, int* positions) const {
    int count = 0;
    for (int base = begin_, end = end_; base < end; base += kWordBits) {
      Word rest = set[base / kWordBits];
      int out = count;
      count += count_bits(rest);
      do {
        for (int at = 0; at < 4; ++at, rest &= rest - 1) positions[out++] = base + lowest_bit_or_any(rest);
      } while (rest != 0);
    }
    return count;
  }

  TableView tables_;
  const int* duels_;
  int duel_count_;
  int turn_ = 0;
  int begin_;
  int end_;
  int first_end_;
  Word* remaining_;
  Word* losers_;
  Word* winners_;
};

}  // namespace fewgenes::FEWGENES_TARGET
