// Choosing the leads that share a join, and the duels that it looks at.
//
// A join looks at about 60 open duels, and most genes leave hundreds open. So leads are taken in groups that have
// enough open duels in common. One join serves the whole group, and only its few survivors are tried with each lead.
#pragma once

#include "tables-inl.hpp"

namespace fewgenes::FEWGENES_TARGET {

inline int count_good_duels(const Word* a, const Word* b) {
  int count = 0;
  for (int word = 0; word < kGoodDuels / kWordBits; ++word) count += count_bits(a[word] & b[word]);
  return count;
}

inline int gather_group(const TableView& tables, const Word* open, int* leads, int count, int least) {
  const auto exchange = [&](int a, int b) {
    const int lead = leads[a];
    leads[a] = leads[b];
    leads[b] = lead;
  };
  Word common[kGoodDuels / kWordBits];
  __builtin_memcpy(common, open, sizeof common);
  int size = 0;
  int shared = 0;
  const auto admit = [&](int at) {
    for (int word = 0; word < kGoodDuels / kWordBits; ++word) common[word] &= losses_of(tables, leads[at])[word];
    shared = count_good_duels(common, common);
    exchange(size++, at);
  };
  admit(0);
  // Each pass admits the leads that cost little, else the best, and drops those that can no longer fit.
  while (size < count && shared >= least) {
    const int size_before = size;
    int best = -1;
    int best_shared = 0;
    for (int at = size; at < count;) {
      const int kept = count_good_duels(common, losses_of(tables, leads[at]));
      if (kept < least) {
        exchange(at, --count);
        continue;
      }
      if (8 * kept >= 7 * shared) {
        admit(at);
      } else if (kept > best_shared) {
        best = at;
        best_shared = kept;
      }
      ++at;
    }
    if (size == size_before && best >= 0) admit(best);
  }
  return size;
}

// Picks from the first `pool` open duels. Those that share a sample refute much the same pairs, so samples are used
// as evenly as they can be.
inline int pick_duels(const DuelView& duels, const Word* open, int pool, int wanted, int* picked) {
  if (pool <= wanted) return list_duels(open, duels.words, wanted, picked);
  std::uint16_t waiting[kMaxDuels];
  std::uint8_t uses[2 * kMaxDuels];
  __builtin_memset(uses, 0, duels.sample_count);
  int left = list_duels(open, duels.words, pool, waiting);
  int count = 0;
  for (int most_uses = 0; count < wanted && left > 0; ++most_uses) {
    int passed_over = 0;
    for (int at = 0; at < left && count < wanted; ++at) {
      const Duel duel = duels.duels[waiting[at]];
      const int fits = uses[duel.positive] + uses[duel.negative] <= most_uses ? 1 : 0;
      picked[count] = waiting[passed_over] = waiting[at];
      uses[duel.positive] += fits;
      uses[duel.negative] += fits;
      count += fits;
      passed_over += 1 - fits;
    }
    left = passed_over;
  }
  return count;
}

}  // namespace fewgenes::FEWGENES_TARGET
