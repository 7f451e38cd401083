// Decides a candidate exactly: which samples it must miss, its widest plane, and whether it beats its subsets. Every
// listed panel comes from here, and the filters before it only save it work.
#pragma once

#include <map>
#include <optional>
#include <set>
#include <span>
#include <vector>

#include "margin/duels/duels.hpp"
#include "margin/panel.hpp"
#include "margin/solve/margin_lp.hpp"

namespace fewgenes::margin {

class PanelSolver final : MissedSink, StopCheck {
 public:
  // Tables, if given, save linear programs where few errors are allowed.
  PanelSolver(const Study& study, const Kernel& kernel, const Team& team, const Tables* tables = nullptr);

  // What the signed panel at these positions costs, if that is within the budget.
  std::optional<Cost> cost(std::span<const int> positions, Cost budget);

  // The panel, if it reaches the cutoff. Its plane may be left out if it costs more than `dearest_with_plane`.
  std::optional<Panel> solved(std::span<const int> positions, Cutoff cutoff, Cost dearest_with_plane);

  // Whether a solved panel beats its subsets, and is at its best with these signs. So of all the signed forms of a
  // panel, at most one is listed.
  bool is_listed(Panel& panel) { return beats_subsets(panel) && !is_beaten_by_other_signs(panel); }

  std::optional<Panel> listed(std::span<const int> positions, Cutoff cutoff) {
    std::optional<Panel> panel = solved(positions, cutoff, cutoff.cost);
    return panel && is_listed(*panel) ? panel : std::nullopt;
  }

  [[nodiscard]] std::array<int, kMaxSize> columns_at(std::span<const int> positions) const {
    return panel_at(positions).columns;
  }

  void count_loo_errors(Panel& panel);

 private:
  [[nodiscard]] Panel panel_at(std::span<const int> positions) const;
  [[nodiscard]] Signs rival_signs(const Panel& panel) const;
  [[nodiscard]] bool is_required(int column) const;
  bool may_reach(const Panel& panel, Cutoff& cutoff);
  // The least cost of a subset, or some cost above the budget if that is more.
  Cost subset_cost(const Panel& subset, Cost budget);
  bool beats_subsets(const Panel& panel);
  bool is_beaten_by_other_signs(Panel& panel);

  // Gives the panel its least cost within the budget and the widest plane at that cost, or returns false.
  bool fit(Panel& panel, Cost budget);
  // The second half of that, once the choices are found.
  void choose_widest(Panel& panel);
  // Fills `choices_` with the cheapest sets of samples to leave out, and lowers `budget_` to their cost.
  bool find_choices(const Panel& panel, Cost budget);
  bool find_choices_within(const Panel& panel, Cost budget);
  // For a few errors: sets of samples to branch from, of which every choice within the budget holds one.
  std::span<const Trial> first_branches(const Panel& panel, Cost budget);
  void branch_from(std::span<const int> missed);
  // More than the budget if no plane within it leaves this gap. Otherwise a guess at the cost, which is the better the
  // smaller `least_gain` is.
  Cost guess_cost(const Panel& panel, Cost budget, Cost least_gain, double gap = 0);
  bool may_fit(const Panel& panel, Cost budget, double gap = 0) {
    return guess_cost(panel, budget, budget + 1, gap) <= budget;
  }
  // It lasts until the next call.
  PlaneSearch plane_search(const Panel& panel, Cost budget, double gap);
  Cost visit(const Word* missed) override;
  bool is_covered(const Word* missed) override;
  void check() override { team_->check(); }
  // Returns the samples that refute the panel as it stands, if any do.
  std::optional<Support> branch(Cost spent);
  [[nodiscard]] bool comes_first(const Panel& a, const Panel& b) const;
  Plane refit(const Panel& panel);

  const Study* study_;
  const Kernel* kernel_;
  const Team* team_;
  const Tables* tables_;
  MarginLp lp_;
  // What signed subsets cost, since many panels share the few good ones.
  struct KnownCost {
    Cost at_least = 0;
    bool is_exact = false;
  };
  std::map<std::pair<std::array<int, kMaxSize>, Signs>, KnownCost> subset_costs_;
  Signs signs_ = 0;
  Cost budget_ = 0;
  std::array<Trial, 1 << kMaxBranching> covers_{};
  std::vector<int> left_out_;
  std::vector<char> pinned_;  // samples that this branch keeps, since an earlier one tried leaving them out
  std::set<std::vector<int>> choices_;
  std::size_t sample_words_;   // in a bit set of samples
  std::vector<Word> visited_;  // sets of samples that have been branched from, end to end
  std::array<SignedGene, kMaxSize> genes_{};
  Buffer<float> score_scratch_;
  Buffer<Word> mark_scratch_;
};

}  // namespace fewgenes::margin
