// The errors of a single signed gene, whose only planes are thresholds. Sorting finds them however many samples tie.
#pragma once

#include "margin/study.hpp"

namespace fewgenes::margin {

// The least cost of a threshold that leaves a gap of the gene's `touch`. Rounding can only make it too low.
Cost cheapest_threshold(const Study& study, const SignedGene& gene);

}  // namespace fewgenes::margin
