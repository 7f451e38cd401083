// Searches for the cheapest samples to leave out. With few errors it branches on the samples of each refutation, and
// with many it searches boxes of planes, or cells where the boxes are stuck (cells.hpp).
#include "margin/solve/panel_solver.hpp"

#include <algorithm>
#include <numeric>

#include "margin/solve/cells.hpp"
#include "margin/solve/threshold.hpp"

namespace fewgenes::margin {
namespace {

// With minimal=False, a panel must be wider than its subsets by more than this share.
constexpr double kWider = 1e-9;

// Whether test(flips) holds for some subset of the bits of `mask`, the empty one first.
template <class Test>
bool any_flips(Signs mask, Test test) {
  for (Signs flips = 0; flips <= mask; ++flips) {
    if ((flips & ~mask) == 0 && test(flips)) return true;
  }
  return false;
}

Signs without_bit(Signs bits, int index) { return (bits & ((1U << index) - 1)) | (bits >> (index + 1) << index); }

std::span<const int> columns_of(const Panel& panel) { return std::span(panel.columns).first(panel.size); }

Panel without_gene(const Panel& panel, int dropped) {
  Panel subset;
  subset.size = panel.size - 1;
  subset.signs = without_bit(panel.signs, dropped);
  std::ranges::remove_copy(columns_of(panel), subset.columns.begin(), panel.columns[dropped]);
  return subset;
}

}  // namespace

PanelSolver::PanelSolver(const Study& study, const Kernel& kernel, const Team& team, const Tables* tables)
    : study_(&study),
      kernel_(&kernel),
      team_(&team),
      tables_(tables),
      lp_(study),
      pinned_(study.classes().stride),
      sample_words_(round_up(study.classes().stride, kWordBits) / kWordBits) {
  if (!study.allows_many_errors(study.budget())) return;
  score_scratch_ = Buffer<float>(kScoreRows * study.score_row());
  mark_scratch_ = Buffer<Word>(std::size_t{2} * kScoreRows * sample_words_);
}

Panel PanelSolver::panel_at(std::span<const int> positions) const {
  Panel panel;
  panel.size = static_cast<int>(positions.size());
  for (const int position : positions) {
    const SignedGene& gene = study_->gene(position);
    const auto place = std::ranges::count_if(positions, [&](int p) { return study_->gene(p).column < gene.column; });
    panel.columns[place] = gene.column;
    panel.signs |= (gene.sign < 0 ? 1U : 0U) << place;
  }
  return panel;
}

std::optional<Cost> PanelSolver::cost(std::span<const int> positions, Cost budget) {
  return find_choices(panel_at(positions), budget) ? std::optional(budget_) : std::nullopt;
}

std::optional<Panel> PanelSolver::solved(std::span<const int> positions, Cutoff cutoff, Cost dearest_with_plane) {
  Panel panel = panel_at(positions);
  if (study_->allows_many_errors(cutoff.cost) && !may_reach(panel, cutoff)) return std::nullopt;
  if (!find_choices(panel, cutoff.cost)) return std::nullopt;
  if (budget_ > dearest_with_plane && choices_.size() == 1 && cutoff.gap == 0 && study_->options().minimal) {
    panel.cost = budget_;
    panel.missed = *choices_.begin();
    return panel;
  }
  choose_widest(panel);
  if (panel.cost == cutoff.cost && 2 * panel.plane.margin < cutoff.gap) return std::nullopt;
  return panel;
}

bool PanelSolver::is_required(int column) const { return std::ranges::count(study_->options().required, column) != 0; }

// With many errors the exact search is slow, so every quick test comes before it. A minimal panel's cutoff is raised to
// what its subsets demand.
bool PanelSolver::may_reach(const Panel& panel, Cutoff& cutoff) {
  if (!may_fit(panel, cutoff.cost)) return false;
  for (int dropped = 0; dropped < panel.size && panel.size > 1 && study_->options().minimal; ++dropped) {
    if (is_required(panel.columns[dropped])) continue;
    const Cost cost = subset_cost(without_gene(panel, dropped), cutoff.cost);
    if (cost <= cutoff.cost) cutoff = {.cost = cost - 1, .gap = 0};
    if (cutoff.cost < 0) return false;
  }
  return cutoff.gap == 0 || may_fit(panel, cutoff.cost - 1) || may_fit(panel, cutoff.cost, cutoff.gap);
}

Cost PanelSolver::subset_cost(const Panel& subset, Cost budget) {
  constexpr std::size_t kMostKnown = 50'000;
  if (budget == 0) return find_choices(subset, 0) ? 0 : 1;
  if (!study_->allows_many_errors(budget) && first_branches(subset, budget).empty()) return budget + 1;
  if (subset_costs_.size() == kMostKnown) subset_costs_.clear();
  // The bit above the signs tells the size.
  KnownCost& known = subset_costs_[{subset.columns, subset.signs | (1U << subset.size)}];
  if (!known.is_exact && known.at_least <= budget) {
    known.is_exact = find_choices(subset, budget);
    known.at_least = known.is_exact ? budget_ : budget + 1;
  }
  return known.at_least;
}

// The genes whose other sign must also be tried. A panel with no errors needs that only for its required genes. Its gap
// is concave in the weights, so if another sign of a free gene did better, a weight of zero would do as well, and the
// check of subsets finds that.
Signs PanelSolver::rival_signs(const Panel& panel) const {
  Signs mask = 0;
  for (int gene = 0; gene < panel.size && !study_->options().up_only; ++gene) {
    if (panel.cost > 0 || is_required(panel.columns[gene])) mask |= 1U << gene;
  }
  return mask;
}

bool PanelSolver::is_beaten_by_other_signs(Panel& panel) {
  Panel rival;
  rival.size = panel.size;
  rival.columns = panel.columns;
  return any_flips(rival_signs(panel), [&](Signs flips) {
    rival.signs = panel.signs ^ flips;
    if (flips == 0 || !fit(rival, panel.cost)) return false;
    if (panel.plane.support.empty()) fit(panel, panel.cost);
    return comes_first(rival, panel);
  });
}

// Adding a gene never makes a panel worse, so only the subsets that lack one gene need a look.
bool PanelSolver::beats_subsets(const Panel& panel) {
  for (int dropped = 0; dropped < panel.size && panel.size > 1; ++dropped) {
    if (is_required(panel.columns[dropped])) continue;
    Panel subset = without_gene(panel, dropped);
    const bool matched = any_flips(without_bit(rival_signs(panel), dropped), [&](Signs flips) {
      subset.signs = without_bit(panel.signs, dropped) ^ flips;
      if (study_->options().minimal) return subset_cost(subset, panel.cost) <= panel.cost;
      return fit(subset, panel.cost) &&
             (subset.cost < panel.cost || panel.plane.margin <= subset.plane.margin * (1 + kWider));
    });
    if (matched) return false;
  }
  return true;
}

bool PanelSolver::comes_first(const Panel& a, const Panel& b) const {
  if (a.cost != b.cost || a.merit_key != b.merit_key) return a < b;
  if (a.missed == b.missed) return a.signs < b.signs;
  const auto row = [&](int sample) { return study_->row(sample); };
  return std::ranges::lexicographical_compare(a.missed, b.missed, {}, row, row);
}

bool PanelSolver::fit(Panel& panel, Cost budget) {
  if (!find_choices(panel, budget)) return false;
  choose_widest(panel);
  return true;
}

void PanelSolver::choose_widest(Panel& panel) {
  panel.cost = budget_;
  Panel trial = panel;
  for (const std::vector<int>& missed : choices_) {
    team_->check();
    for (const int sample : missed) lp_.leave_out(sample);
    trial.plane = lp_.widest(panel.signs);
    for (const int sample : missed) lp_.put_back(sample);
    trial.merit_key = merit_key(trial.plane.margin);
    trial.missed = missed;
    if (&missed == &*choices_.begin() || comes_first(trial, panel)) panel = trial;
  }
}

std::span<const Trial> PanelSolver::first_branches(const Panel& panel, Cost budget) {
  Trial trial{};
  bool is_in_tables = tables_ != nullptr && budget > 0;
  for (int gene = 0; gene < panel.size && is_in_tables; ++gene) {
    trial.positions[gene] = study_->position_of(panel.columns[gene], ((panel.signs >> gene) & 1) != 0);
    is_in_tables = trial.positions[gene] >= 0;
  }
  covers_[0] = trial;
  return std::span(covers_).first(
      is_in_tables ? kernel_->cover(tables_->view(), study_->costs(), budget, panel.size, trial, covers_.data()) : 1);
}

PlaneSearch PanelSolver::plane_search(const Panel& panel, Cost budget, double gap) {
  for (int at = 0; at < panel.size; ++at) {
    SignedGene& gene = genes_[at] = study_->signed_gene(panel.columns[at], ((panel.signs >> at) & 1) != 0);
    if (gap > 0) gene.touch = gap * gene.unit;
  }
  team_->check();
  return {.genes = genes_.data(),
          .size = panel.size,
          .budget = budget,
          .least_gain = 0,
          .sink = nullptr,
          .stop_check = this,
          .scores = score_scratch_.data(),
          .marks = mark_scratch_.data()};
}

Cost PanelSolver::guess_cost(const Panel& panel, Cost budget, Cost least_gain, double gap) {
  PlaneSearch search = plane_search(panel, budget, gap);
  search.least_gain = least_gain;
  const BoxOutcome outcome = kernel_->search_boxes(study_->classes(), search);
  if (!outcome.is_stuck) return outcome.cost;
  return panel.size == 1 ? cheapest_threshold(*study_, genes_[0]) : kernel_->bisect(study_->view(), search);
}

bool PanelSolver::find_choices(const Panel& panel, Cost budget) {
  if (!study_->allows_many_errors(budget)) return find_choices_within(panel, budget);
  // The exact search is far quicker with a tight budget. So it starts from a guess, which is seldom too low.
  Cost allowed = guess_cost(panel, budget, study_->cheapest_error());
  if (allowed > budget) return false;
  for (Cost step = study_->cheapest_error(); !find_choices_within(panel, allowed); step *= 4) {
    if (allowed == budget) return false;
    allowed = std::min(allowed + step, budget);
  }
  return true;
}

bool PanelSolver::find_choices_within(const Panel& panel, Cost budget) {
  signs_ = panel.signs;
  choices_.clear();
  budget_ = budget;
  if (!study_->allows_many_errors(budget)) {
    for (const Trial& trial : first_branches(panel, budget)) {
      lp_.load(columns_of(panel));
      branch_from(std::span(trial.left_out, trial.left_out_count));
    }
    return !choices_.empty();
  }
  lp_.load(columns_of(panel));
  visited_.clear();
  PlaneSearch search = plane_search(panel, budget, 0);
  search.sink = this;
  if (kernel_->search_boxes(study_->classes(), search).is_stuck) {
    std::vector<Word> set(sample_words_);
    visit_cells(*study_, lp_, signs_, budget_, *team_, [&](std::span<const int> missed) {
      std::ranges::fill(set, 0);
      for (const int sample : missed) set_bit(set.data(), sample);
      return is_covered(set.data()) ? budget_ : visit(set.data());
    });
  }
  return !choices_.empty();
}

// Branching from a set of samples finds every choice that contains it, so a larger set need not be tried after it.
bool PanelSolver::is_covered(const Word* missed) {
  const auto holds = [](Word set, Word subset) { return (subset & ~set) == 0; };
  for (std::size_t end = visited_.size(); end > 0; end -= sample_words_) {
    if (std::equal(missed, missed + sample_words_, &visited_[end - sample_words_], holds)) return true;
  }
  return false;
}

Cost PanelSolver::visit(const Word* missed) {
  visited_.insert(visited_.end(), missed, missed + sample_words_);
  std::vector<int> samples;
  for_each_bit(std::span(missed, sample_words_), [&](int sample) { samples.push_back(sample); });
  branch_from(samples);
  return budget_;
}

void PanelSolver::branch_from(std::span<const int> missed) {
  Cost spent = 0;
  for (const int sample : missed) spent += study_->cost(sample);
  if (spent > budget_) return;
  left_out_.assign(missed.begin(), missed.end());
  for (const int sample : missed) lp_.leave_out(sample);
  branch(spent);
  for (const int sample : missed) lp_.put_back(sample);
}

std::optional<Support> PanelSolver::branch(Cost spent) {
  team_->check();
  const std::optional<Support> refutation = lp_.refute(signs_);
  if (!refutation) {
    if (spent < budget_) choices_.clear();
    budget_ = spent;
    std::vector<int> choice = left_out_;
    std::ranges::sort(choice, {}, [&](int sample) { return study_->row(sample); });
    choices_.insert(std::move(choice));
    return refutation;
  }
  Support pinned_here;
  // A sample that uses up the budget has to mend every refutation by itself, those met in earlier branches included.
  Support in_all = *refutation;
  for (const int sample : *refutation) {
    const Cost left = budget_ - spent - study_->cost(sample);
    if (pinned_[sample] != 0 || left < 0 || (left < study_->cheapest_error() && !in_all.holds(sample))) continue;
    lp_.leave_out(sample);
    left_out_.push_back(sample);
    if (const std::optional<Support> next = branch(spent + study_->cost(sample))) in_all = in_all.shared_with(*next);
    left_out_.pop_back();
    lp_.put_back(sample);
    pinned_[sample] = 1;
    pinned_here.add(sample);
  }
  for (const int sample : pinned_here) pinned_[sample] = 0;
  return refutation;
}

// The widest plane of any signs, for samples that are known to separate with the panel's.
Plane PanelSolver::refit(const Panel& panel) {
  Plane best = lp_.widest(panel.signs);
  const bool on_an_edge = std::ranges::count(std::span(best.weights).first(panel.size), 0.0) != 0;
  for (Signs signs = 0; on_an_edge && !study_->options().up_only && signs < 1U << panel.size; ++signs) {
    if (signs == panel.signs || lp_.refute(signs)) continue;
    const Plane rival = lp_.widest(signs);
    if (rival.margin > best.margin * (1 + kWider)) best = rival;
  }
  return best;
}

void PanelSolver::count_loo_errors(Panel& panel) {
  team_->check();
  lp_.load(columns_of(panel));
  std::array kept = {study_->classes().negatives, study_->classes().positives};
  const auto side = [&](int sample) { return study_->is_positive(sample) ? 1 : 0; };
  for (const int sample : panel.missed) {
    lp_.leave_out(sample);
    --kept[side(sample)];
  }
  panel.loo_errors = static_cast<int>(panel.missed.size());
  for (const int sample : panel.plane.support) {
    bool right = false;
    if (kept[side(sample)] > 1) {
      lp_.leave_out(sample);
      const Plane plane = refit(panel);
      lp_.put_back(sample);
      right = lp_.clearance(plane, sample) > kWider * plane.margin;
    }
    panel.loo_errors += right ? 0 : 1;
  }
  for (const int sample : panel.missed) lp_.put_back(sample);
}

}  // namespace fewgenes::margin
