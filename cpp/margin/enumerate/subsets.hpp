// Remembers which single genes and pairs do well by themselves. A minimal panel must make fewer errors than each of its
// subsets, so the Enumerator uses this to skip most panels that hold one.
//
// A gene's partners are found when they are first needed, and not taken from the scan of pairs. That way no work unit
// depends on another, and any one can run alone in any process.
#pragma once

#include <atomic>
#include <memory>
#include <vector>

#include "margin/enumerate/candidate_filter.hpp"
#include "margin/solve/panel_solver.hpp"

namespace fewgenes::margin {

// For some genes, the later positions with which they form a panel within the budget, and what each such panel costs.
class Completions {
 public:
  // The most that a larger panel with this completion may cost, which is less than the completion itself does. -1 means
  // that no such panel is minimal.
  [[nodiscard]] Cost limit(int position, Cost budget) const {
    if (is_in_perfect_set(position)) return -1;
    return listed_.empty() ? budget : limit_by_listed(position, budget);
  }
  [[nodiscard]] bool is_in_perfect_set(int position) const {
    return !perfect_set_.empty() && has_bit(perfect_set_.data(), position);
  }
  [[nodiscard]] bool is_empty() const { return listed_.empty() && !has_perfect_; }
  // Whether some make no error.
  [[nodiscard]] bool has_perfect() const { return has_perfect_; }
  void remove_perfect_from(std::vector<Word>& allowed) const;

 private:
  friend class CompletionFinder;
  [[nodiscard]] Cost limit_by_listed(int position, Cost budget) const;
  void compact(int positions);

  std::vector<std::pair<int, Cost>> listed_;  // sorted
  std::vector<Word> perfect_set_;             // those with no error, if a bit set holds them in less room
  bool has_perfect_ = false;
};

// Finds completions. It holds scratch space, so each thread has its own.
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
  PanelSolver solver_;
  CandidateFilter filter_;
  int size_ = 0;
  Completions found_;
};

// Shared by the threads that scan one size.
class Subsets {
 public:
  // It covers only genes before position `end` and panels within the budget. With minimal=False it stays empty.
  Subsets(const Study& study, const Tables& tables, int free_genes, int end, Cost budget, CompletionFinder& finder);

  // The most that a panel may cost, given what the required genes cost by themselves.
  [[nodiscard]] Cost limit(Cost budget) const { return std::min(budget, required_limit_); }
  [[nodiscard]] const Completions& singles() const { return singles_; }
  // Whether the pair is already known to separate. To be quick it looks only at partners that are stored as a bit set,
  // so a false answer proves nothing.
  [[nodiscard]] bool is_known_pair(int first, int second) const {
    const Completions* known = knows_pairs_ ? partners_[first].load(std::memory_order_acquire) : nullptr;
    return known != nullptr && known->is_in_perfect_set(second);
  }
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

}  // namespace fewgenes::margin
