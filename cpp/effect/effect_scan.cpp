// Seeds each size from the one before, and runs the work units on the threads.
#include "effect/effect_scan.hpp"

namespace fewgenes::effect {

EffectScan::EffectScan(const Matrix& matrix, Labels labels, Options options, InstructionSet set, Team& team)
    : study_(matrix, labels, std::move(options), FEWGENES_FOR_INSTRUCTION_SET(set, kernel), team),
      runner_(plan_units(study_)),
      findings_(study_.options(), {}),
      seeded_(study_.least_size() - 1) {}

Searcher& EffectScan::searcher(int thread, const Team& team) {
  if (!searchers_[thread]) searchers_[thread] = std::make_unique<Searcher>(study_, findings_, team);
  return *searchers_[thread];
}

void EffectScan::run(std::span<const int> numbers, Team& team, bool /*streaming*/) {
  searchers_.resize(std::max<std::size_t>(searchers_.size(), team.threads()));
  for (int size = 1; size <= kMaxSize; ++size) {
    const std::vector<int> of_size = runner_.of_size(numbers, size);
    if (of_size.empty()) continue;
    for (; seeded_ < size; ++seeded_) searcher(0, team).seed(seeded_ + 1, team);
    const auto search = [&](Range units, int thread, std::atomic<double>&) {
      searcher(thread, team).search(runner_.units()[units.begin], team);
      return std::vector<std::int64_t>{0};
    };
    runner_.run(of_size, findings_, team, search, [](const auto&, const auto&) { return false; });
  }
}

std::vector<Panel> EffectScan::best(Team& team) const {
  constexpr std::size_t kBatch = 64;
  std::vector<Panel> panels = findings_.best();
  team.for_each((panels.size() + kBatch - 1) / kBatch, [&](std::size_t batch, int) {
    std::vector<double> scores;
    std::vector<int> missed;
    for (std::size_t at = batch * kBatch; at < std::min((batch + 1) * kBatch, panels.size()); ++at) {
      study_.moments().classify(panels[at], scores, missed);
    }
  });
  return panels;
}

}  // namespace fewgenes::effect
