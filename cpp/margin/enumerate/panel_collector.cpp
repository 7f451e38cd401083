// Avoids the exact solver wherever it can: a panel that the screen has proved to separate is counted at once, and
// solved only if it may be among the best.
#include "margin/enumerate/panel_collector.hpp"

#include <algorithm>

namespace fewgenes::margin {

PanelCollector::PanelCollector(const Study& study, const Kernel& kernel, const Stage& stage, CompletionFinder& finder,
                               Findings& findings, Team& team, bool streaming)
    : study_(&study),
      stage_(stage),
      finder_(&finder),
      findings_(&findings),
      team_(&team),
      streaming_(streaming),
      solver_(study, kernel, team, &stage.sieve->plain()),
      screener_(study, kernel, team, {}) {}

void PanelCollector::begin(std::span<const Unit> units, int first_number) {
  units_ = units;
  first_number_ = first_number;
  counts_.assign(units.size(), 0);
}

int PanelCollector::unit_of(std::span<const int> positions) const {
  int index = 0;
  for (const Unit& unit : units_.subspan(1)) index += positions[study_->required() + 1] >= unit.second.begin ? 1 : 0;
  return index;
}

std::vector<std::int64_t> PanelCollector::end() {
  if (!outgoing_.empty()) findings_->queue(outgoing_, *team_, streaming_);
  return counts_;
}

void PanelCollector::receive(std::span<const Candidate> candidates) {
  // A minimal panel separates under one choice of signs only, so the screen's proof is enough to count it.
  const bool trusts_screen = study_->options().minimal && study_->required() == 0;
  proved_.clear();
  for (const Candidate& candidate : candidates) {
    if (candidate.budget == 0 && (!belongs_here({}) || (stage_.size > 2 && holds_perfect_pair(candidate)))) continue;
    if (candidate.separates && trusts_screen) {
      std::ranges::copy(candidate.positions, proved_.emplace_back().positions);
    } else {
      counts_[unit_of(candidate.positions)] +=
          solve_and_keep(candidate.positions, cutoff().within(candidate.budget)) ? 1 : 0;
    }
  }
  if (stage_.size == kMaxSize) drop_those_with_perfect_triples();
  count_and_thin_out();
  for (const Trial& trial : proved_) solve_and_keep(std::to_array(trial.positions), {.cost = 0, .gap = trial.gap});
}

bool PanelCollector::holds_perfect_pair(const Candidate& candidate) {
  for (int first = study_->required(); first + 1 < stage_.size; ++first) {
    const Completions& partners = stage_.subsets->partners(candidate.positions[first], cutoff().cost, *finder_);
    for (int second = first + 1; second < stage_.size; ++second) {
      if (partners.limit(candidate.positions[second], 0) < 0) return true;
    }
  }
  return false;
}

void PanelCollector::drop_those_with_perfect_triples() {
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
      if (verdicts[at] == Verdict::refuted || (verdicts[at] == Verdict::unsure && !solver_.cost(triple, 0))) {
        proved_[kept++] = proved_[at];
      }
    }
    proved_.resize(kept);
  }
}

// Counts the proved panels, and then keeps only those whose margin may be wide enough for the table.
void PanelCollector::count_and_thin_out() {
  if (units_.size() == 1) {
    counts_[0] += std::ssize(proved_);
  } else {
    for (const Trial& trial : proved_) ++counts_[unit_of(trial.positions)];
  }
  if (study_->options().top == 0) proved_.clear();
  const Cutoff needed = ranking_cutoff();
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

bool PanelCollector::solve_and_keep(const Positions& positions, Cutoff cutoff) {
  const std::span genes = std::span(positions).first(stage_.size);
  if (!stage_.ranked->empty() && stage_.ranked->contains(solver_.columns_at(genes))) return false;
  // A panel that costs more than any in the table is only counted, so its plane is not needed.
  const Cost dearest_kept = study_->options().top == 0 ? -1 : ranking_cutoff().cost;
  std::optional<Panel> panel = solver_.solved(genes, cutoff, dearest_kept);
  if (!panel || !belongs_here(panel->missed) || !solver_.is_listed(*panel)) return false;
  panel->unit = first_number_ + unit_of(genes);
  if (!study_->options().top) {
    constexpr std::size_t kBatch = 4096;
    solver_.count_loo_errors(*panel);
    outgoing_.push_back(std::move(*panel));
    if (outgoing_.size() == kBatch) findings_->queue(outgoing_, *team_, streaming_);
  } else if (study_->options().top > 0 && !Cutoff{panel->cost, 2 * panel->plane.margin}.is_below(ranking_cutoff())) {
    findings_->rank(std::move(*panel));
  }
  return true;
}

}  // namespace fewgenes::margin
