// Raises the budget in steps until the list is full, so that few panels are solved only to be pushed off it.
#include "margin/enumerate/extension.hpp"

#include <algorithm>

#include "margin/enumerate/candidate_filter.hpp"
#include "margin/solve/panel_solver.hpp"

namespace fewgenes::margin {
namespace {

// One thread's means of extending a panel.
class Extender {
 public:
  Extender(const Study& study, const Kernel& kernel, const Tables& tables, int size, Findings& findings, Team& team)
      : study_(&study),
        tables_(&tables),
        size_(size),
        findings_(&findings),
        solver_(study, kernel, team, &tables),
        filter_(study, kernel, team, [this](std::span<const Candidate> candidates) { receive(candidates); }) {}

  void extend(const Panel& seed, Cost budget) {
    if (study_->options().minimal) budget = std::min(budget, seed.cost - 1);
    budget = std::min(budget, findings_->cutoff(size_).cost);
    if (budget < 0) return;
    Prefix prefix(*tables_);
    for (int gene = 0; gene < seed.size; ++gene)
      prefix = prefix.with(study_->position_of(seed.columns[gene], ((seed.signs >> gene) & 1) != 0));
    const auto original = [&](int position) { return study_->originals()[position]; };
    for (const int last : filter_.sift(prefix, tables_->useful(), study_->free(), budget)) {
      if (std::ranges::count(std::span(prefix.positions).first(prefix.size), original(last), original) == 0)
        filter_.add(*tables_, prefix.followed_by(last), size_, budget, Cutoff::of(findings_->cutoff(size_)));
    }
    filter_.flush();
  }

 private:
  void receive(std::span<const Candidate> candidates) {
    for (const Candidate& candidate : candidates) {
      const std::span positions = std::span(candidate.positions).first(size_);
      if (ranked_.contains(solver_.columns_at(positions))) continue;
      const Cutoff cutoff = Cutoff::of(findings_->cutoff(size_)).within(candidate.budget);
      if (std::optional<Panel> panel = solver_.listed(positions, cutoff)) {
        ranked_.insert(panel->columns);
        findings_->rank(std::move(*panel));
      }
    }
  }

  const Study* study_;
  const Tables* tables_;
  int size_;
  Findings* findings_;
  PanelSolver solver_;
  CandidateFilter filter_;
  ColumnSets ranked_;
};

}  // namespace

void extend_best_panels(Study& study, const Kernel& kernel, const Tables& tables, int size, Findings& findings,
                        Team& team) {
  constexpr int kFewestSeeds = 16;
  constexpr int kMostSeeds = 200;
  constexpr Cost kSteps = 12;
  std::vector<Panel> seeds = findings.best();
  std::erase_if(seeds, [&](const Panel& seed) { return seed.size != size - 1; });
  // Where many smaller panels make no error, so will many of this size, and the scan finds those quickly.
  if (seeds.empty() || seeds.back().cost == 0) return;
  // Among few genes, many seeds would between them try much of the scan, and do so at each step.
  seeds.resize(std::min<std::size_t>(seeds.size(), std::clamp(study.positions() / 4, kFewestSeeds, kMostSeeds)));
  const Cost dearest = seeds.back().cost;
  const Cost step = std::max(dearest / kSteps, study.cheapest_error());
  std::vector<std::unique_ptr<Extender>> extenders(team.threads());
  for (Cost budget = 0; budget < dearest + step && budget - step < findings.cutoff(size).cost; budget += step) {
    if (study.allows_many_errors(budget)) study.fill_levels(study.positions(), team);
    team.for_each(seeds.size(), [&](std::size_t seed, int thread) {
      if (!extenders[thread])
        extenders[thread] = std::make_unique<Extender>(study, kernel, tables, size, findings, team);
      extenders[thread]->extend(seeds[seed], budget);
    });
  }
}

}  // namespace fewgenes::margin
