// The panels of one or two free genes that do well by themselves, so that the sieve can skip their supersets.
//
// Each gene's partners are found when they are first needed. So no work unit depends on another, and any one can run
// alone, in any process.
#pragma once

#include <atomic>
#include <memory>
#include <vector>

#include "funnel.hpp"
#include "judge.hpp"

namespace fewgenes {

// The later positions that complete a prefix within some budget.
class Completions {
 public:
  // A superset must cost less than this completion does. -1 rules it out.
  [[nodiscard]] Cost limit(int position, Cost budget) const {
    if (!perfect_.empty() && has_bit(perfect_.data(), position)) return -1;
    return imperfect_.empty() ? budget : limit_by_imperfect(position, budget);
  }
  // The completions that make no error, as a bit set that is empty where there are none.
  [[nodiscard]] const std::vector<Word>& perfect() const { return perfect_; }

 private:
  friend class CompletionFinder;
  [[nodiscard]] Cost limit_by_imperfect(int position, Cost budget) const;

  std::vector<Word> perfect_;
  std::vector<std::pair<int, Cost>> imperfect_;  // sorted
};

// One thread's means of finding completions.
class CompletionFinder {
 public:
  CompletionFinder(const Study& study, const Kernel& kernel, const Team& team);

  // For the required genes, with any signs, and the gene at `position` unless that is -1.
  Completions find(const Tables& tables, int position, const Word* allowed, int end, Cost budget);

  // The most that a panel may cost and still beat the required genes by themselves.
  Cost limit_by_required(const Tables& tables, Cost budget);

 private:
  void receive(std::span<const Candidate> candidates);

  const Study* study_;
  Judge judge_;
  Funnel funnel_;
  int size_ = 0;
  Completions found_;
};

// Shared by the threads that scan one size.
class Subsets {
 public:
  // Knows nothing of panels that reach position `end` or cost more than the budget; nor of any with minimal=False.
  Subsets(const Study& study, const Tables& tables, int free_genes, int end, Cost budget, CompletionFinder& finder);

  // The most that a panel may cost, given what the required genes cost by themselves.
  [[nodiscard]] Cost limit(Cost budget) const { return std::min(budget, required_limit_); }
  [[nodiscard]] const Completions& singles() const { return singles_; }
  const Completions& partners(int position, Cost budget, CompletionFinder& finder);

 private:
  const Tables* tables_;
  int end_;
  bool knows_pairs_;
  Cost required_limit_;
  Completions singles_;
  Completions none_;
  std::vector<Word> allowed_;
  std::vector<std::atomic<const Completions*>> partners_;
  std::mutex mutex_;  // guards `owned_`
  std::vector<std::unique_ptr<Completions>> owned_;
};

// allowed = allowed without the perfect completions.
void remove_perfect(std::vector<Word>& allowed, const Completions& completions);

}  // namespace fewgenes
