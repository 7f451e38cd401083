#include "walker.hpp"

#include <algorithm>

#include "mixtures.hpp"

namespace fewgenes {

namespace {

// With fewer, the samples that a turn does not excuse let nearly every panel through.
constexpr int kFewestSamplesForTurns = 30;

}  // namespace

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
  const std::size_t list = study.positions() + kBlockBits;
  patterns_ = Buffer<Word>(2 * list, 0);
  mixture_patterns_ = Buffer<Word>(list, 0);
  members_ = Buffer<int>(3 * list, 0);
  seats_ = Buffer<Word>(list, 0);
  sets_ = Buffer<Word>(std::size_t{4} * words_for(study.positions()), 0);
}

std::int64_t Walker::walk(const Unit& unit, int number) {
  unit_ = &unit;
  clerk_.begin(number);
  const std::shared_ptr<const Tables> tables = stage_.sieve->tables_for(clerk_.bar());
  allowed_[0].assign(tables->useful(), tables->useful() + words_for(study_->positions()));
  stage_.subsets->singles().remove_perfect_from(allowed_[0]);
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
    sift_for_last(prefix, depth, range, budget);
    return;
  }
  if (free_genes_ == 2 && budget == 0) {
    sift_for_pairs(prefix, range);
    return;
  }
  if (remaining == 3 &&
      study_->spare(budget) <= (study_->matrix().samples() >= kFewestSamplesForTurns ? kMaxBranching : 0)) {
    join_for_last_two(prefix, depth, range, next, budget);
    return;
  }
  for (int position = range.begin; position < range.end; ++position) {
    if (!has_bit(allowed_[depth].data(), position)) continue;
    team_->check();
    const Cost left =
        limit(std::span(prefix.positions).first(prefix.size), position, std::min(budget, clerk_.bar().cost));
    if (left < 0) continue;
    allow_after(position, allowed_[depth], allowed_[depth + 1]);
    descend(prefix.with(position), depth + 1, {std::max(next.begin, position + 1), next.end}, left);
  }
}

void Walker::sift_for_last(const Prefix& prefix, int depth, Range range, Cost budget) {
  const std::span<const int> survivors = funnel_.sift(prefix, allowed_[depth].data(), range, budget);
  if (budget == 0) {
    const double gap = clerk_.bar().gap_without_errors();
    for (const int last : survivors) funnel_.add_perfect(prefix.followed_by(last), stage_.size, gap);
  } else {
    for (const int last : survivors) add_with_errors(*prefix.tables, prefix.followed_by(last), prefix.size, budget);
  }
  cover(std::max(range.end - range.begin, 0));
}

// Leads that leave enough duels open in common share one sift, and only its survivors are tried with each.
void Walker::sift_for_pairs(const Prefix& required, Range leads) {
  constexpr int kLeastCommon = 28;
  constexpr std::size_t kWindow = 16;  // looking further for a group costs more than it saves
  leads_.clear();
  for (int lead = leads.begin; lead < leads.end; ++lead) {
    if (has_bit(allowed_[0].data(), lead)) leads_.push_back(lead);
  }
  for (std::span<int> rest = leads_; !rest.empty();) {
    team_->check();
    const int size = kernel_->gather_group(required.tables->view(), required.open.data(), rest.data(),
                                           static_cast<int>(std::min(rest.size(), kWindow)), kLeastCommon);
    sift_group(required, rest.first(size));
    rest = rest.subspan(size);
  }
}

void Walker::sift_group(const Prefix& required, std::span<const int> leads) {
  Prefix common = required;
  for (const int lead : leads) common.narrow(required.tables->losses(lead));
  const std::span<const int> survivors =
      funnel_.sift(common, allowed_[0].data(), {std::ranges::min(leads) + 1, stage_.end}, 0);
  lasts_.resize(std::max(lasts_.size(), survivors.size()));
  const double gap = clerk_.bar().gap_without_errors();
  const int* kin = study_->kin();
  for (const int lead : leads) {
    const Prefix prefix = required.with(lead);
    std::span<const int> lasts = survivors;
    if (leads.size() > 1) {
      lasts = std::span(lasts_).first(kernel_->keep_winners(prefix.tables->view(), prefix.open.data(), survivors.data(),
                                                            static_cast<int>(survivors.size()), lasts_.data()));
    }
    for (const int last : lasts) {
      if (last > lead && kin[last] != kin[lead]) funnel_.add_perfect(prefix.followed_by(last), stage_.size, gap);
    }
    cover(stage_.end - lead - 1);
  }
}

// The first `known` genes are already reflected in the budget.
void Walker::add_with_errors(const Tables& tables, const Positions& positions, int known, Cost budget) {
  const Bar bar = clerk_.bar();
  budget = std::min(budget, bar.cost);
  for (int gene = known; gene < stage_.size; ++gene)
    budget = limit(std::span(positions).first(gene), positions[gene], budget);
  if (budget >= 0) funnel_.add(tables, positions, stage_.size, budget, bar);
}

void Walker::join_for_last_two(const Prefix& prefix, int depth, Range leads, Range second_last, Cost budget) {
  const int errors = static_cast<int>(study_->spare(budget));
  const Rota& rota = stage_.sieve->rota(errors);
  for (const Turn& turn : rota.turns()) {
    Prefix excusing = prefix;
    excusing.narrow(turn.duels.data());
    joining_ = {.prefix = &excusing,
                .turn = &turn,
                .budget = budget,
                .leads = {},
                .share = 1.0 / static_cast<double>(rota.turns().size())};
    if (errors > 0) take_turn(&rota, &turn);
    join_leads(depth, leads, second_last);
  }
  if (errors > 0) take_turn(nullptr, nullptr);
}

void Walker::take_turn(const Rota* rota, const Turn* turn) {
  funnel_.flush();
  funnel_.set_costs(turn != nullptr ? turn->costs.data() : nullptr);
  clerk_.set_turn(rota, turn);
}

void Walker::join_leads(int depth, Range leads, Range second_last) {
  const Prefix& prefix = *joining_.prefix;
  leads_.clear();
  for (int lead = leads.begin; lead < leads.end; ++lead) {
    if (!has_bit(allowed_[depth].data(), lead)) continue;
    if (!partners(lead).has_perfect()) {
      leads_.push_back(lead);
    } else {
      // A partner would match every other gene, so its lead goes alone and without it.
      allow_after(lead, allowed_[depth], allowed_[depth + 1]);
      join_group(std::span(&lead, 1), allowed_[depth + 1].data(), second_last);
    }
  }
  for (std::span<int> rest = leads_; !rest.empty();) {
    const int size = kernel_->gather_group(prefix.tables->view(), prefix.open.data(), rest.data(),
                                           static_cast<int>(rest.size()), stage_.sieve->group_size().least_common());
    join_group(rest.first(size), allowed_[depth].data(), second_last);
    rest = rest.subspan(size);
  }
}

void Walker::join_group(std::span<const int> leads, const Word* allowed, Range second_last) {
  second_last.begin = std::max(second_last.begin, std::ranges::min(leads) + 1);
  if (second_last.begin >= second_last.end) return;
  joining_.leads = leads;
  const JoinEffort effort =
      kernel_->join(joining_.prefix->tables->view(), {.open = joining_.prefix->open.data(),
                                                      .leads = leads.data(),
                                                      .lead_count = static_cast<int>(leads.size()),
                                                      .allowed = allowed,
                                                      .kin = study_->kin(),
                                                      .second_last = second_last,
                                                      .end = stage_.end,
                                                      .sink = this,
                                                      .patterns = patterns_.data(),
                                                      .mixture_patterns = mixture_patterns_.data(),
                                                      .members = members_.data(),
                                                      .seats = seats_.data(),
                                                      .first_seat = &first_seat_,
                                                      .sets = sets_.data()});
  stage_.sieve->group_size().adapt_to(effort, leads.size());
  if (effort.declined) {
    join_group(leads.first(leads.size() / 2), allowed, second_last);
    join_group(leads.subspan(leads.size() / 2), allowed, second_last);
    return;
  }
  for (const int lead : leads) cover(joining_.share * count_panels({lead, lead + 1}, second_last, stage_.end, 3));
}

int Walker::make_mixtures(const Word* common, Mixture* mixtures) {
  const Prefix& prefix = *joining_.prefix;
  std::vector<int> fixed(joining_.leads.begin(), joining_.leads.end());
  fixed.insert(fixed.end(), prefix.positions.begin(), prefix.positions.begin() + prefix.size);
  return fewgenes::make_mixtures(*prefix.tables, fixed, common, joining_.turn->duels.data(), mixtures);
}

void Walker::take(int lead, const PositionPair* pairs, int count) {
  const Prefix& prefix = *joining_.prefix;
  const double gap = clerk_.bar().gap_without_errors();
  Positions positions = prefix.followed_by(lead);
  const int* kin = study_->kin();
  for (const PositionPair pair : std::span(pairs, count)) {
    if (pair.first <= lead || kin[pair.first] == kin[lead] || kin[pair.second] == kin[lead] ||
        kin[pair.first] == kin[pair.second]) {
      continue;
    }
    positions[prefix.size + 1] = pair.first;
    positions[prefix.size + 2] = pair.second;
    if (joining_.budget == 0) {
      if (!stage_.subsets->is_known_pair(pair.first, pair.second)) funnel_.add_perfect(positions, stage_.size, gap);
    } else {
      add_with_errors(*prefix.tables, positions, prefix.size, joining_.budget);
    }
  }
}

Cost Walker::limit(std::span<const int> before, int position, Cost budget) {
  budget = stage_.subsets->singles().limit(position, budget);
  for (const int earlier : before.subspan(study_->required())) budget = partners(earlier).limit(position, budget);
  return budget;
}

void Walker::allow_after(int position, const std::vector<Word>& before, std::vector<Word>& after) {
  after = before;
  partners(position).remove_perfect_from(after);
  for (int kin = study_->next_kin(position); kin >= 0; kin = study_->next_kin(kin)) clear_bit(after.data(), kin);
}

void Walker::cover(double panels) {
  covered_->store(covered_->load(std::memory_order_relaxed) + (panels / study_->patterns()), std::memory_order_relaxed);
}

}  // namespace fewgenes
