// The sieve for the last two genes of a panel with no errors: between them they must win every open duel.
//
// The join looks at 60 open duels at most, and most genes leave hundreds open. So leads are taken in groups that have
// enough open duels in common, one join serves a whole group, and only its few survivors are tried with each lead.
#pragma once

#include "tables-inl.hpp"

namespace fewgenes::FEWGENES_TARGET {

inline int count_shared(const Word* a, const Word* b, int words) {
  int count = 0;
  for (int word = 0; word < words; ++word) count += count_bits(a[word] & b[word]);
  return count;
}

inline int gather_group(const TableView& tables, const Word* open, int* leads, int count, int least, Word* common) {
  const int words = vectors_in(tables.duels.count, kWordBits);
  const auto exchange = [&](int a, int b) {
    const int lead = leads[a];
    leads[a] = leads[b];
    leads[b] = lead;
  };
  int size = 0;
  int shared = 0;
  const auto admit = [&](int at) {
    const Word* before = size == 0 ? open : common;
    const Word* lost = losses_of(tables, leads[at]);
    for (int word = 0; word < tables.duels.words; ++word) common[word] = before[word] & lost[word];
    shared = count_shared(common, common, words);
    exchange(size++, at);
  };
  admit(0);
  // Each pass admits the leads that cost little, else the best, and drops those that can no longer fit.
  while (size < count && shared >= least) {
    const int size_before = size;
    int best = -1;
    int best_shared = 0;
    for (int at = size; at < count;) {
      const int kept = count_shared(common, losses_of(tables, leads[at]), words);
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

class Joiner {
 public:
  Joiner(const TableView& tables, const Join& join) : tables_(tables), join_(join) {}

  JoinEffort run() {
    int allowed = 0;
    for (int word = join_.second_last.begin / kWordBits; word * kWordBits < join_.end; ++word) {
      allowed += count_bits(join_.allowed[word]);
    }
    while (bucket_bits_ < kMaxBucketBits && allowed > kVectorBits << bucket_bits_ >> 1) ++bucket_bits_;
    if (bucket_bits_ < 3) bucket_bits_ = 0;
    duel_count_ = list_duels(join_.common, tables_.duels.words, bucket_bits_ + (kLookups * kLookupBits), duels_);

    // The candidates for second last come first, so that a pair is one of them and any later member.
    patterns_ = join_.patterns;
    members_ = join_.members;
    const int second_last = enlist(join_.second_last, 0, starts_[0]);
    const int all = enlist({.begin = join_.second_last.end, .end = join_.end}, second_last, starts_[1]);
    for (int base = 0; base < second_last; base += kVectorBits) {
      join_.sink->check();
      join_block(base, lesser(kVectorBits, second_last - base));
    }
    flush();
    effort_.joining += (10.0 * all) + 1500;
    return effort_;
  }

 private:
  // A member's pattern has a bit for each duel that it loses. The low bits choose its bucket, and whole buckets are
  // skipped where they cannot match. The rest are looked up a few at a time in tables of ready-made ANDs.
  static constexpr int kMaxBucketBits = 9;
  static constexpr int kLookups = 11;
  static constexpr int kLookupBits = 5;
  static constexpr int kBatch = 256;

  // Appends the allowed positions of a range, sorted by bucket, and returns the new end of the list.
  int enlist(Range range, int first, int* starts) {
    const int buckets = 1 << bucket_bits_;
    const int room = buckets > 1 ? join_.end + kBlockBits : first;
    Word* const patterns = patterns_ + room;
    int* const members = members_ + room;
    int count = 0;
    for (int base = range.begin / kVectorBits * kVectorBits; base < range.end && range.begin < range.end;
         base += kVectorBits) {
      const Bits allowed = allowed_in(join_.allowed, base, range);
      if (!any(allowed)) continue;
      const Word* winners = winners_from(tables_, base);
      transpose([&](int at) { return at < duel_count_ ? ~load<Bits>(winners + (duels_[at] * kBlockWords)) : Bits{}; },
                rows_);
      for_each_bit(allowed, [&](int word, int bit) {
        patterns[count] = rows_[bit][word];
        members[count++] = base + (word * kWordBits) + bit;
      });
    }
    for (int bucket = 0; bucket <= buckets; ++bucket) starts[bucket] = 0;
    if (buckets == 1) {
      starts[0] = first;
    } else {
      for (int at = 0; at < count; ++at) ++starts[patterns[at] & (buckets - 1)];
      starts[0] += first;
      for (int bucket = 1; bucket < buckets; ++bucket) starts[bucket] += starts[bucket - 1];
      for (int at = 0; at < count; ++at) {
        const int to = --starts[patterns[at] & (buckets - 1)];
        patterns_[to] = patterns[at];
        members_[to] = members[at];
      }
    }
    starts[buckets] = first + count;
    return first + count;
  }

  // Member base + bit * kVectorWords + word of the block stands in that bit of that word.
  static Bits first_members(int count) {
    Bits bits;
    for (int word = 0; word < kVectorWords; ++word) {
      const int rows = (count - word + kVectorWords - 1) / kVectorWords;
      bits[word] = rows >= kWordBits ? ~Word{0} : (Word{1} << rows) - 1;
    }
    return bits;
  }

  void join_block(int base, int size) {
    const Bits present = first_members(size);
    transpose([&](int bit) { return ~load<Bits>(patterns_ + base + (bit * kVectorWords)); }, rows_);
    for (int lookup = 0; lookup < kLookups; ++lookup) {
      Bits* table = lookups_[lookup];
      table[0] = present;
#pragma GCC unroll 8
      for (int bit = 0; bit < kLookupBits; ++bit) {
        const Bits winners = rows_[bucket_bits_ + (lookup * kLookupBits) + bit];
#pragma GCC unroll 32
        for (int lower = 0; lower < 1 << bit; ++lower) table[(1 << bit) + lower] = table[lower] & winners;
      }
    }
    unsigned lost_by_all = 0;
    for (int bit = 0; bit < bucket_bits_; ++bit) lost_by_all |= (any(rows_[bit] & present) ? 0U : 1U) << bit;

    const unsigned free_bits = ((1U << bucket_bits_) - 1) & ~lost_by_all;
    for (unsigned bucket = free_bits;; bucket = (bucket - 1) & free_bits) {
      const int from = greater(starts_[0][bucket], base + 1);
      if (from < starts_[0][bucket + 1] || starts_[1][bucket] < starts_[1][bucket + 1]) {
        Bits compatible = present;
        for (unsigned rest = bucket; rest != 0; rest &= rest - 1) compatible &= rows_[lowest_bit(rest)];
        if (any(compatible)) {
          query(base, compatible, from, starts_[0][bucket + 1]);
          query(base, compatible, starts_[1][bucket], starts_[1][bucket + 1]);
        }
      }
      if (bucket == 0) break;
    }
    extract(base);
    effort_.joining += 700;
  }

  [[nodiscard]] Bits partners_of(int member, Bits compatible) const {
    const Word pattern = patterns_[member] >> bucket_bits_;
#pragma GCC unroll 16
    for (int lookup = 0; lookup < kLookups; ++lookup) {
      compatible &= lookups_[lookup][(pattern >> (lookup * kLookupBits)) & ((1 << kLookupBits) - 1)];
    }
    return compatible;
  }

  // Members with partners are set aside without a branch, which would often be mispredicted.
  void query(int base, Bits compatible, int from, int to) {
    effort_.joining += 7.0 * greater(to - from, 0);
    while (from < to) {
      int matched = matched_count_;
      for (const int stop = lesser(to, from + kBatch - matched); from < stop; ++from) {
        const Bits partners = partners_of(from, compatible);
        partners_[matched] = partners;
        matched_[matched] = from;
        matched += any(partners) ? 1 : 0;
      }
      matched_count_ = matched;
      if (matched > kBatch / 4) extract(base);
    }
  }

  void extract(int base) {
    for (int at = 0; at < matched_count_; ++at) {
      const int offset = matched_[at] - base;
      const int member = members_[matched_[at]];
      Bits partners = partners_[at];
      if (offset < kVectorBits) partners &= ~Word{0} >> (kWordBits - 1 - (offset / kVectorWords));
      int count = pair_count_;
      for_each_bit(partners, [&](int word, int bit) {
        const int partner_offset = (bit * kVectorWords) + word;
        const int partner = members_[base + partner_offset];
        pairs_[count] = {.first = lesser(member, partner), .second = greater(member, partner)};
        count += partner_offset < offset ? 1 : 0;
      });
      pair_count_ = count;
      if (count >= kBatch) flush();
    }
    matched_count_ = 0;
  }

  // Copies the pairs that win every duel of `open`, a block of duels at a time, and returns how many.
  int keep_winners(const Word* open, const PositionPair* from, int count, PositionPair* to) const {
    for (int block = 0; block < tables_.duels.words; block += kBlockWords, from = to) {
      int kept = 0;
      for (int at = 0; at < count; ++at) {
        const PositionPair pair = from[at];
        const Word* first = losses_of(tables_, pair.first);
        const Word* second = losses_of(tables_, pair.second);
        Bits lost{};
        for (int word = block; word < block + kBlockWords; word += kVectorWords) {
          lost |= load<Bits>(open + word) & load<Bits>(first + word) & load<Bits>(second + word);
        }
        to[kept] = pair;
        kept += any(lost) ? 0 : 1;
      }
      count = kept;
    }
    return count;
  }

  void flush() {
    int count = pair_count_;
    pair_count_ = 0;
    effort_.sorting_out += 30.0 * count;
    if (join_.lead_count > 1) count = keep_winners(join_.common, pairs_, count, pairs_);
    for (int at = 0; at < join_.lead_count && count > 0; ++at) {
      alignas(kVectorBytes) Word open[kMaxDuels / kWordBits];
      const Word* lost = losses_of(tables_, join_.leads[at]);
      for (int word = 0; word < tables_.duels.words; ++word) open[word] = join_.open[word] & lost[word];
      const int kept = keep_winners(open, pairs_, count, winning_pairs_);
      effort_.sorting_out += (4.0 * (count - kept)) - (30.0 * kept / join_.lead_count);
      if (kept > 0) join_.sink->take(join_.leads[at], winning_pairs_, kept);
    }
  }

  Bits lookups_[kLookups][1 << kLookupBits];
  Bits rows_[kWordBits];
  Bits partners_[kBatch];
  int matched_[kBatch];
  int matched_count_ = 0;
  PositionPair pairs_[kBatch + kVectorBits];
  PositionPair winning_pairs_[kBatch + kVectorBits];
  int pair_count_ = 0;
  int starts_[2][(1 << kMaxBucketBits) + 1];
  int duels_[kWordBits];
  int duel_count_ = 0;
  int bucket_bits_ = 0;
  Word* patterns_ = nullptr;
  int* members_ = nullptr;
  const TableView& tables_;
  const Join& join_;
  JoinEffort effort_{};
};

inline JoinEffort join(const TableView& tables, const Join& join) { return Joiner(tables, join).run(); }

}  // namespace fewgenes::FEWGENES_TARGET
