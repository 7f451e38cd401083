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

  // Both lists hold places. Either no rival is among the genes, or `mixed` is set and the rivals begin with them.
  struct Peel {
    int* genes;
    int* rivals;
    std::int32_t* scratch;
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
    if (has_rivals) {
      peel.gene_count = list(losers_, peel.genes, peel.scratch);
      if (peel.gene_count == 0) return false;
    }
    for (int word = begin_ / kWordBits, end = vectors_in(end_, kWordBits); word < end; word += kVectorWords) {
      store(remaining_ + word, load<Bits>(remaining_ + word) & ~load<Bits>(losers_ + word));
    }
    if (!has_rivals) return true;
    if (peel.mixed) {
      __builtin_memcpy(peel.rivals, peel.genes, peel.gene_count * sizeof(int));
      peel.rival_count = peel.gene_count;
    }
    peel.rival_count += list(peel.mixed ? remaining_ : winners_, peel.rivals + peel.rival_count, peel.scratch);
    // A nearly empty block is not worth its tables, and its genes stay for a later one.
    const int odd = peel.gene_count % kVectorBits;
    if (peel.gene_count > kVectorBits && odd < kVectorBits / 2) {
      peel.gene_count -= odd;
      for (int at = 0; at < odd; ++at) {
        const unsigned position = position_at(peel.genes[peel.gene_count + at]);
        remaining_[position / kWordBits] |= Word{1} << (position % kWordBits);
      }
    }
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

  // Writes the places of a set, in no order. The sets are sparse, so a loop over words would mostly mispredict. Instead
  // each half word that has a bit joins a queue, gives up its lowest at the head, and rejoins if it has more.
  int list(const Word* set, int* places, std::int32_t* queue) const {
    int count = 0;
    const auto push = [&](Ints bits, Ints firsts, unsigned lanes) {
      store(queue + count, compress(bits, lanes));
      store(places + count, compress(firsts, lanes));
      count += count_bits(lanes);
    };
    const Ints first_places = (lane_numbers<Ints>() % 2 * 32 * kVectorWords) + (lane_numbers<Ints>() / 2);
    for (int base = begin_, end = end_; base < end; base += kVectorBits) {
      const auto bits = load<Ints>(set + (base / kWordBits));
      push(bits, first_places + base, negative_lanes(bits != 0));
    }
    for (int head = 0; head < count;) {
      const int taken = lesser(count - head, kLanes);
      const auto bits = load<HalfWords>(queue + head);
      const auto firsts = load<Ints>(places + head);
      const auto lowest = __builtin_bit_cast(Ints, bits & -bits);
      const Ints exponent = (__builtin_bit_cast(Ints, __builtin_convertvector(lowest, Floats)) >> 23) & 255;
      store(places + head, firsts + ((exponent - 127) * kVectorWords));
      const Ints rest = __builtin_bit_cast(Ints, bits) ^ lowest;
      push(rest, firsts, negative_lanes(rest != 0) & ((1U << taken) - 1));
      head += taken;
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
