// A scan that allows a few errors, as several that allow none.
//
// The samples are dealt into parts. Each turn excuses as many parts as there may be errors, and asks the sieve for
// panels that make no error on the rest. Any set of missed samples is excused in some turn.
#pragma once

#include <span>
#include <vector>

#include "duels.hpp"

namespace fewgenes {

struct Turn {
  unsigned excused;         // a bit for each part
  std::vector<Word> duels;  // those with no excused sample
  std::vector<Cost> costs;  // of leaving each sample out; beyond any budget unless it is excused
};

class Rota {
 public:
  // With no errors there is one turn, which excuses nobody.
  Rota(const Study& study, const Duels& duels, int errors);

  [[nodiscard]] const std::vector<Turn>& turns() const { return turns_; }

  // Whether this is the first turn that excuses all these samples, and so the one that lists their panel.
  [[nodiscard]] bool is_first_for(const Turn& turn, std::span<const int> missed) const;

 private:
  std::vector<int> part_of_;
  std::vector<Turn> turns_;
};

}  // namespace fewgenes
