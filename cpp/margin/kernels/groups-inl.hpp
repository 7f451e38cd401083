// Prepares a join: chooses the anchors that will share it, and the duels that it will use.
//
// A join uses about 60 open duels, and most genes leave hundreds open. So anchors are taken in groups that have enough
// open duels in common. One join serves the whole group, and only its few survivors are tried with each anchor.
#pragma once

#include "margin/kernels/tables-inl.hpp"

namespace fewgenes::margin::FEWGENES_TARGET {

inline int count_good_duels(const Word* a, const Word* b) {
  int count = 0;
  for (int word = 0; word < kGoodDuels / kWordBits; ++word) count += count_bits(a[word] & b[word]);
  return count;
}

inline int gather_group(const TableView& tables, const Word* open, int* anchors, int count, int least) {
  const auto exchange = [&](int a, int b) {
    const int anchor = anchors[a];
    anchors[a] = anchors[b];
    anchors[b] = anchor;
  };
  Word common[kGoodDuels / kWordBits];
  __builtin_memcpy(common, open, sizeof common);
  int size = 0;
  int shared = 0;
  const auto admit = [&](int at) {
    for (int word = 0; word < kGoodDuels / kWordBits; ++word) common[word] &= losses_of(tables, anchors[at])[word];
    shared = count_good_duels(common, common);
    exchange(size++, at);
  };
  admit(0);
  // Each pass admits the anchors that lose nearly all the group's common duels or, if none does, the one that loses
  // most. It drops those that would leave the group too few.
  while (size < count && shared >= least) {
    const int size_before = size;
    int best = -1;
    int best_shared = 0;
    for (int at = size; at < count;) {
      const int kept = count_good_duels(common, losses_of(tables, anchors[at]));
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

// Picks the join's duels from the first `pool` open ones. Real genes vary together, so if the duels were picked
// blindly, a whole family of genes might win them all and then pair with nearly everything. So each pick is a duel
// whose differences correlate least with the sum of those picked before.
inline int pick_duels(const DuelView& duels, const Word* open, int pool, int wanted, int* picked) {
  constexpr int kCandidates = 24;
  // Two small preferences: for early duels, which refuted most in trials, and for duels of two similar samples, which
  // no family of genes wins together.
  constexpr float kPerRank = 0.003F;
  constexpr float kSimilar = 1.5F;
  if (pool <= wanted) return list_duels(open, duels.words, wanted, picked);
  std::uint16_t waiting[kMaxDuels];
  int left = list_duels(open, duels.words, pool, waiting);
  float tilt[kMaxCovaried] = {};
  const int samples = lesser(duels.sample_count, kMaxCovaried);
  const auto positive = [&](int duel) { return static_cast<std::size_t>(duels.duels[duel].positive) % kMaxCovaried; };
  const auto negative = [&](int duel) { return static_cast<std::size_t>(duels.duels[duel].negative) % kMaxCovaried; };
  int count = 0;
  for (int next = 0; count < wanted && left > 0;) {
    int best = 0;
    float least = __builtin_inff();
    for (int tried = 0; tried < kCandidates; ++tried) {
      next = next + 1 < left ? next + 1 : 0;
      const int duel = waiting[next];
      const float likeness = (tilt[positive(duel)] + tilt[negative(duel)] - kSimilar) * duels.per_spread[duel];
      const float score = likeness + (kPerRank * static_cast<float>(duel));
      best = score < least ? next : best;
      least = lesser(score, least);
    }
    const int duel = picked[count++] = waiting[best];
    waiting[best] = waiting[--left];
    const auto row = [&](std::size_t sample, int at) {
      return load<Floats>(duels.covariance + (sample * kMaxCovaried) + at);
    };
    for (int at = 0; at < samples; at += kLanes) {
      const Floats added = (row(positive(duel), at) + row(negative(duel), at)) * duels.per_spread[duel];
      store(tilt + at, load<Floats>(tilt + at) + added);
    }
  }
  return count;
}

}  // namespace fewgenes::margin::FEWGENES_TARGET
