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
        sample_step_(kVectorBits * vectors_in(first_end - begin_, kSampledVectors * kBlockBits)),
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
    for (int base = begin_, end = end_; base < end; base += kVectorBits) {
      store(losers_ + (base / kWordBits), allowed_in(remaining_, base, {.begin = begin_, .end = first_end_}));
      store(winners_ + (base / kWordBits), load<Bits>(remaining_ + (base / kWordBits)));
    }
    peel.mixed = true;
    bool has_rivals = true;
    losers_left_ = estimate_losers([](int, int) { return Word{0}; });
    tried_ = refused_ = 0;
    while (has_rivals && is_worth_narrowing()) {
      int chosen[kMostAtOnce];
      const int count = choose(chosen);
      if (count == 0) break;
      has_rivals = require(chosen, count, end_, kVectorBits);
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
  static constexpr int kMostAtOnce = 16;
  static constexpr int kSampledVectors = 12;

  [[nodiscard]] bool is_worth_narrowing() const {
    return losers_left_ > kLargestBlock && tried_ < duel_count_ && refused_ < 4;
  }

  // Chooses duels by a sample of the vectors, which it narrows, until the block is small or the sample has no rival.
  int choose(int* chosen) {
    int count = 0;
    while (count < kMostAtOnce && is_worth_narrowing()) {
      ++tried_;
      const int duel = duels_[turn_];
      turn_ = turn_ + 1 < duel_count_ ? turn_ + 1 : 0;
      const int kept =
          estimate_losers([&](int base, int word) { return row(winners_from(tables_, base), duel)[word]; });
      if (kept < kLargestBlock / 2 || 3 * kept < losers_left_) {
        ++refused_;
        continue;
      }
      losers_left_ = kept;
      chosen[count++] = duel;
      if (!require(&duel, 1, first_end_, sample_step_)) break;
    }
    return count;
  }

  // Of those that are not in won(base, word).
  template <class Won>
  [[nodiscard]] int estimate_losers(Won won) const {
    int count = 0;
    int sampled = 0;
    for (int base = begin_; base < first_end_; base += sample_step_, ++sampled) {
      const Word* const losers = losers_ + (base / kWordBits);
      for (int word = 0; word < kVectorWords; ++word) count += count_bits(losers[word] & ~won(base, word));
    }
    return count * vectors_in(first_end_ - begin_, kVectorBits) / sampled;
  }

  // Keeps the losers and the winners of all these duels, in a vector of every `step` positions. Returns whether any
  // winner is left there.
  bool require(const int* duels, int count, int end, int step) {
    const Peeler self = *this;  // a copy that the stores cannot alias
    Bits rivals{};
    for (int base = self.begin_; base < end; base += step) {
      const int word = base / kWordBits;
      Bits losers = load<Bits>(self.losers_ + word);
      Bits winners = load<Bits>(self.winners_ + word);
      for (int at = 0; at < count; ++at) {
        const Bits won = load<Bits>(row(winners_from(self.tables_, base), duels[at]));
        losers &= ~won;
        winners &= won;
      }
      store(self.losers_ + word, losers);
      store(self.winners_ + word, winners);
      rivals |= winners;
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
  int sample_step_;
  int losers_left_ = 0;
  int tried_ = 0;
  int refused_ = 0;
  Word* remaining_;
  Word* losers_;
  Word* winners_;
};

}  // namespace fewgenes::FEWGENES_TARGET
