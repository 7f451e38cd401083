// Runs the single-precision screen on batches of candidates. Where a few errors are allowed, it also tries leaving out
// each sample that a refutation rests on.
#include "margin/enumerate/candidate_filter.hpp"

#include <algorithm>
#include <utility>

namespace fewgenes::margin {

Prefix::Prefix(const Tables& tables) : tables(&tables) {
  const int duels = tables.view().duels.count;
  std::fill_n(open.begin(), duels / kWordBits, ~Word{0});
  for (int duel = duels / kWordBits * kWordBits; duel < duels; ++duel) set_bit(open.data(), duel);
}

Prefix::Prefix(const Study& study, const Tables& tables, int pattern) : Prefix(tables) {
  for (int gene = 0; gene < study.required(); ++gene) *this = with(study.required_position(gene, pattern));
}

Prefix Prefix::with(int position) const {
  Prefix longer = *this;
  longer.positions[longer.size++] = position;
  longer.narrow(tables->losses(position));
  return longer;
}

void Prefix::narrow(const Word* duels) {
  for (int word = 0, words = tables->words(); word < words; ++word) open[word] &= duels[word];
}

CandidateFilter::CandidateFilter(const Study& study, const Kernel& kernel, const Team& team, Receiver receiver)
    : study_(&study),
      kernel_(&kernel),
      team_(&team),
      view_(study.view()),
      receiver_(std::move(receiver)),
      perfect_(kBatch),
      survivors_(study.positions() + 1),
      tag_scratch_(static_cast<std::size_t>(kClassPadding + 1) * study.classes().stride) {
  if (study.budget() == 0) return;
  set_costs(nullptr);
  slot_scratch_ = Buffer<Word>(((std::size_t{2} * kMaxDuels) + 4) * kBlockWords);
  if (!study.allows_many_errors(study.budget())) return;
  staircase_ = std::make_unique<StaircaseFilter>(study, kernel, team);
  score_scratch_ = Buffer<float>(kScoreRows * study.score_row());
  byte_scratch_ = Buffer<signed char>((kGridGenes + 1) * study.score_row());
}

std::span<const int> CandidateFilter::sift(const Prefix& prefix, const Word* allowed, Range range, Cost budget) {
  const auto matches = static_cast<int>(std::min<Cost>(budget / prefix.tables->duels()->match_cost(), kMaxDuels));

  constexpr int kMatchingDepth = 80;  // later duels seldom enlarge a matching
  const int depth =
      std::min((study_->most_errors(budget) <= kMaxBranching ? kSiftDepth : kMatchingDepth) * (1 + matches), kMaxDuels);
  const Sift sift = {.open = prefix.open.data(),
                     .allowed = allowed,
                     .range = range,
                     .matches = matches,
                     .depth = depth,
                     .scratch = slot_scratch_.data()};
  const std::span survivors(survivors_.data(), kernel_->sift(prefix.tables->view(), sift, survivors_.data()));
  return study_->allows_many_errors(budget) ? thin(prefix, survivors, budget) : survivors;
}

std::span<int> CandidateFilter::thin(const Prefix& prefix, std::span<int> lasts, Cost budget) {
  constexpr std::size_t kFewestForGrid = 4;
  if (prefix.size == 1) lasts = staircase_->thin(prefix.positions[0], budget, lasts);
  if (prefix.size == 0 || lasts.size() < kFewestForGrid) return lasts;
  std::array<SignedGene, kMaxSize> genes{};
  for (int gene = 0; gene < prefix.size; ++gene) genes[gene] = study_->gene(prefix.positions[gene]);
  const Thinning request = {.levels = study_->levels().values(),
                            .prefix = genes.data(),
                            .size = prefix.size + 1,
                            .budget = budget,
                            .stop_check = this,
                            .scores = score_scratch_.data(),
                            .bytes = byte_scratch_.data()};
  const int count = kernel_->thin(study_->classes(), request, lasts.data(), static_cast<int>(lasts.size()));
  return lasts.first(count);
}

void CandidateFilter::add(const Tables& tables, const Positions& positions, int size, Cost budget, Cutoff cutoff) {
  const Candidate candidate = {.positions = positions, .budget = budget, .separates = false};
  size_ = size;
  const Cost errors = study_->most_errors(budget);
  if (errors == 0) {
    add_perfect(candidate.positions, size_, cutoff.gap_without_errors());
  } else if (errors > kMaxBranching) {
    receiver_(std::span(&candidate, 1));
  } else {
    Trial trial{};
    std::ranges::copy(candidate.positions, trial.positions);
    std::array<Trial, 1 << kMaxBranching> covers;
    const int count = kernel_->cover(tables.view(), costs_, budget, size, trial, covers.data());
    if (count == 0) return;
    trials_.insert(trials_.end(), covers.begin(), covers.begin() + count);
    owners_.resize(trials_.size(), static_cast<int>(branching_.size()));
    branching_.push_back({.candidate = candidate, .cutoff = cutoff, .passed = false});
    if (trials_.size() >= kBatch) flush();
  }
}

std::span<const Verdict> CandidateFilter::screen(std::span<const Trial> trials, int size, Witnesses* witnesses) {
  team_->check();
  verdicts_.resize(trials.size());
  if (!trials.empty()) {
    kernel_->screen(view_, size, trials.data(), static_cast<int>(trials.size()), verdicts_.data(), witnesses,
                    tag_scratch_.data());
  }
  return verdicts_;
}

void CandidateFilter::flush() {
  pass_perfect();
  pass_branching();
  if (!passed_.empty()) receiver_(passed_);
}

void CandidateFilter::pass_perfect() {
  const std::span<const Trial> trials(perfect_.data(), std::exchange(perfect_count_, 0));
  const std::span<const Verdict> verdicts = screen(trials, size_);
  passed_.resize(trials.size());
  std::size_t kept = 0;
  for (std::size_t at = 0; at < trials.size(); ++at) {
    passed_[kept] = {
        .positions = std::to_array(trials[at].positions), .budget = 0, .separates = verdicts[at] == Verdict::separates};
    kept += verdicts[at] == Verdict::refuted ? 0 : 1;
  }
  passed_.resize(kept);
}

Cost CandidateFilter::spent(const Trial& trial) const {
  Cost cost = 0;
  for (int at = 0; at < trial.left_out_count; ++at) cost += study_->cost(trial.left_out[at]);
  return cost;
}

// Screens all the trials, replaces each refuted one by the trials that also leave out one sample of its refutation, and
// repeats until none is left.
void CandidateFilter::pass_branching() {
  while (!trials_.empty()) {
    for (std::size_t at = 0; at < trials_.size(); ++at) {
      const Cutoff& cutoff = branching_[owners_[at]].cutoff;
      trials_[at].gap = spent(trials_[at]) == cutoff.cost ? cutoff.gap : 0;
    }
    witnesses_.resize(trials_.size());
    const std::span<const Verdict> verdicts = screen(trials_, size_, witnesses_.data());
    for (std::size_t at = 0; at < trials_.size(); ++at) {
      Branching& owner = branching_[owners_[at]];
      if (verdicts[at] == Verdict::refuted || std::exchange(owner.passed, true)) continue;
      const bool is_perfect = verdicts[at] == Verdict::separates && trials_[at].left_out_count == 0;
      passed_.push_back({.positions = owner.candidate.positions,
                         .budget = is_perfect ? 0 : owner.candidate.budget,
                         .separates = is_perfect});
    }
    for (std::size_t at = 0; at < trials_.size(); ++at) {
      if (!branching_[owners_[at]].passed) branch(trials_[at], witnesses_[at], owners_[at]);
    }
    trials_.swap(next_trials_);
    owners_.swap(next_owners_);
    next_trials_.clear();
    next_owners_.clear();
  }
  branching_.clear();
}

void CandidateFilter::branch(const Trial& trial, const Witnesses& witnesses, int owner) {
  const Cost left = branching_[owner].candidate.budget - spent(trial);
  if (left == 0) return;
  Support samples;
  for (const int sample : std::span(witnesses.samples).first(2 * static_cast<std::size_t>(size_))) {
    if (sample >= 0 && costs_[sample] <= left) samples.add(sample);
  }
  for (const int sample : samples) {
    Trial& next = next_trials_.emplace_back(trial);
    next.left_out[next.left_out_count++] = sample;
    next_owners_.push_back(owner);
  }
}

}  // namespace fewgenes::margin
