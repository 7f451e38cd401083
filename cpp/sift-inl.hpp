// The sieve for the last gene of a panel, with or without errors.
#pragma once

#include "tables-inl.hpp"

namespace fewgenes::FEWGENES_TARGET {

constexpr int kDuelsBetweenLooks = 4;

inline Bits win_all(const Word* winners, const std::uint16_t* duels, int count, Bits alive) {
  int at = 0;
  for (; at + (3 * kDuelsBetweenLooks) <= count && any(alive); at += 3 * kDuelsBetweenLooks) {
    for (int next = 0; next < 3 * kDuelsBetweenLooks; ++next)
      alive &= load<Bits>(winners + (duels[at + next] * kBlockWords));
  }
  for (; at < count && any(alive); ++at) alive &= load<Bits>(winners + (duels[at] * kBlockWords));
  return alive;
}

// Lost duels that share no sample each need an error of their own. Every position builds its own greedy matching, in
// one bit of each vector, and counts it in a binary counter that is set to overflow just past the limit.
template <int kCounterBits>
Bits lose_few(const TableView& tables, const Sift& sift, const Word* winners, const std::uint16_t* duels, int count,
              Bits alive) {
  Word* const taken = sift.scratch;
  for (int slot = 0; slot < tables.duels.slot_count; ++slot) store(taken + (slot * kVectorWords), Bits{});
  Bits counter[kCounterBits];
  for (int bit = 0; bit < kCounterBits; ++bit) counter[bit] = ((sift.matches >> bit) & 1) != 0 ? Bits{} : ~Bits{};
  const SlotPair* const slots = tables.duels.slots;
  for (int at = 0; at < count && any(alive);) {
    for (const int stop = lesser(at + kDuelsBetweenLooks, count); at < stop; ++at) {
      Word* positive = taken + (slots[duels[at]].positive * kVectorWords);
      Word* negative = taken + (slots[duels[at]].negative * kVectorWords);
      const Bits positive_taken = load<Bits>(positive);
      const Bits negative_taken = load<Bits>(negative);
      Bits carry = ~(load<Bits>(winners + (duels[at] * kBlockWords)) | positive_taken | negative_taken);
      store(positive, positive_taken | carry);
      store(negative, negative_taken | carry);
      for (Bits& digit : counter) {
        const Bits sum = digit ^ carry;
        carry &= digit;
        digit = sum;
      }
      alive &= ~carry;
    }
  }
  return alive;
}

inline bool share_a_duel(const Word* a, const Word* b, int words) {
  for (int word = 0; word < words; word += kVectorWords) {
    if (any(load<Bits>(a + word) & load<Bits>(b + word))) return true;
  }
  return false;
}

inline int sift(const TableView& tables, const Sift& sift, int* survivors) {
  std::uint16_t duels[kMaxDuels];
  const int count = list_duels(sift.open, tables.duels.words, sift.depth, duels);
  const bool check_the_rest = sift.matches == 0 && count == sift.depth;
  int found = 0;
  for (int base = sift.range.begin / kVectorBits * kVectorBits; base < sift.range.end; base += kVectorBits) {
    const Word* winners = winners_from(tables, base);
    Bits alive = allowed_in(sift.allowed, base, sift.range);
    if (sift.matches == 0) {
      alive = win_all(winners, duels, count, alive);
    } else if (sift.matches < 1 << 2) {
      alive = lose_few<2>(tables, sift, winners, duels, count, alive);
    } else if (sift.matches < 1 << 5) {
      alive = lose_few<5>(tables, sift, winners, duels, count, alive);
    } else if (sift.matches < count) {
      alive = lose_few<12>(tables, sift, winners, duels, count, alive);
    }
    for_each_bit(alive, [&](int word, int bit) {
      const int position = base + (word * kWordBits) + bit;
      survivors[found] = position;
      found += check_the_rest && share_a_duel(sift.open, losses_of(tables, position), tables.duels.words) ? 0 : 1;
    });
  }
  return found;
}

// Each lost duel needs one of its two samples left out. `lost` has room above it for the deeper levels.
inline int branch_on_losses(const DuelView& duels, const Classes& classes, Word* lost, Cost budget, Trial trial,
                            Trial* out) {
  int word = 0;
  while (word < duels.words && !any(load<Bits>(lost + word))) word += kVectorWords;
  if (word == duels.words) {
    *out = trial;
    return 1;
  }
  word += lowest_bit(nonzero_words(load<Bits>(lost + word)));
  const Duel duel = duels.duels[(word * kWordBits) + lowest_bit(lost[word])];
  int found = 0;
  const int depth = trial.left_out_count++;
  const auto leave_out = [&](int index, Cost cost) {
    if (cost > budget) return;
    const Word* involving = duels.involving + (static_cast<std::size_t>(index) * duels.words);
    Word* rest = lost + duels.words;
    for (int at = 0; at < duels.words; at += kVectorWords) {
      store(rest + at, load<Bits>(lost + at) & ~load<Bits>(involving + at));
    }
    trial.left_out[depth] = duels.samples[index];
    found += branch_on_losses(duels, classes, rest, budget - cost, trial, out + found);
  };
  leave_out(duel.positive, classes.positive_cost);
  leave_out(duel.negative, classes.negative_cost);
  return found;
}

inline int cover(const TableView& tables, const Classes& classes, const Word* open, int last, Cost budget,
                 const Trial& trial, Trial* out) {
  alignas(kVectorBytes) Word lost[(kMaxBranching + 1) * kMaxDuels / kWordBits];
  for (int at = 0; at < tables.duels.words; at += kVectorWords) {
    store(lost + at, load<Bits>(open + at) & load<Bits>(losses_of(tables, last) + at));
  }
  return branch_on_losses(tables.duels, classes, lost, budget, trial, out);
}

}  // namespace fewgenes::FEWGENES_TARGET
