// Finds those genes and pairs with the same sieve, filter and solver as the scan itself uses.
#include "margin/enumerate/subsets.hpp"

#include <algorithm>
#include <utility>

namespace fewgenes::margin {

Cost Completions::limit_by_listed(int position, Cost budget) const {
  const auto found = std::ranges::lower_bound(listed_, std::pair(position, Cost{0}));
  return found != listed_.end() && found->first == position ? std::min(budget, found->second - 1) : budget;
}

void Completions::remove_perfect_from(std::vector<Word>& allowed) const {
  if (!has_perfect_) return;
  for (std::size_t word = 0; word < perfect_set_.size(); ++word) allowed[word] &= ~perfect_set_[word];
  for (const auto& [position, cost] : listed_) {
    if (cost == 0) clear_bit(allowed.data(), position);
  }
}

void Completions::compact(int positions) {
  const auto is_perfect = [](const std::pair<int, Cost>& completion) { return completion.second == 0; };
  const std::size_t perfect = std::ranges::count_if(listed_, is_perfect);
  has_perfect_ = perfect > 0;
  if (perfect * sizeof(listed_[0]) > words_for(positions) * sizeof(Word)) {
    perfect_set_.resize(words_for(positions));
    for (const auto& [position, cost] : listed_) {
      if (cost == 0) set_bit(perfect_set_.data(), position);
    }
    std::erase_if(listed_, is_perfect);
  }
  std::ranges::sort(listed_);
  listed_.shrink_to_fit();
}

CompletionFinder::CompletionFinder(const Study& study, const Kernel& kernel, const Team& team)
    : study_(&study),
      solver_(study, kernel, team),
      filter_(study, kernel, team, [this](std::span<const Candidate> candidates) { receive(candidates); }) {}

Completions CompletionFinder::find(const Tables& tables, int position, const Word* allowed, int end, Cost budget) {
  const Range range = {position < 0 ? study_->free().begin : position + 1, end};
  for (int pattern = 0; pattern < study_->patterns(); ++pattern) {
    const Prefix required(*study_, tables, pattern);
    const Prefix prefix = position < 0 ? required : required.with(position);
    size_ = prefix.size + 1;
    for (const int last : filter_.sift(prefix, allowed, range, budget)) {
      if (position < 0 || study_->originals()[last] != study_->originals()[position]) {
        filter_.add(tables, prefix.followed_by(last), size_, budget, {.cost = budget, .gap = 0});
      }
    }
  }
  filter_.flush();
  found_.compact(study_->positions());
  return std::exchange(found_, {});
}

Cost CompletionFinder::limit_by_required(const Tables& tables, Cost budget) {
  for (int pattern = 0; pattern < study_->patterns() && budget >= 0; ++pattern) {
    const Prefix required(*study_, tables, pattern);
    if (const auto cost = solver_.cost(std::span(required.positions).first(required.size), budget)) budget = *cost - 1;
  }
  return budget;
}

void CompletionFinder::receive(std::span<const Candidate> candidates) {
  for (const Candidate& candidate : candidates) {
    const std::span positions = std::span(candidate.positions).first(size_);
    const std::optional<Cost> cost = candidate.separates ? 0 : solver_.cost(positions, candidate.budget);
    if (cost) found_.listed_.emplace_back(positions.back(), *cost);
  }
}

Subsets::Subsets(const Study& study, const Tables& tables, int free_genes, int end, Cost budget,
                 CompletionFinder& finder)
    : tables_(&tables),
      end_(end),
      knows_pairs_(study.options().minimal && free_genes > 2),
      required_limit_(budget),
      allowed_(tables.useful(), tables.useful() + words_for(study.positions())),
      partners_(knows_pairs_ ? end : 0) {
  if (!study.options().minimal || free_genes == 0) return;
  if (study.required() > 0) required_limit_ = finder.limit_by_required(tables, budget);
  if (free_genes > 1 && required_limit_ >= 0) singles_ = finder.find(tables, -1, allowed_.data(), end, required_limit_);
  singles_.remove_perfect_from(allowed_);
}

// Budgets only fall, so what was found under an earlier one is still enough.
const Completions& Subsets::partners(int position, Cost budget, CompletionFinder& finder) {
  if (!knows_pairs_) return none_;
  const Completions* known = partners_[position].load(std::memory_order_acquire);
  if (known != nullptr) return *known;
  auto found = std::make_unique<Completions>(
      finder.find(*tables_, position, allowed_.data(), end_, singles_.limit(position, limit(budget))));
  // Most genes have none, and one shared list stays in the cache.
  if (found->is_empty()) {
    partners_[position].store(&none_, std::memory_order_release);
    return none_;
  }
  const std::scoped_lock lock(mutex_);
  partners_[position].store(found.get(), std::memory_order_release);
  return *owned_.emplace_back(std::move(found));
}

}  // namespace fewgenes::margin
