#include "walker.hpp"

#include <algorithm>

namespace fewgenes {

Walker::Walker(const Study& study, const Kernel& kernel, const Stage& stage, Findings& findings, Team& team,
               bool has_taker, std::atomic<double>& covered)
    : study_(&study),
      kernel_(&kernel),
      stage_(stage),
      team_(&team),
      covered_(&covered),
      free_genes_(stage.size - study.required()),
      finder_(study, kernel, team),
      clerk_(study, kernel, stage, finder_, findings, team, has_taker),
      funnel_(study, kernel, team, [this](std::span<const Candidate> candidates) { clerk_.receive(candidates); }) {
  if (free_genes_ < 3) return;
  const std::size_t room = 2 * static_cast<std::size_t>(study.positions() + kBlockBits);
  patterns_ = Buffer<Word>(room, 0);
  members_ = Buffer<int>(room, 0);
}

std::int64_t Walker::walk(const Unit& unit, int number) {
  unit_ = &unit;
  clerk_.begin(number);
  const std::shared_ptr<const Tables> tables = stage_.sieve->tables_for(clerk_.bar());
  allowed_[0].assign(tables->useful(), tables->useful() + words_for(study_->positions()));
  remove_perfect(allowed_[0], stage_.subsets->singles());
  for (int pattern = 0; pattern < study_->patterns(); ++pattern) {
    const Prefix required(*study_, *tables, pattern);
    const Cost budget = stage_.subsets->limit(clerk_.bar().cost);
    if (free_genes_ == 0) {
      const Candidate candidate = {.positions = required.positions, .budget = budget, .separates = false};
      clerk_.receive(std::span(&candidate, 1));
    } else if (budget >= 0) {
      descend(required, 0, unit.first, budget);
    }
  }
  funnel_.flush();
  return clerk_.end();
}

void Walker::descend(const Prefix& prefix, int depth, Range range, Cost budget) {
  const int remaining = free_genes_ - depth;
  const Range next = depth == 0 ? unit_->second : Range{0, stage_.end};
  if (remaining == 1) {
    finish_with_one(prefix, depth, range, budget);
    return;
  }
  if (remaining == 3 && study_->spare(budget) == 0) {
    finish_with_three(prefix, depth, range, next);
    return;
  }
  for (int position = range.begin; position < range.end; ++position) {
    if (!has_bit(allowed_[depth].data(), position) || holds_gene_of(prefix, position)) continue;
    team_->check();
    const Cost left = limit(prefix, position, std::min(budget, clerk_.bar().cost));
    if (left < 0) continue;
    allowed_[depth + 1] = allowed_[depth];
    remove_perfect(allowed_[depth + 1], stage_.subsets->partners(position, clerk_.bar().cost, finder_));
    descend(prefix.with(position), depth + 1, {std::max(next.begin, position + 1), next.end}, left);
  }
}

void Walker::finish_with_one(const Prefix& prefix, int depth, Range range, Cost budget) {
  for (const int last : funnel_.sift(prefix, allowed_[depth].data(), range, budget)) {
    const Bar bar = clerk_.bar();
    const Cost left = budget == 0 ? 0 : limit(prefix, last, std::min(budget, bar.cost));
    if (left >= 0 && !holds_gene_of(prefix, last)) funnel_.add(prefix, last, left, bar);
  }
  const double looked_at = static_cast<double>(std::max(range.end - range.begin, 0)) / study_->patterns();
  covered_->store(covered_->load(std::memory_order_relaxed) + looked_at, std::memory_order_relaxed);
}

void Walker::finish_with_three(const Prefix& prefix, int depth, Range leads, Range second_last) {
  alignas(kBlockWords * sizeof(Word)) std::array<Word, kMaxDuels / kWordBits> common{};
  const TableView& tables = prefix.tables->view();
  leads_.clear();
  for (int lead = leads.begin; lead < leads.end; ++lead) {
    if (!has_bit(allowed_[depth].data(), lead) || holds_gene_of(prefix, lead)) continue;
    const Completions& partners = stage_.subsets->partners(lead, clerk_.bar().cost, finder_);
    if (partners.perfect().empty()) {
      leads_.push_back(lead);
      continue;
    }
    // A partner would match every other gene, so its lead goes alone and without it.
    allowed_[depth + 1] = allowed_[depth];
    remove_perfect(allowed_[depth + 1], partners);
    join_group(prefix, prefix.with(lead).open.data(), std::span(&lead, 1), allowed_[depth + 1].data(), second_last);
  }
  for (std::span<int> rest = leads_; !rest.empty();) {
    const int size = kernel_->gather_group(tables, prefix.open.data(), rest.data(), static_cast<int>(rest.size()),
                                           static_cast<int>(least_common_), common.data());
    join_group(prefix, common.data(), rest.first(size), allowed_[depth].data(), second_last);
    rest = rest.subspan(size);
  }
}

void Walker::join_group(const Prefix& prefix, const Word* common, std::span<const int> leads, const Word* allowed,
                        Range second_last) {
  second_last.begin = std::max(second_last.begin, std::ranges::min(leads) + 1);
  if (second_last.begin >= second_last.end) return;
  joining_ = &prefix;
  const JoinEffort effort = kernel_->join(prefix.tables->view(), {.open = prefix.open.data(),
                                                                  .common = common,
                                                                  .leads = leads.data(),
                                                                  .lead_count = static_cast<int>(leads.size()),
                                                                  .allowed = allowed,
                                                                  .second_last = second_last,
                                                                  .end = stage_.end,
                                                                  .sink = this,
                                                                  .patterns = patterns_.data(),
                                                                  .members = members_.data()});
  // Larger groups mean fewer joins but more false survivors. Steer to where the second costs a share of the first.
  constexpr double kShare = 0.4;
  const double excess = leads.size() > 1 ? effort.sorting_out / (kShare * effort.joining) : 0.75;
  least_common_ = std::clamp(least_common_ * (1 + (0.02 * std::min(excess - 1, 10.0))), 24.0, double{kMaxDuels});
}

void Walker::take(int lead, const PositionPair* pairs, int count) {
  const Prefix& prefix = *joining_;
  const Bar bar = clerk_.bar();
  Positions positions = prefix.positions;
  positions[prefix.size] = lead;
  const int lead_column = study_->gene(lead).column;
  const int first_column = prefix.size > 0 ? study_->gene(positions[0]).column : -1;
  for (const PositionPair pair : std::span(pairs, count)) {
    const int second_last = study_->gene(pair.first).column;
    const int last = study_->gene(pair.second).column;
    if (pair.first <= lead || second_last == last || second_last == lead_column || last == lead_column ||
        second_last == first_column || last == first_column) {
      continue;
    }
    positions[prefix.size + 1] = pair.first;
    positions[prefix.size + 2] = pair.second;
    funnel_.add_perfect(positions, stage_.size, bar.cost == 0 ? bar.gap : 0);
  }
}

Cost Walker::limit(const Prefix& prefix, int position, Cost budget) {
  budget = stage_.subsets->singles().limit(position, budget);
  for (int at = study_->required(); at < prefix.size && budget >= 0; ++at) {
    budget = stage_.subsets->partners(prefix.positions[at], clerk_.bar().cost, finder_).limit(position, budget);
  }
  return budget;
}

bool Walker::holds_gene_of(const Prefix& prefix, int position) const {
  const int column = study_->gene(position).column;
  return std::ranges::any_of(std::span(prefix.positions).first(prefix.size),
                             [&](int earlier) { return study_->gene(earlier).column == column; });
}

}  // namespace fewgenes
