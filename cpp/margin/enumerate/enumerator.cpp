// Chooses between the two forms of the sieve, the sift for one last gene and the join for two, and skips the panels
// that hold a smaller one which is as good.
#include "margin/enumerate/enumerator.hpp"

#include <algorithm>

#include "margin/duels/mixtures.hpp"

namespace fewgenes::margin {

namespace {

// In a smaller study, excusing some parts leaves so few samples that nearly every panel gets through the join.
constexpr int kFewestSamplesToPartition = 30;

// Up to this many errors, a matching of duels refutes pairs more quickly than the staircase.
constexpr Cost kMostErrorsToMatch = 12;

}  // namespace

Enumerator::Enumerator(const Study& study, const Kernel& kernel, const Stage& stage, Findings& findings, Team& team,
                       bool streaming)
    : study_(&study),
      kernel_(&kernel),
      stage_(stage),
      team_(&team),
      free_genes_(stage.size - study.required()),
      fineness_(study),
      finder_(study, kernel, team),
      collector_(study, kernel, stage, finder_, findings, team, streaming),
      filter_(study, kernel, team, [this](std::span<const Candidate> candidates) { collector_.receive(candidates); }) {
  if (free_genes_ < 3) return;
  const std::size_t list = study.positions() + kBlockBits;
  patterns_ = Buffer<Word>(2 * list, 0);
  mixture_patterns_ = Buffer<Word>(list, 0);
  members_ = Buffer<int>(3 * list, 0);
  block_indices_ = Buffer<Word>(list, 0);
  sets_ = Buffer<Word>(std::size_t{4} * words_for(study.positions()), 0);
}

std::vector<std::int64_t> Enumerator::run_units(std::span<const Unit> units, int first_number,
                                                std::atomic<double>& covered) {
  second_ = {units.front().second.begin, units.back().second.end};
  covered_ = &covered;
  collector_.begin(units, first_number);
  const std::shared_ptr<const Tables> tables = stage_.sieve->tables_for(collector_.cutoff());
  allowed_[0].assign(tables->useful(), tables->useful() + words_for(study_->positions()));
  stage_.subsets->singles().remove_perfect_from(allowed_[0]);
  for (int pattern = 0; pattern < study_->patterns(); ++pattern) {
    const Prefix required(*study_, *tables, pattern);
    const Cost budget = stage_.subsets->limit(collector_.cutoff().cost);
    if (free_genes_ == 0) {
      const Candidate candidate = {.positions = required.positions, .budget = budget, .separates = false};
      collector_.receive(std::span(&candidate, 1));
    } else if (budget >= 0) {
      descend(required, 0, units.front().first, budget);
    }
  }
  filter_.flush();
  return collector_.end();
}

void Enumerator::descend(const Prefix& prefix, int depth, Range range, Cost budget) {
  const int remaining = free_genes_ - depth;
  const Range next = depth == 0 ? second_ : Range{0, stage_.end};
  if (remaining == 1) {
    sift_for_last(prefix, depth, range, budget);
    return;
  }
  if (free_genes_ == 2 && budget == 0) {
    sift_for_pairs(prefix, range);
    return;
  }
  if (stage_.size == 2 && study_->most_errors(budget) > kMostErrorsToMatch) {
    climb_for_pairs(prefix, range, budget);
    return;
  }
  if (remaining == 3 &&
      study_->most_errors(budget) <= (study_->matrix().samples() >= kFewestSamplesToPartition ? kMaxBranching : 0)) {
    join_for_last_two(prefix, depth, range, next, budget);
    return;
  }
  for (int position = range.begin; position < range.end; ++position) {
    if (!has_bit(allowed_[depth].data(), position)) continue;
    team_->check();
    const Cost left =
        limit(std::span(prefix.positions).first(prefix.size), position, std::min(budget, collector_.cutoff().cost));
    if (left < 0) continue;
    allow_after(position, allowed_[depth], allowed_[depth + 1]);
    descend(prefix.with(position), depth + 1, {std::max(next.begin, position + 1), next.end}, left);
  }
}

void Enumerator::sift_for_last(const Prefix& prefix, int depth, Range range, Cost budget) {
  const std::span<const int> survivors = filter_.sift(prefix, allowed_[depth].data(), range, budget);
  if (budget == 0) {
    const double gap = collector_.cutoff().gap_without_errors();
    for (const int last : survivors) filter_.add_perfect(prefix.followed_by(last), stage_.size, gap);
  } else {
    for (const int last : survivors) add_with_errors(*prefix.tables, prefix.followed_by(last), prefix.size, budget);
  }
  count_covered(std::max(range.end - range.begin, 0));
}

// Anchors that lose enough duels in common share one sift, and only its survivors are tried with each anchor.
void Enumerator::sift_for_pairs(const Prefix& required, Range anchors) {
  constexpr int kLeastCommon = 28;
  constexpr std::size_t kWindow = 16;  // looking further for a group costs more than it saves
  anchors_.clear();
  for (int anchor = anchors.begin; anchor < anchors.end; ++anchor) {
    if (has_bit(allowed_[0].data(), anchor)) anchors_.push_back(anchor);
  }
  groups_.clear();
  for (std::span<int> rest = anchors_; !rest.empty(); rest = rest.subspan(groups_.back().size())) {
    const int size = kernel_->gather_group(required.tables->view(), required.open.data(), rest.data(),
                                           static_cast<int>(std::min(rest.size(), kWindow)), kLeastCommon);
    groups_.emplace_back(rest.first(size));
  }
  // All groups meet one stretch of partners before the next, so that its part of the table stays in the cache.
  constexpr int kStretch = 32 * kBlockBits;
  for (int begin = anchors.begin / kBlockBits * kBlockBits; begin < stage_.end; begin += kStretch) {
    for (const std::span<const int> group : groups_) {
      team_->check();
      sift_group(required, group, {begin, std::min(begin + kStretch, stage_.end)});
    }
  }
}

void Enumerator::sift_group(const Prefix& required, std::span<const int> anchors, Range partners) {
  Prefix common = required;
  for (const int anchor : anchors) common.narrow(required.tables->losses(anchor));
  const std::span<const int> survivors = filter_.sift(
      common, allowed_[0].data(), {std::max(std::ranges::min(anchors) + 1, partners.begin), partners.end}, 0);
  lasts_.resize(std::max(lasts_.size(), survivors.size()));
  const double gap = collector_.cutoff().gap_without_errors();
  const int* originals = study_->originals();
  for (const int anchor : anchors) {
    const Prefix prefix = required.with(anchor);
    std::span<const int> lasts = survivors;
    if (anchors.size() > 1) {
      lasts = std::span(lasts_).first(kernel_->keep_winners(prefix.tables->view(), prefix.open.data(), survivors.data(),
                                                            static_cast<int>(survivors.size()), lasts_.data()));
    }
    for (const int last : lasts) {
      if (last > anchor && originals[last] != originals[anchor])
        filter_.add_perfect(prefix.followed_by(last), stage_.size, gap);
    }
    count_covered(std::max(partners.end - std::max(anchor + 1, partners.begin), 0));
  }
}

// With many errors a matching of duels is slow and weak, so the staircase takes the place of the sift.
void Enumerator::climb_for_pairs(const Prefix& empty, Range anchors, Cost budget) {
  const Word* allowed = allowed_[0].data();
  const int* originals = study_->originals();
  for (int next = anchors.begin; next < anchors.end;) {
    const int begin = next;
    std::size_t count = 0;
    for (; next < anchors.end && count < climbers_.size(); ++next) {
      if (!has_bit(allowed, next)) continue;
      climbers_[count].position = next;
      climbers_[count++].budget = limit({}, next, std::min(budget, collector_.cutoff().cost));
    }
    lasts_.clear();
    for (int last = begin + 1; last < stage_.end; ++last) {
      if (has_bit(allowed, last)) lasts_.push_back(last);
    }
    filter_.staircase().sift(std::span(climbers_).first(count), lasts_);
    for (StaircaseFilter::Anchor& anchor : std::span(climbers_).first(count)) {
      std::erase_if(anchor.survivors,
                    [&](int last) { return last <= anchor.position || originals[last] == originals[anchor.position]; });
      const Prefix prefix = empty.with(anchor.position);
      for (const int last : filter_.thin(prefix, anchor.survivors, std::min(anchor.budget, collector_.cutoff().cost)))
        add_with_errors(*prefix.tables, prefix.followed_by(last), prefix.size, anchor.budget);
      count_covered(stage_.end - anchor.position - 1);
    }
  }
}

// The first `known` genes are already reflected in the budget.
void Enumerator::add_with_errors(const Tables& tables, const Positions& positions, int known, Cost budget) {
  const Cutoff cutoff = collector_.cutoff();
  budget = std::min(budget, cutoff.cost);
  for (int gene = known; gene < stage_.size; ++gene)
    budget = limit(std::span(positions).first(gene), positions[gene], budget);
  if (budget >= 0) filter_.add(tables, positions, stage_.size, budget, cutoff);
}

void Enumerator::join_for_last_two(const Prefix& prefix, int depth, Range anchors, Range second_last, Cost budget) {
  const int errors = static_cast<int>(study_->most_errors(budget));
  const ErrorPartition& partition = stage_.sieve->partition(errors, fineness_.prime());
  tally_ = {};
  for (const ExcusedParts& excused : partition.choices()) {
    Prefix excusing = prefix;
    excusing.narrow(excused.duels.data());
    joining_ = {.prefix = &excusing,
                .excused = &excused,
                .budget = budget,
                .anchors = {},
                .share = 1.0 / static_cast<double>(partition.choices().size())};
    if (errors > 0) excuse(&partition, &excused);
    join_anchors(depth, anchors, second_last);
  }
  if (errors == 0) return;
  excuse(nullptr, nullptr);
  fineness_.adapt_to(errors, tally_.cycles, tally_.survivors);
  constexpr double kCyclesPerPair = 400;  // what a pair that passes the look-up is worth, as measured
  picks_further_ = kCyclesPerPair * tally_.pairs > tally_.cycles;
}

void Enumerator::excuse(const ErrorPartition* partition, const ExcusedParts* excused) {
  filter_.flush();
  filter_.set_costs(excused != nullptr ? excused->costs.data() : nullptr);
  collector_.set_excused(partition, excused);
}

void Enumerator::join_anchors(int depth, Range anchors, Range second_last) {
  const Prefix& prefix = *joining_.prefix;
  anchors_.clear();
  for (int anchor = anchors.begin; anchor < anchors.end; ++anchor) {
    if (!has_bit(allowed_[depth].data(), anchor)) continue;
    if (!partners(anchor).has_perfect()) {
      anchors_.push_back(anchor);
    } else {
      // A gene that separates together with this anchor would pair with every other gene. So this anchor gets a join of
      // its own, from which such genes are left out.
      allow_after(anchor, allowed_[depth], allowed_[depth + 1]);
      join_group(std::span(&anchor, 1), allowed_[depth + 1].data(), second_last);
    }
  }
  for (std::span<int> rest = anchors_; !rest.empty();) {
    const int size = kernel_->gather_group(prefix.tables->view(), prefix.open.data(), rest.data(),
                                           static_cast<int>(rest.size()), stage_.sieve->group_size().least_common());
    join_group(rest.first(size), allowed_[depth].data(), second_last);
    rest = rest.subspan(size);
  }
}

void Enumerator::join_group(std::span<const int> anchors, const Word* allowed, Range second_last) {
  second_last.begin = std::max(second_last.begin, std::ranges::min(anchors) + 1);
  if (second_last.begin >= second_last.end) return;
  joining_.anchors = anchors;
  const JoinEffort effort =
      kernel_->join(joining_.prefix->tables->view(), {.open = joining_.prefix->open.data(),
                                                      .anchors = anchors.data(),
                                                      .anchor_count = static_cast<int>(anchors.size()),
                                                      .allowed = allowed,
                                                      .originals = study_->originals(),
                                                      .second_last = second_last,
                                                      .end = stage_.end,
                                                      .picks_further = picks_further_ || joining_.budget == 0,
                                                      .excuses_samples = study_->most_errors(joining_.budget) > 0,
                                                      .sink = this,
                                                      .patterns = patterns_.data(),
                                                      .mixture_patterns = mixture_patterns_.data(),
                                                      .members = members_.data(),
                                                      .block_indices = block_indices_.data(),
                                                      .first_index = &first_index_,
                                                      .sets = sets_.data()});
  stage_.sieve->group_size().adapt_to(effort, anchors.size());
  tally_.cycles += effort.joining;
  tally_.pairs += effort.pairs;
  if (effort.declined) {
    join_group(anchors.first(anchors.size() / 2), allowed, second_last);
    join_group(anchors.subspan(anchors.size() / 2), allowed, second_last);
    return;
  }
  for (const int anchor : anchors)
    count_covered(joining_.share * count_panels({anchor, anchor + 1}, second_last, stage_.end, 3));
}

int Enumerator::make_mixtures(const Word* common, Mixture* mixtures) {
  const Prefix& prefix = *joining_.prefix;
  std::vector<int> fixed(joining_.anchors.begin(), joining_.anchors.end());
  fixed.insert(fixed.end(), prefix.positions.begin(), prefix.positions.begin() + prefix.size);
  return margin::make_mixtures(*prefix.tables, fixed, common, joining_.excused->duels.data(), mixtures);
}

void Enumerator::take(int anchor, const PositionPair* pairs, int count) {
  const Prefix& prefix = *joining_.prefix;
  const double gap = collector_.cutoff().gap_without_errors();
  tally_.survivors += count;
  Positions positions = prefix.followed_by(anchor);
  const int* originals = study_->originals();
  for (const PositionPair pair : std::span(pairs, count)) {
    if (pair.first <= anchor || originals[pair.first] == originals[anchor] ||
        originals[pair.second] == originals[anchor] || originals[pair.first] == originals[pair.second]) {
      continue;
    }
    positions[prefix.size + 1] = pair.first;
    positions[prefix.size + 2] = pair.second;
    if (joining_.budget == 0) {
      if (!stage_.subsets->is_known_pair(pair.first, pair.second)) filter_.add_perfect(positions, stage_.size, gap);
    } else {
      add_with_errors(*prefix.tables, positions, prefix.size, joining_.budget);
    }
  }
}

Cost Enumerator::limit(std::span<const int> before, int position, Cost budget) {
  budget = stage_.subsets->singles().limit(position, budget);
  for (const int earlier : before.subspan(study_->required())) budget = partners(earlier).limit(position, budget);
  return budget;
}

void Enumerator::allow_after(int position, const std::vector<Word>& before, std::vector<Word>& after) {
  after = before;
  partners(position).remove_perfect_from(after);
  for (int originals = study_->next_copy(position); originals >= 0; originals = study_->next_copy(originals))
    clear_bit(after.data(), originals);
}

void Enumerator::count_covered(double panels) {
  covered_->store(covered_->load(std::memory_order_relaxed) + (panels / study_->patterns()), std::memory_order_relaxed);
}

}  // namespace fewgenes::margin
