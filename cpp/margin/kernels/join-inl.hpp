// The join: the sieve for the last two genes of a panel with no errors, and the main loop for triples and quadruples. A
// duel is open if all the genes chosen so far lose it, and the last two genes must win every open duel between them.
//
// 1. Each gene that could follow the anchors gets a pattern, with a bit for each chosen duel that it loses.
// 2. The genes are split into blocks (peel-inl.hpp). Each gene that might pair with one in a block, called a rival,
//    looks up its partners there (lookup-inl.hpp).
// 3. If many pairs get through, a second look-up is added, which uses mixtures of duels made to suit these anchors.
// 4. The pairs that remain are checked against all the duels, one anchor at a time.
#pragma once

#include "margin/kernels/groups-inl.hpp"
#include "margin/kernels/lookup-inl.hpp"
#include "margin/kernels/peel-inl.hpp"
#include "margin/kernels/sift-inl.hpp"

namespace fewgenes::margin::FEWGENES_TARGET {

class Joiner {
 public:
  Joiner(const TableView& tables, const Join& join)
      : tables_(tables),
        join_(join),
        range_{.begin = join.second_last.begin, .end = join.end},
        set_words_(kBlockWords * vectors_in(join.end, kBlockBits)) {}

  JoinEffort run() {
    __builtin_memcpy(common_, join_.open, tables_.duels.words * sizeof(Word));
    for (int at = 0; at < join_.anchor_count; ++at) narrow(common_, join_.anchors[at], common_);
    const int span = range_.end - range_.begin;
    // A longer join repays more care in choosing its duels.
    const int spare = join_.picks_further ? lesser(span / 60, kMaxFurtherDuels) : 0;
    // Excusing samples takes away many of the best duels, and the next best then repay a wider search.
    const int pool = join_.excuses_samples ? lesser(span / 8, 2 * kLargestPool) : lesser(span / 24, kLargestPool);
    picked_count_ = pick_duels(tables_.duels, common_, pool, Lookup::kBits + spare, duels_);
    duel_count_ = lesser(picked_count_, Lookup::kBits);
    const int dominant_genes = find_patterns();
    effort_.joining = (30.0 * span) + 4000;
    effort_.sorting_out = dominant_genes * (join_.anchor_count - 1) * (150 + (100.0 * span / kBlockBits));
    effort_.declined = effort_.sorting_out > 1.5 * effort_.joining;
    if (effort_.declined) return effort_;

    // Peeling by duels that are not in the patterns refutes more pairs, provided that there are enough such duels.
    const int first = picked_count_ - duel_count_ >= 16 ? duel_count_ : 0;
    Peeler peeler(tables_, duels_ + first, picked_count_ - first, range_, join_.second_last.end,
                  join_.sets + set_words_, set_words_);
    peel_.genes = join_.members;
    peel_.rivals = peel_.genes + join_.end + kBlockBits;
    peel_.scratch = peel_.rivals + join_.end + kBlockBits;
    while (peeler.next(peel_)) {
      for (base_ = 0; base_ < peel_.gene_count; base_ += kVectorBits) join_block();
    }
    effort_.sorting_out += 12 * greater(looked_up_ - (1.2 * span), 0.0);
    check_pairs();
    if (dominant_genes > 0) sift_dominant_genes();
    return effort_;
  }

 private:
  static_assert(Lookup::kBits == kMixtures);
  static constexpr int kMaxFurtherDuels = 64;
  static constexpr int kLargestPool = 250;
  static constexpr int kBatch = 256;

  // One word of a rival's partners in the block.
  struct PartnerWord {
    Word bits;
    int word;
    int rival;  // its place
  };

  void narrow(const Word* open, int position, Word* narrowed) const {
    for (int word = 0; word < tables_.duels.words; word += kVectorWords) {
      store(narrowed + word, load<Bits>(open + word) & load<Bits>(losses_of(tables_, position) + word));
    }
  }

  // Also divides the allowed positions between two bit sets: the dominant genes in the first, and the rest in the
  // second. Returns the number of dominant genes.
  int find_patterns() {
    int dominant_genes = 0;
    for (int base = range_.begin / kBlockBits * kBlockBits; base < set_words_ * kWordBits; base += kVectorBits) {
      const Bits allowed = allowed_in(join_.allowed, base, range_);
      // A gene that wins fewer duels than each ordinary gene loses can pair only with a dominant one.
      const Bits hopeful = allowed & ~with_few(base, allowed, Bits{});
      const Bits dominant = with_few(base, hopeful, ~Bits{});
      if (any(hopeful)) find_patterns_from(base);
      for_each_bit(dominant, [&](int, int) { ++dominant_genes; });
      store(join_.sets + (base / kWordBits), dominant);
      store(join_.sets + set_words_ + (base / kWordBits), hopeful & ~dominant);
    }
    return dominant_genes;
  }

  // Those of the genes that win under a sixth of the pattern's duels or, where `flipped` is set, lose that few. The
  // latter are called dominant.
  [[nodiscard]] Bits with_few(int base, Bits genes, Bits flipped) const {
    const int least = duel_count_ / 6;
    if (least == 0) return Bits{};
    const Word* winners = winners_from(tables_, base);
    Counter<4> counter(least - 1);
    for (int at = 0; at < duel_count_ && any(genes); at += 4) {
      genes &= ~counter.add_four([&](int next) {
        return at + next < duel_count_ ? load<Bits>(row(winners, duels_[at + next])) ^ flipped : Bits{};
      });
    }
    return genes;
  }

  void find_patterns_from(int base) const {
    const Word* winners = winners_from(tables_, base);
    const auto losers = [&](int at, int end) { return at < end ? ~load<Bits>(row(winners, duels_[at])) : Bits{}; };
    transpose([&](int at) { return losers(at, duel_count_); }, join_.patterns + base);
    if (picked_count_ > duel_count_) {
      transpose([&](int at) { return losers(duel_count_ + at, picked_count_); }, further_patterns() + base);
    }
  }

  // A second pattern for each gene, of the duels that were picked beyond those that the look-up can hold.
  [[nodiscard]] Word* further_patterns() const {
    return join_.patterns + (static_cast<std::size_t>(set_words_) * kWordBits);
  }

  void join_block() {
    join_.sink->check();
    block_size_ = lesser(kVectorBits, peel_.gene_count - base_);
    has_second_lookup_ = false;
    const int* const places = peel_.genes + base_;
    mark_opposites(places);
    first_.build(join_.patterns, places, block_size_);
    const int from = peel_.mixed ? base_ + 1 : 0;
    for (int rival = from; rival < peel_.rival_count; rival += kBatch) {
      shortlist(rival, lesser(peel_.rival_count - rival, kBatch));
      look_up_duels();
      if (has_mixtures_ && matched_count_ > 0) look_up_mixtures();
      extract();
    }

    looked_up_ += peel_.rival_count - from;
  }

  // With its other sign, a gene wins every duel that it loses, so it would always turn up as its own partner. To leave
  // it out, record each block member's index under the place of its other sign. The indices keep rising from block to
  // block, so an entry left from an earlier block matches nothing.
  void mark_opposites(const int* places) {
    const int* const opposites = tables_.opposites;
    Word* const block_indices = join_.block_indices;
    const Word first = *join_.first_index += kVectorBits;
    for (int index = 0, size = block_size_; index < size; ++index)
      block_indices[opposites[places[index]]] = first + index;
    first_indices_ = first + lane_numbers<Bits>();
  }

  // A bit for every gene of the block except the one with this index.
  [[nodiscard]] Bits all_but(Word index) const {
    constexpr Word kInWord = kVectorBits - kVectorWords;
    const Bits offset = index - first_indices_;
    return (offset & ~kInWord) == 0 ? ~((Bits{} + 1) << ((offset & kInWord) / kVectorWords)) : ~Bits{};
  }

  // Keeps the rivals that may have a partner in the block. Two thirds of the look-up are enough to rule most of them
  // out, and no step here has a branch to mispredict.
  [[gnu::noinline]] void shortlist(int first, int count) {
    const Word* const patterns = join_.patterns;
    const Word* const block_indices = join_.block_indices;
    const int* const places = peel_.rivals + first;
    std::int32_t found[kBatch + kLanes];
    for (int at = 0; at < count; ++at) {
      found[at] =
          static_cast<int>(nonzero_words(first_.partners<8>(patterns[places[at]], all_but(block_indices[places[at]]))));
    }
    store(found + count, Ints{});
    int kept = 0;
    for (int at = 0; at < count; at += kLanes) {
      const unsigned lanes = negative_lanes(load<Ints>(found + at) != 0);
      store(matched_ + kept, compress(lane_numbers<Ints>() + first + at, lanes));
      kept += count_bits(lanes);
    }
    matched_count_ = kept;
  }

  // Sets each matched rival's partners to find(its place, its partners so far), and keeps those that still have some.
  template <class Find>
  void keep_matched(Find find) {
    const int* const places = peel_.rivals;
    int kept = 0;
    for (int at = 0, count = matched_count_; at < count; ++at) {
      const int rival = matched_[at];
      const Bits partners = find(places[rival], partners_[at]);
      partners_[kept] = partners;
      matched_[kept] = rival;
      kept += any(partners) ? 1 : 0;
    }
    matched_count_ = kept;
  }

  [[gnu::noinline]] void look_up_duels() {
    keep_matched([this, patterns = join_.patterns, block_indices = join_.block_indices](int place, const Bits&) {
      return first_.partners(patterns[place], all_but(block_indices[place]));
    });
  }

  [[gnu::noinline]] void look_up_mixtures() {
    const Word* const patterns = join_.mixture_patterns;
    if (!has_second_lookup_) {
      second_.build(patterns, peel_.genes + base_, block_size_);
      has_second_lookup_ = true;
      effort_.sorting_out += 1500;
    }
    effort_.sorting_out += 15.0 * matched_count_;
    keep_matched([&](int place, const Bits& partners) { return second_.partners(patterns[place], partners); });
  }

  // A rival has few partners, so a plain loop over their bits would mostly mispredict its branches. Instead, every word
  // that is not zero goes into a list. Each round takes the lowest bit of each, and keeps the words with bits left.
  void extract() {
    int count = 0;
    for (int at = 0; at < matched_count_; ++at) {
      // A rival that is itself in the block pairs only with those before it.
      const int own_index = peel_.mixed ? matched_[at] - base_ : kVectorBits;
      Bits partners = partners_[at];
      if (own_index < kVectorBits) {
        const Bits earlier = (own_index + kVectorWords - 1 - lane_numbers<Bits>()) / kVectorWords;
        partners &= earlier < kWordBits ? ((Bits{} + 1) << (earlier % kWordBits)) - 1 : ~Bits{};
      }
      for (int word = 0; word < kVectorWords; ++word) {
        waiting_[count] = {.bits = partners[word], .word = word, .rival = peel_.rivals[matched_[at]]};
        count += partners[word] != 0 ? 1 : 0;
      }
    }
    while (count > 0) {
      int kept = 0;
      for (int first = 0; first < count; first += kBatch)
        kept = take_lowest_bits({first, lesser(first + kBatch, count)}, kept);
      count = kept;
    }
  }

  // Moves the words that have bits left to `kept` and on, and returns where they end.
  int take_lowest_bits(Range words, int kept) {
    const int* const block = peel_.genes + base_;
    const int* const originals = join_.originals;
    const Word* const further = further_patterns();
    const Word in_use = picked_count_ > duel_count_ ? ~Word{0} : 0;
    int count = pair_count_;
    int extracted = 0;
    for (int at = words.begin; at < words.end; ++at) {
      PartnerWord entry = waiting_[at];
      const int place = block[(lowest_bit(entry.bits) * kVectorWords) + entry.word];
      const int member = position_at(entry.rival);
      const int partner = position_at(place);
      pairs_[count] = {.first = lesser(member, partner), .second = greater(member, partner)};
      const int is_pair = static_cast<int>(originals[partner] != originals[member]);
      count += is_pair & static_cast<int>((further[entry.rival] & further[place] & in_use) == 0);
      extracted += is_pair;
      entry.bits &= entry.bits - 1;
      waiting_[kept] = entry;
      kept += entry.bits != 0 ? 1 : 0;
    }
    pair_count_ = count;
    if (count >= kBatch) check_pairs();
    effort_.pairs += extracted;
    spend_on_pairs(20.0 * extracted);
    return kept;
  }

  void check_pairs() {
    int count = pair_count_;
    pair_count_ = 0;
    spend_on_pairs(50.0 * count);
    if (join_.anchor_count > 1) count = keep_winners(tables_, common_, pairs_, count, pairs_);
    for (int at = 0; at < join_.anchor_count && count > 0; ++at) {
      alignas(kVectorBytes) Word open[kMaxDuels / kWordBits];
      narrow(join_.open, join_.anchors[at], open);
      const int kept = keep_winners(tables_, open, pairs_, count, winning_pairs_);
      spend_on_pairs((5.0 * count) + (200.0 * kept));
      if (kept > 0) join_.sink->take(join_.anchors[at], winning_pairs_, kept);
    }
  }

  // Making mixtures takes time, so they are brought in only once checking pairs has cost about as much.
  void spend_on_pairs(double cycles) {
    effort_.sorting_out += cycles;
    spent_on_pairs_ += cycles;
    const double price = (30.0 * (range_.end - range_.begin)) + 10000;
    if (has_mixtures_ || spent_on_pairs_ < price) return;
    Mixture mixtures[kMixtures];
    const int count = join_.sink->make_mixtures(common_, mixtures);
    find_mixture_patterns(tables_, mixtures, count, range_, join_.mixture_patterns);
    has_mixtures_ = true;
    effort_.sorting_out += price;
  }

  // A dominant gene wins nearly all the chosen duels, as an anchor does with its other sign, so nearly every other gene
  // would pass as its partner. It is cheaper to fix it beside each anchor, and to sift for the last gene with all the
  // duels that those two lose.
  void sift_dominant_genes() {
    Word* const allowed = join_.sets + set_words_;
    __builtin_memcpy(allowed, join_.allowed, sizeof(Word) * set_words_);
    for (int base = range_.begin / kVectorBits * kVectorBits; base < range_.end; base += kVectorBits) {
      for_each_bit(load<Bits>(join_.sets + (base / kWordBits)), [&](int word, int bit) {
        const int dominant = base + (word * kWordBits) + bit;
        allowed[dominant / kWordBits] &= ~(Word{1} << bit);
        const Range range = {.begin = join_.second_last.begin,
                             .end = dominant < join_.second_last.end ? join_.end : join_.second_last.end};
        for (int at = 0; at < join_.anchor_count; ++at) {
          const int anchor = join_.anchors[at];
          if (anchor < dominant && join_.originals[dominant] != join_.originals[anchor])
            sift_beside(anchor, dominant, allowed, range);
        }
      });
    }
  }

  void sift_beside(int anchor, int dominant, const Word* allowed, Range range) {
    alignas(kVectorBytes) Word open[kMaxDuels / kWordBits];
    narrow(join_.open, anchor, open);
    narrow(open, dominant, open);
    const Sift request = {
        .open = open, .allowed = allowed, .range = range, .matches = 0, .depth = kSiftDepth, .scratch = nullptr};
    const int found = sift(tables_, request, join_.members);
    for (int at = 0; at < found;) {
      const Word lost_mixtures = has_mixtures_ ? join_.mixture_patterns[place_of(dominant)] : 0;
      int count = 0;
      for (; at < found && count < kBatch; ++at) {
        pairs_[count] = {.first = lesser(dominant, join_.members[at]), .second = greater(dominant, join_.members[at])};
        count += (lost_mixtures & join_.mixture_patterns[place_of(join_.members[at])]) == 0 ? 1 : 0;
      }
      join_.sink->take(anchor, pairs_, count);
      spend_on_pairs(200.0 * count);
    }
  }

  Lookup first_;
  Lookup second_;
  Bits partners_[kBatch];
  Bits first_indices_{};                                      // of each word of the block
  alignas(kVectorBytes) Word common_[kMaxDuels / kWordBits];  // the duels that are open with every anchor
  int matched_[kBatch + kLanes];
  int matched_count_ = 0;
  PositionPair pairs_[2 * kBatch];
  PositionPair winning_pairs_[2 * kBatch];
  PartnerWord waiting_[(kBatch * kVectorWords) + 1];
  int pair_count_ = 0;
  int duels_[Lookup::kBits + kMaxFurtherDuels];
  int duel_count_ = 0;
  int picked_count_ = 0;
  Peeler::Peel peel_{};
  int base_ = 0;
  int block_size_ = 0;
  bool has_mixtures_ = false;
  bool has_second_lookup_ = false;
  double spent_on_pairs_ = 0;
  int looked_up_ = 0;

  const TableView& tables_;
  const Join& join_;
  Range range_;
  int set_words_;
  JoinEffort effort_{};
};

inline JoinEffort join(const TableView& tables, const Join& join) { return Joiner(tables, join).run(); }

}  // namespace fewgenes::margin::FEWGENES_TARGET
