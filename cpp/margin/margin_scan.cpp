// Prepares each panel size, sets a first cutoff from the strongest genes, and runs the work units on the threads.
#include "margin/margin_scan.hpp"

#include <cmath>
#include <numeric>

#include "margin/enumerate/enumerator.hpp"
#include "margin/enumerate/extension.hpp"

namespace fewgenes::margin {

namespace {

std::vector<Unit> plan_all_sizes(const Study& study) {
  std::vector<Unit> all;
  for (int size = std::max(study.required(), 1); size <= study.options().max_size; ++size) {
    const std::vector<Unit> units = plan_units(study, size, study.positions());
    all.insert(all.end(), units.begin(), units.end());
  }
  return all;
}

}  // namespace

MarginScan::MarginScan(const Matrix& matrix, std::span<const bool> is_positive, Options options, InstructionSet set,
                       Team& team)
    : kernel_(&FEWGENES_FOR_INSTRUCTION_SET(set, kernel)),
      study_(matrix, is_positive, std::move(options), team),
      runner_(plan_all_sizes(study_)),
      findings_(study_.options(), {.cost = study_.budget(), .merit = 0}) {}

std::vector<int> MarginScan::order() const {
  std::vector<int> ids(study_.positions());
  for (int position = 0; position < study_.positions(); ++position) {
    const SignedGene& gene = study_.gene(position);
    ids[position] = (2 * gene.column) + (gene.sign < 0 ? 1 : 0);
  }
  return ids;
}

auto MarginScan::searcher(const Stage& stage, std::span<const Unit> units, Team& team, bool streaming) {
  return [this, stage, units, &team, streaming, enumerators = std::vector<std::unique_ptr<Enumerator>>(team.threads())](
             Range numbers, int thread, std::atomic<double>& covered) mutable {
    std::unique_ptr<Enumerator>& enumerator = enumerators[thread];
    if (!enumerator) enumerator = std::make_unique<Enumerator>(study_, *kernel_, stage, findings_, team, streaming);
    return enumerator->run_units(units.subspan(numbers.begin, numbers.end - numbers.begin), numbers.begin, covered);
  };
}

void MarginScan::run(std::span<const int> numbers, Team& team, bool streaming) {
  for (int size = 1; size <= kMaxSize; ++size) {
    const std::vector<int> of_size = runner_.of_size(numbers, size);
    if (of_size.empty()) continue;
    // Smaller sizes seldom come up again, and their tables are worth more as free memory.
    for (int smaller = 1; smaller < size; ++smaller) {
      subsets_[smaller].reset();
      sieves_[smaller].reset();
    }
    if (size > study_.required() + 2) tables_[0].reset();
    const Stage stage = prepare(size, team);
    // The triples of a strong anchor are split between units, each of which would repeat much of the anchor's joins. So
    // they run as one, except for the first few anchors, which may take so long that the threads must share them.
    const bool has_joins = size - study_.required() == 3 && !study_.allows_many_errors(budget_for(size));
    const int first_whole = study_.free().begin + (team.threads() > 1 ? 2 * team.threads() : 1);
    runner_.run(of_size, findings_, team, searcher(stage, runner_.units(), team, streaming),
                [&](const Unit& before, const Unit& unit) {
                  return has_joins && before.size == size && before.first.begin == unit.first.begin &&
                         unit.first.begin >= first_whole;
                });
  }
}

// A scan that counts keeps its whole budget, however high the cutoff stands.
Cost MarginScan::budget_for(int size) const {
  return study_.options().prunes() ? findings_.cutoff(size).cost : study_.budget();
}

Stage MarginScan::prepare(int size, Team& team) {
  const int free_genes = size - study_.required();
  std::unique_ptr<Sieve>& sieve = sieves_[size];
  if (!subsets_[size]) {
    const bool is_deep = free_genes > 2;
    std::shared_ptr<const Tables>& tables = tables_[is_deep ? 1 : 0];
    if (!tables)
      tables = plain_tables(study_, *kernel_, is_deep ? study_.options().max_size - study_.required() : 2, team);
    sieve = std::make_unique<Sieve>(study_, *kernel_, free_genes, tables);
    if (study_.options().prunes() && free_genes > 1) warm_up(size, *sieve, team);
    const Cost budget = budget_for(size);
    if (size > 1 && study_.allows_many_errors(budget)) study_.fill_levels(study_.positions(), team);
    CompletionFinder finder(study_, *kernel_, team);
    subsets_[size] = std::make_unique<Subsets>(study_, *tables, free_genes, study_.positions(), budget, finder);
  }
  return {.size = size,
          .end = study_.positions(),
          .ranked = &ranked_[size],
          .sieve = sieve.get(),
          .subsets = subsets_[size].get()};
}

// Scans the strongest genes among themselves first, so that the real scan starts with a high cutoff. It meets these
// panels again.
void MarginScan::warm_up(int size, Sieve& sieve, Team& team) {
  const int free_genes = size - study_.required();
  // A cutoff with a merit comes from a full list, which a checkpoint or another worker may have supplied.
  const auto has_cutoff = [&] { return findings_.cutoff(size).merit > 0; };
  if (free_genes > 2 && study_.budget() > 0 && !has_cutoff())
    extend_best_panels(study_, *kernel_, sieve.plain(), size, findings_, team);
  note_ranked(size);
  const double enough = 2.0 * static_cast<double>(study_.options().top.value_or(0)) * std::tgamma(free_genes + 1);
  const auto fewest = static_cast<std::int64_t>(std::pow(enough, 1.0 / free_genes)) + size;
  for (std::int64_t strongest = fewest; 8 * strongest <= study_.positions(); strongest *= 4) {
    // Triples and quadruples with errors are slow, and a warm-up shows no progress, so keep it short.
    const Cost budget = findings_.cutoff(size).cost;
    if (free_genes > 2 && budget > 0 && (has_cutoff() || (strongest > fewest && study_.allows_many_errors(budget))))
      break;
    // The scan repeats this work, and with many errors a longer warm-up gains too little.
    constexpr int kEnoughWithManyErrors = 1200;
    if (strongest > kEnoughWithManyErrors && study_.allows_many_errors(budget)) break;
    const int end = study_.free().begin + static_cast<int>(strongest);
    if (study_.allows_many_errors(budget)) study_.fill_levels(end, team);
    CompletionFinder finder(study_, *kernel_, team);
    Subsets subsets(study_, sieve.plain(), free_genes, end, budget, finder);
    const std::vector<Unit> units = plan_units(study_, size, end);
    auto search = searcher({.size = size, .end = end, .ranked = &ranked_[size], .sieve = &sieve, .subsets = &subsets},
                           units, team, false);
    team.for_each(units.size(), [&](std::size_t number, int thread) {
      std::atomic<double> unreported = 0;
      search({static_cast<int>(number), static_cast<int>(number) + 1}, thread, unreported);
    });
    note_ranked(size);
  }
}

// Only panels with errors are slow enough to solve that it pays to remember them.
void MarginScan::note_ranked(int size) {
  if (study_.budget() == 0) return;
  ranked_[size].clear();
  for (const Panel& panel : findings_.best()) {
    if (panel.size == size) ranked_[size].insert(panel.columns);
  }
}

std::vector<Panel> MarginScan::best(Team& team) const {
  constexpr std::size_t kBatch = 256;
  std::vector<Panel> panels = findings_.best();
  team.for_each((panels.size() + kBatch - 1) / kBatch, [&](std::size_t batch, int) {
    PanelSolver solver(study_, *kernel_, team);
    for (std::size_t at = batch * kBatch; at < std::min((batch + 1) * kBatch, panels.size()); ++at) {
      solver.count_loo_errors(panels[at]);
    }
  });
  return panels;
}

}  // namespace fewgenes::margin
