// The sieve for the last two genes of a panel with no errors: between them they must win every open duel.
//
// 1. Each gene that could follow the leads is a member, with a pattern of the chosen duels that it loses. Members are
//    sorted into buckets by the pattern's low bits.
// 2. A block of members at a time, each later member looks up its partners. Buckets that cannot match are skipped.
// 3. If many pairs get through, a second look-up is added, of mixtures of duels made to fit these leads.
// 4. What is left is checked against all the duels, lead by lead.
#pragma once

#include "groups-inl.hpp"
#include "lookup-inl.hpp"
#include "sift-inl.hpp"

namespace fewgenes::FEWGENES_TARGET {

class Joiner {
 public:
  Joiner(const TableView& tables, const Join& join)
      : patterns_(join.patterns), members_(join.members), tables_(tables), join_(join) {}

  JoinEffort run() {
    const int words = tables_.duels.words;
    __builtin_memcpy(common_, join_.open, words * sizeof(Word));
    for (int at = 0; at < join_.lead_count; ++at) narrow(common_, join_.leads[at], common_);
    for (int word = join_.second_last.begin / kWordBits; word * kWordBits < join_.end; ++word) {
      allowed_count_ += count_bits(join_.allowed[word]);
    }
    while (bucket_bits_ < kMaxBucketBits && allowed_count_ > kVectorBits << bucket_bits_ >> 1) ++bucket_bits_;
    if (bucket_bits_ < 3) bucket_bits_ = 0;
    const int pool = lesser(allowed_count_ / 24, kMaxDuels);
    duel_count_ = pick_duels(tables_.duels, common_, pool, bucket_bits_ + FirstLookup::kBits, duels_);

    // The candidates for second last come first, so that a pair is one of them and any later member.
    const int second_last = enlist(join_.second_last, 0, starts_[0]);
    const int all = enlist({.begin = join_.second_last.end, .end = join_.end}, second_last, starts_[1]);
    effort_.joining = (10.0 * all) + 2000;
    effort_.sorting_out = loner_count_ * (join_.lead_count - 1) * (150 + (25.0 * allowed_count_ / kVectorBits));
    if (effort_.sorting_out > 3 * effort_.joining) {
      effort_.declined = true;
      return effort_;
    }
    for (base_ = 0; base_ < second_last; base_ += kVectorBits) {
      join_.sink->check();
      join_block(lesser(kVectorBits, second_last - base_));
    }
    check_pairs();
    sift_loners();
    return effort_;
  }

 private:
  using FirstLookup = Lookup<11>;
  using SecondLookup = Lookup<12>;
  static_assert(SecondLookup::kBits == kMixtures);
  static constexpr int kMaxBucketBits = kWordBits - FirstLookup::kBits;
  static constexpr int kBatch = 256;
  static constexpr int kMaxLoners = 2048;

  void narrow(const Word* open, int position, Word* narrowed) const {
    for (int word = 0; word < tables_.duels.words; word += kVectorWords) {
      store(narrowed + word, load<Bits>(open + word) & load<Bits>(losses_of(tables_, position) + word));
    }
  }

  // Appends the allowed positions of a range, sorted by bucket, and returns the new end of the list.
  int enlist(Range range, int first, int* starts) {
    const int buckets = 1 << bucket_bits_;
    const int room = buckets > 1 ? join_.end + kBlockBits : first;
    Word* const patterns = patterns_ + room;
    int* const members = members_ + room;
    const int least_losses = duel_count_ / 8;
    int count = 0;
    for (int base = range.begin / kVectorBits * kVectorBits; base < range.end && range.begin < range.end;
         base += kVectorBits) {
      const Bits allowed = allowed_in(join_.allowed, base, range);
      if (!any(allowed)) continue;
      const Word* winners = winners_from(tables_, base);
      Bits lost[kWordBits];
      transpose([&](int at) { return at < duel_count_ ? ~load<Bits>(winners + (duels_[at] * kBlockWords)) : Bits{}; },
                lost);
      for_each_bit(allowed, [&](int word, int bit) {
        const Word pattern = lost[bit][word];
        const int position = base + (word * kWordBits) + bit;
        if (count_bits(pattern) < least_losses && loner_count_ < kMaxLoners) [[unlikely]] {
          loners_[loner_count_++] = position;
        } else {
          patterns[count] = pattern;
          members[count++] = position;
        }
      });
    }
    for (int bucket = 0; bucket < buckets; ++bucket) starts[bucket] = 0;
    starts[0] = first;
    if (buckets > 1) {
      for (int at = 0; at < count; ++at) ++starts[patterns[at] & (buckets - 1)];
      for (int bucket = 1; bucket < buckets; ++bucket) starts[bucket] += starts[bucket - 1];
      for (int at = 0; at < count; ++at) {
        const Word pattern = patterns[at];
        const int to = --starts[pattern & (buckets - 1)];
        patterns_[to] = pattern;
        members_[to] = members[at];
      }
    }
    starts[buckets] = first + count;
    return first + count;
  }

  void join_block(int size) {
    block_size_ = size;
    has_second_lookup_ = false;
    first_.build(patterns_ + base_, size, bucket_bits_);
    unsigned winnable = 0;
    for (int bit = 0; bit < bucket_bits_; ++bit)
      winnable |= (any(first_.winners(bit) & first_.present()) ? 1U : 0U) << bit;
    for (unsigned bucket = winnable;; bucket = (bucket - 1) & winnable) {
      const int from = greater(starts_[0][bucket], base_ + 1);
      if (from < starts_[0][bucket + 1] || starts_[1][bucket] < starts_[1][bucket + 1]) {
        Bits compatible = first_.present();
        for (unsigned rest = bucket; rest != 0; rest &= rest - 1) compatible &= first_.winners(lowest_bit(rest));
        if (any(compatible)) {
          look_up(compatible, from, starts_[0][bucket + 1]);
          look_up(compatible, starts_[1][bucket], starts_[1][bucket + 1]);
        }
      }
      if (bucket == 0) break;
    }
    extract();
    effort_.joining += 700;
  }

  // Members with partners are set aside without a branch, which would often be mispredicted.
  void look_up(Bits compatible, int from, int to) {
    effort_.joining += 7.0 * greater(to - from, 0);
    while (from < to) {
      int matched = matched_count_;
      for (const int stop = lesser(to, from + kBatch - matched); from < stop; ++from) {
        const Bits partners = first_.partners(patterns_[from], compatible);
        partners_[matched] = partners;
        matched_[matched] = from;
        matched += any(partners) ? 1 : 0;
      }
      matched_count_ = matched;
      if (matched > kBatch / 4) extract();
    }
  }

  void look_up_mixtures() {
    if (!has_second_lookup_) {
      alignas(kVectorBytes) Word patterns[kVectorBits] = {};
      for (int at = 0; at < block_size_; ++at) patterns[at] = join_.mixture_patterns[members_[base_ + at]];
      second_.build(patterns, block_size_, 0);
      has_second_lookup_ = true;
      effort_.sorting_out += 1500;
    }
    int kept = 0;
    for (int at = 0; at < matched_count_; ++at) {
      const Bits partners = second_.partners(join_.mixture_patterns[members_[matched_[at]]], partners_[at]);
      partners_[kept] = partners;
      matched_[kept] = matched_[at];
      kept += any(partners) ? 1 : 0;
    }
    effort_.sorting_out += 12.0 * matched_count_;
    matched_count_ = kept;
  }

  void extract() {
    if (has_mixtures_ && matched_count_ > 0) look_up_mixtures();
    const int* const block = members_ + base_;
    const int* const kin = join_.kin;
    for (int at = 0; at < matched_count_; ++at) {
      const int offset = matched_[at] - base_;
      const int member = block[offset];
      Bits partners = partners_[at];
      if (offset < kVectorBits) partners &= ~Word{0} >> (kWordBits - 1 - (offset / kVectorWords));
      int count = pair_count_;
      for_each_bit(partners, [&](int word, int bit) {
        const int partner_offset = (bit * kVectorWords) + word;
        const int partner = block[partner_offset];
        pairs_[count] = {.first = lesser(member, partner), .second = greater(member, partner)};
        count += static_cast<int>(partner_offset < offset) & static_cast<int>(kin[partner] != kin[member]);
      });
      pair_count_ = count;
      if (count >= kBatch) check_pairs();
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

  void check_pairs() {
    int count = pair_count_;
    pair_count_ = 0;
    spend_on_pairs(50.0 * count);
    if (join_.lead_count > 1) count = keep_winners(common_, pairs_, count, pairs_);
    for (int at = 0; at < join_.lead_count && count > 0; ++at) {
      alignas(kVectorBytes) Word open[kMaxDuels / kWordBits];
      narrow(join_.open, join_.leads[at], open);
      const int kept = keep_winners(open, pairs_, count, winning_pairs_);
      spend_on_pairs((5.0 * count) + (200.0 * kept));
      if (kept > 0) join_.sink->take(join_.leads[at], winning_pairs_, kept);
    }
  }

  // Mixtures are brought in once the pairs have cost about as much as they would.
  void spend_on_pairs(double cycles) {
    effort_.sorting_out += cycles;
    spent_on_pairs_ += cycles;
    const double price = (20.0 * allowed_count_) + 10000;
    if (has_mixtures_ || spent_on_pairs_ < price) return;
    Mixture mixtures[kMixtures];
    const int count = join_.sink->make_mixtures(common_, mixtures);
    find_mixture_patterns(tables_, mixtures, count, {.begin = join_.second_last.begin, .end = join_.end},
                          join_.mixture_patterns);
    has_mixtures_ = true;
    effort_.sorting_out += price;
  }

  // A gene that wins nearly all the chosen duels, as a lead does with its other sign, would match nearly every other.
  // It is cheaper to fix it beside each lead, and sift for the last gene with all the duels that the two leave open.
  void sift_loners() {
    if (loner_count_ == 0) return;
    Word* const allowed = patterns_;
    __builtin_memcpy(allowed, join_.allowed, sizeof(Word) * kBlockWords * vectors_in(join_.end, kBlockBits));
    for (int index = 0; index < loner_count_; ++index) {
      const int loner = loners_[index];
      allowed[loner / kWordBits] &= ~(Word{1} << (loner % kWordBits));
      const Range range = {.begin = join_.second_last.begin,
                           .end = loner < join_.second_last.end ? join_.end : join_.second_last.end};
      for (int at = 0; at < join_.lead_count; ++at) {
        const int lead = join_.leads[at];
        if (lead < loner && join_.kin[loner] != join_.kin[lead]) sift_beside(lead, loner, allowed, range);
      }
    }
  }

  void sift_beside(int lead, int loner, const Word* allowed, Range range) {
    alignas(kVectorBytes) Word open[kMaxDuels / kWordBits];
    narrow(join_.open, lead, open);
    narrow(open, loner, open);
    const Sift request = {
        .open = open, .allowed = allowed, .range = range, .matches = 0, .depth = kSiftDepth, .scratch = nullptr};
    const int found = sift(tables_, request, members_);
    for (int at = 0; at < found;) {
      const Word lost_mixtures = has_mixtures_ ? join_.mixture_patterns[loner] : 0;
      int count = 0;
      for (; at < found && count < kBatch; ++at) {
        pairs_[count] = {.first = lesser(loner, members_[at]), .second = greater(loner, members_[at])};
        count += (lost_mixtures & join_.mixture_patterns[members_[at]]) == 0 ? 1 : 0;
      }
      join_.sink->take(lead, pairs_, count);
      spend_on_pairs(200.0 * count);
    }
  }

  FirstLookup first_;
  SecondLookup second_;
  Bits partners_[kBatch];
  alignas(kVectorBytes) Word common_[kMaxDuels / kWordBits];  // the duels that are open with every lead
  int matched_[kBatch];
  int matched_count_ = 0;
  PositionPair pairs_[kBatch + kVectorBits];
  PositionPair winning_pairs_[kBatch + kVectorBits];
  int pair_count_ = 0;
  int starts_[2][(1 << kMaxBucketBits) + 1];
  int duels_[kWordBits];
  int duel_count_ = 0;
  int loners_[kMaxLoners];
  int loner_count_ = 0;
  int allowed_count_ = 0;
  int bucket_bits_ = 0;
  int base_ = 0;
  int block_size_ = 0;
  bool has_mixtures_ = false;
  bool has_second_lookup_ = false;
  double spent_on_pairs_ = 0;
  Word* patterns_;
  int* members_;
  const TableView& tables_;
  const Join& join_;
  JoinEffort effort_{};
};

inline JoinEffort join(const TableView& tables, const Join& join) { return Joiner(tables, join).run(); }

}  // namespace fewgenes::FEWGENES_TARGET
