#include "stage.hpp"

#include "duel_choice.hpp"

namespace fewgenes {

std::shared_ptr<const Tables> plain_tables(const Study& study, const Kernel& kernel, int free_genes, Team& team) {
  const auto build = [&](std::vector<Duel> duels) {
    return std::make_shared<const Tables>(study, kernel, std::make_shared<const Duels>(study, std::move(duels)), 0,
                                          team);
  };
  const bool is_light = free_genes < 3 && study.budget() == 0;
  std::shared_ptr<const Tables> tables = build(choose_duels(study, is_light ? kBlockBits : kMaxDuels));
  if (free_genes < 3 || study.positions() < study.free().begin + kWordBits) return tables;
  return build(learn_duel_order(study, kernel, *tables, free_genes, team));
}

Sieve::Sieve(const Study& study, const Kernel& kernel, int free_genes, std::shared_ptr<const Tables> plain)
    : study_(&study), kernel_(&kernel), free_genes_(free_genes), plain_(std::move(plain)), thinned_(plain_) {}

std::shared_ptr<const Tables> Sieve::tables_for(Bar bar) {
  if (bar.cost > 0 || bar.gap == 0 || free_genes_ < 2) return plain_;
  std::unique_lock lock(mutex_);
  // A pair scan is over too soon to repay frequent rebuilds.
  const double growth = free_genes_ < 3 ? 2 : 1.08;
  if (!rebuilding_ && bar.gap > growth * thinned_->gap()) {
    rebuilding_ = true;
    lock.unlock();
    std::shared_ptr<const Tables> rebuilt;
    Team::run(1, {}, [&](Team& alone) {
      rebuilt = std::make_shared<const Tables>(*study_, *kernel_, plain_->duels(), bar.gap, alone);
    });
    lock.lock();
    thinned_ = rebuilt;
    rebuilding_ = false;
  }
  return thinned_;
}

}  // namespace fewgenes
