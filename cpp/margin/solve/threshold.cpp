// Tries each positive sample as the lowest one that is kept.
#include "margin/solve/threshold.hpp"

#include <algorithm>
#include <vector>

namespace fewgenes::margin {

Cost cheapest_threshold(const Study& study, const SignedGene& gene) {
  const auto sorted = [&](Range samples) {
    std::vector<double> values(samples.end - samples.begin);
    for (int sample = samples.begin; sample < samples.end; ++sample)
      values[sample - samples.begin] = gene.sign * gene.values[study.row(sample)];
    std::ranges::sort(values);
    return values;
  };
  const std::vector<double> positives = sorted(study.positives());
  const std::vector<double> negatives = sorted(study.negatives());
  const Classes& classes = study.classes();
  Cost least = classes.positives * classes.positive_cost;
  int cleared = 0;  // negative samples
  for (int missed = 0; missed < classes.positives; ++missed) {
    while (cleared < classes.negatives && positives[missed] - negatives[cleared] > gene.touch * (1 - kSlack)) ++cleared;
    least = std::min(least, (missed * classes.positive_cost) + ((classes.negatives - cleared) * classes.negative_cost));
  }
  return least;
}

}  // namespace fewgenes::margin
