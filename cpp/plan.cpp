#include "plan.hpp"

#include <algorithm>

namespace fewgenes {
namespace {

double choose(int from, int count) {
  double ways = from >= count ? 1 : 0;
  for (int taken = 0; taken < count; ++taken) ways = ways * (from - taken) / (taken + 1);
  return ways;
}

// Cuts a range into pieces that grow by one part in `slowness`. Strong genes come first and take longest.
std::vector<Range> growing_pieces(Range range, int shortest, int longest, int slowness) {
  std::vector<Range> pieces;
  for (int begin = range.begin; begin < range.end; begin = pieces.back().end) {
    const int length = std::min(shortest + ((begin - range.begin) / slowness), longest);
    pieces.push_back({begin, std::min(begin + length, range.end)});
  }
  return pieces;
}

}  // namespace

double count_panels(Range first, Range second, int end, int count) {
  if (count == 0) return 1;
  if (count == 1) return first.end - first.begin;
  double panels = 0;
  for (int position = first.begin; position < std::min(first.end, second.end - 1); ++position) {
    panels += choose(end - std::max(second.begin, position + 1), count - 1) - choose(end - second.end, count - 1);
  }
  return panels;
}

std::vector<Unit> plan_units(const Study& study, int size, int end) {
  const int free_genes = size - study.required();
  const Range all = {study.free().begin, end};
  const int span = all.end - all.begin;
  std::vector<Unit> units;
  const auto add = [&](Range first, Range second) {
    const double panels = count_panels(first, second, end, free_genes);
    if (panels > 0) units.push_back({.size = size, .first = first, .second = second, .panels = panels});
  };
  if (free_genes == 0) {
    add(all, all);
  } else if (free_genes == 1) {
    for (const Range first : growing_pieces(all, kWordBits, 8 * kBlockBits, 1)) add(first, all);
  } else if (free_genes == 2) {
    for (const Range first : growing_pieces(all, 1, std::max(16, span / 256), 8)) add(first, all);
  } else if (free_genes == 3) {
    // Long pieces give the join more leads to group. The strongest leads are shared out by their second gene.
    const int strong_leads = study.budget() > 0 ? 96 : 32;
    for (const Range first : growing_pieces(all, 1, std::clamp(span / 256, 8, 128), 24)) {
      if (first.begin >= all.begin + strong_leads) {
        add(first, all);
        continue;
      }
      const int shortest = study.budget() > 0 ? 1 + first.begin - all.begin : kBlockBits / 4;
      for (const Range second :
           growing_pieces({first.begin + 1, end}, shortest, span, first.begin < all.begin + 4 ? 2 : 1))
        add(first, second);
    }
  } else {
    const int longest = std::max(std::clamp(span / 16, 16, 128), span / 1024);
    for (const Range first : growing_pieces(all, 1, std::max(4, span / 256), 16)) {
      for (const Range second :
           growing_pieces({first.begin + 1, end}, first.begin < all.begin + 8 ? 2 : longest, longest, 2)) {
        add(first, second);
      }
    }
  }
  return units;
}

}  // namespace fewgenes
