// Sorts an anchor's samples into the steps of a staircase, and chooses how coarse the first test may be.
#include "margin/enumerate/staircase_filter.hpp"

#include <algorithm>
#include <limits>
#include <utility>

#include "margin/enumerate/near_copies.hpp"

namespace fewgenes::margin {

StaircaseFilter::StaircaseFilter(const Study& study, const Kernel& kernel, const Team& team)
    : study_(&study), kernel_(&kernel), team_(&team), tiles_(study.classes().stride) {
  const Classes& classes = study.classes();
  const auto [cheap, dear] = std::minmax(classes.positive_cost, classes.negative_cost);
  const Cost total = (classes.positives * classes.positive_cost) + (classes.negatives * classes.negative_cost);
  // In a vast study no scale fits. The costs then stay 0, which refutes nothing.
  for (Cost scaled = 1; scaled <= cheap && total * scaled <= std::numeric_limits<std::uint16_t>::max() * cheap;
       ++scaled) {
    if (dear * scaled / cheap * cheap_cost_ < dear_cost_ * scaled) continue;
    cheap_cost_ = scaled;
    dear_cost_ = dear * scaled / cheap;
  }
}

// The anchor's ranks are cut into bands too. A step holds the positive samples of one band and the negative samples of
// the next, since the staircase's height between the two bands favours them all. That hides at most the cheaper
// class's share of each band, so a band ends when that share reaches a quota.
Staircase StaircaseFilter::lay_out(int anchor, Cost budget, int bands, Steps& steps) const {
  constexpr int kRanks = 256;
  constexpr int kLongest = std::numeric_limits<std::uint8_t>::max();
  const Classes& classes = study_->classes();
  const signed char* ranks = study_->levels().ranks() + (static_cast<std::size_t>(anchor) * classes.stride);
  // For the positive samples and the negative ones, how many have each rank, and later where the next of them goes.
  std::array<std::array<int, kRanks>, 2> by_rank{};
  const std::array samples = {study_->positives(), study_->negatives()};
  for (const int side : {0, 1}) {
    for (int sample = samples[side].begin; sample < samples[side].end; ++sample) ++by_rank[side][ranks[sample] + 128];
  }
  constexpr Cost kQuotasPerBand = 3;
  const Cost quota = classes.positives * classes.positive_cost / (kQuotasPerBand * bands);
  steps.steps.clear();
  int placed = 0;
  int skipped = 0;  // the first band's negative samples, which come before any positive one and so cost nothing
  int waiting = 0;  // positive samples of the band before
  for (int begin = 0, end = 0; begin < kRanks; begin = end) {
    std::array<int, 2> counts{};
    for (; end < kRanks; ++end) {
      const std::array longer = {counts[0] + by_rank[0][end], counts[1] + by_rank[1][end]};
      if (end > begin && std::min(longer[0] * classes.positive_cost, longer[1] * classes.negative_cost) > quota) break;
      counts = longer;
    }
    for (const int side : {1, 0}) {
      for (int rank = begin; rank < end; ++rank) placed += std::exchange(by_rank[side][rank], placed);
    }
    if (begin == 0) skipped = counts[1];
    for (int negatives = begin > 0 ? counts[1] : 0; waiting + negatives > 0;) {
      const Step step = {
          .positives = static_cast<std::uint8_t>(std::min(waiting, kLongest)),
          .negatives = static_cast<std::uint8_t>(waiting > kLongest ? 0 : std::min(negatives, kLongest))};
      steps.steps.push_back(step);
      waiting -= step.positives;
      negatives -= step.negatives;
    }
    waiting = counts[0];
  }
  steps.samples.resize(placed);
  for (const int side : {0, 1}) {
    for (int sample = samples[side].begin; sample < samples[side].end; ++sample)
      steps.samples[by_rank[side][ranks[sample] + 128]++] = sample;
  }
  const bool positives_are_cheap = classes.positive_cost <= classes.negative_cost;
  return {.steps = steps.steps.data(),
          .step_count = static_cast<int>(steps.steps.size()),
          .samples = steps.samples.data() + skipped,
          .positive_cost = static_cast<std::uint16_t>(positives_are_cheap ? cheap_cost_ : dear_cost_),
          .negative_cost = static_cast<std::uint16_t>(positives_are_cheap ? dear_cost_ : cheap_cost_),
          .budget = static_cast<std::uint16_t>(study_->most_errors(budget * cheap_cost_))};
}

void StaircaseFilter::sift(std::span<Anchor> anchors, std::span<const int> partners) {
  std::array<Staircase, kAnchors> staircases{};
  for (Anchor& anchor : anchors) anchor.survivors.clear();
  kept_.resize(std::max(kept_.size(), partners.size()));
  // What held for the anchors of another part of the scan says little about these.
  const int first = anchors.empty() ? last_first_ : anchors.front().position;
  if (std::abs(first - std::exchange(last_first_, first)) > 2 * std::ssize(steps_)) {
    for (Coarseness& each : coarseness_) each.batches_to_wait = 0;
  }
  // Each change of bands lays the anchors out again, so a part must be long, and so must a batch.
  constexpr int kShortest = 1024;
  const int length = std::max((study_->positions() / kParts) + 1, kShortest);
  for (int laid_out = 0; !partners.empty();) {
    const int index = partners.front() / length;
    const int end = std::min((index + 1) * length, partners.front() + (2 * kShortest));
    const std::span batch(partners.begin(), std::ranges::lower_bound(partners, end));
    partners = partners.subspan(batch.size());
    const int bands = coarseness_[index].bands;
    for (std::size_t at = 0; at < anchors.size() && bands != laid_out; ++at)
      staircases[at] = lay_out(anchors[at].position, anchors[at].budget, bands, steps_[at]);
    laid_out = bands;
    std::size_t survivors = 0;
    tiles_.pack(*kernel_, study_->levels().ranks(), batch, bands, [&](const Tiles& tiles) {
      team_->check();
      for (std::size_t at = 0; at < anchors.size(); ++at) {
        const int count = kernel_->keep_affordable(staircases[at], tiles, kept_.data());
        anchors[at].survivors.insert(anchors[at].survivors.end(), kept_.begin(), kept_.begin() + count);
        survivors += count;
      }
    });
    coarseness_[index].adapt_to(survivors, anchors.size() * batch.size());
  }
}

// Two more bands cost as much as the finer tests of one pair in six, and remove most survivors. Two
// too few can let half the pairs through, so after adding them it waits before it tries without.
void StaircaseFilter::Coarseness::adapt_to(std::size_t survivors, std::size_t pairs) {
  constexpr int kPatience = 24;
  if (survivors * 6 > pairs) {
    bands = std::min(bands + 2, kMostCoarseBands);
    batches_to_wait = kPatience;
  } else if (batches_to_wait > 0) {
    --batches_to_wait;
  } else if (survivors * 60 < pairs) {
    bands = std::max(bands - 2, kFewestBands);
  }
}

std::span<int> StaircaseFilter::thin(int anchor, Cost budget, std::span<int> partners) {
  constexpr std::size_t kFewest = 4;
  for (const int bands : kFineBands) {
    if (partners.size() < kFewest) break;
    const Staircase staircase = lay_out(anchor, budget, bands, steps_[0]);
    int count = 0;
    tiles_.pack(*kernel_, study_->levels().ranks(), partners, bands, [&](const Tiles& tiles) {
      team_->check();
      count += kernel_->keep_affordable(staircase, tiles, partners.data() + count);
    });
    partners = partners.first(count);
    if (bands == kFineBands[0]) partners = drop_near_copies(*study_, anchor, budget, partners);
  }
  return partners;
}

}  // namespace fewgenes::margin
