#include "clerk.hpp"

#include <algorithm>

namespace fewgenes {

Clerk::Clerk(const Study& study, const Kernel& kernel, const Stage& stage, CompletionFinder& finder, Findings& findings,
             Team& team, bool has_taker)
    : study_(&study),
      stage_(stage),
      finder_(&finder),
      findings_(&findings),
      team_(&team),
      has_taker_(has_taker),
      judge_(study, kernel, team),
      screener_(study, kernel, team, {}) {}

void Clerk::begin(int unit) {
  unit_ = unit;
  count_ = 0;
}

std::int64_t Clerk::end() {
  if (!outgoing_.empty()) findings_->queue(outgoing_, *team_, has_taker_);
  return count_;
}

void Clerk::receive(std::span<const Candidate> candidates) {
  // A minimal panel separates under one choice of signs only, so the screen's proof is enough to count it.
  const bool trusts_screen = study_->options().minimal && study_->required() == 0;
  proved_.clear();
  for (const Candidate& candidate : candidates) {
    if (candidate.budget == 0 && (!is_its_turn({}) || (stage_.size > 2 && holds_perfect_pair(candidate)))) continue;
    if (candidate.separates && trusts_screen) {
      std::ranges::copy(candidate.positions, proved_.emplace_back().positions);
    } else {
      const Bar needed = bar();
      const bool listed =
          judge(candidate.positions, candidate.budget < needed.cost ? Bar{candidate.budget, 0} : needed);
      count_ += listed ? 1 : 0;
    }
  }
  if (stage_.size == kMaxSize) drop_those_with_perfect_triples();
  count_and_thin_out();
  for (const Trial& trial : proved_) judge(std::to_array(trial.positions), {.cost = 0, .gap = trial.gap});
}

bool Clerk::holds_perfect_pair(const Candidate& candidate) {
  for (int first = study_->required(); first + 1 < stage_.size; ++first) {
    const Completions& partners = stage_.subsets->partners(candidate.positions[first], bar().cost, *finder_);
    for (int second = first + 1; second < stage_.size; ++second) {
      if (partners.limit(candidate.positions[second], 0) < 0) return true;
    }
  }
  return false;
}

void Clerk::drop_those_with_perfect_triples() {
  // The last gene is the weakest, so the triple without it is the likeliest to separate.
  for (int dropped = kMaxSize - 1; dropped >= 0; --dropped) {
    triples_.assign(proved_.size(), {});
    for (std::size_t at = 0; at < proved_.size(); ++at) {
      std::ranges::remove_copy(proved_[at].positions, triples_[at].positions, proved_[at].positions[dropped]);
    }
    const std::span<const Verdict> verdicts = screener_.screen(triples_, kMaxSize - 1);
    std::size_t kept = 0;
    for (std::size_t at = 0; at < proved_.size(); ++at) {
      const std::span<const int> triple(triples_[at].positions, kMaxSize - 1);
      if (verdicts[at] == Verdict::refuted || (verdicts[at] == Verdict::unsure && !judge_.cost(triple, 0))) {
        proved_[kept++] = proved_[at];
      }
    }
    proved_.resize(kept);
  }
}

// Leaves only those that may be wide enough to be kept.
void Clerk::count_and_thin_out() {
  count_ += std::ssize(proved_);
  if (study_->options().top == 0) proved_.clear();
  const Bar needed = ranking_bar();
  if (needed.cost > 0 || needed.gap == 0) return;
  for (Trial& trial : proved_) trial.gap = needed.gap;
  if (study_->options().prunes()) return;
  const std::span<const Verdict> verdicts = screener_.screen(proved_, stage_.size);
  std::size_t kept = 0;
  for (std::size_t at = 0; at < proved_.size(); ++at) {
    if (verdicts[at] != Verdict::refuted) proved_[kept++] = proved_[at];
  }
  proved_.resize(kept);
}

bool Clerk::judge(const Positions& positions, Bar bar) {
  std::optional<Panel> panel = judge_.listed(std::span(positions).first(stage_.size), bar);
  if (!panel || !is_its_turn(panel->missed)) return false;
  panel->unit = unit_;
  if (!study_->options().top) {
    constexpr std::size_t kDelivery = 4096;
    judge_.count_loo_errors(*panel);
    outgoing_.push_back(std::move(*panel));
    if (outgoing_.size() == kDelivery) findings_->queue(outgoing_, *team_, has_taker_);
  } else if (study_->options().top > 0 && !Bar{panel->cost, 2 * panel->plane.margin}.is_below(ranking_bar())) {
    findings_->rank(std::move(*panel));
  }
  return true;
}

}  // namespace fewgenes
