// Builds the sieve's tables, and rebuilds them more strictly as the cutoff rises.
#include "margin/stage.hpp"

#include "margin/duels/duel_choice.hpp"

namespace fewgenes::margin {

std::shared_ptr<const Tables> plain_tables(const Study& study, const Kernel& kernel, int free_genes, Team& team) {
  const auto build = [&](std::vector<Duel> list, bool for_joins) {
    const auto duels = std::make_shared<Duels>(study, std::move(list));
    if (for_joins) duels->prepare_for_joins(study, team);
    return std::make_shared<const Tables>(study, kernel, duels, 0, team);
  };
  const bool for_joins = free_genes >= 3;
  // For single genes, a long table would cost more than the search that it saves.
  const bool needs_many = for_joins || (study.budget() > 0 && study.options().max_size > 1);
  std::vector<Duel> duels = choose_duels(study, needs_many ? kMaxDuels : kBlockBits);
  if (for_joins && study.positions() > study.free().begin + kWordBits) {
    duels = learn_duel_order(study, kernel, *build(duels, false), free_genes, team);
    // With errors, each join may use only the duels between the samples that it does not excuse.
    if (study.most_errors(study.budget()) < 2) duels.resize(std::min<std::size_t>(duels.size(), kMaxDuels / 2));
  }
  return build(duels, for_joins);
}

Sieve::Sieve(const Study& study, const Kernel& kernel, int free_genes, std::shared_ptr<const Tables> plain)
    : study_(&study), kernel_(&kernel), free_genes_(free_genes), plain_(std::move(plain)), thinned_(plain_) {}

const ErrorPartition& Sieve::partition(int errors, int prime) {
  const std::scoped_lock lock(mutex_);
  return partitions_.try_emplace({errors, prime}, *study_, *plain_->duels(), errors, prime).first->second;
}

std::shared_ptr<const Tables> Sieve::tables_for(Cutoff cutoff) {
  if (cutoff.cost > 0 || cutoff.gap == 0 || free_genes_ < 2) return plain_;
  std::unique_lock lock(mutex_);
  // Stale tables slow the scan by roughly the share that the gap has grown. Rebuild once that has cost as much.
  const Clock::time_point began = Clock::now();
  const double growth = std::min((cutoff.gap / thinned_->gap()) - 1, 1.0);
  if (!rebuilding_ && growth * 1.5 * (began - rebuilt_at_) > plain_->build_time()) {
    rebuilding_ = true;
    lock.unlock();
    std::shared_ptr<const Tables> rebuilt;
    Team::run(1, {}, [&](Team& alone) {
      rebuilt = std::make_shared<const Tables>(*study_, *kernel_, plain_->duels(), cutoff.gap, alone);
    });
    lock.lock();
    thinned_ = std::move(rebuilt);
    rebuilt_at_ = Clock::now();
    rebuilding_ = false;
  }
  return thinned_;
}

}  // namespace fewgenes::margin
