// What the threads share while they scan one size: the duel tables, and what is known of subsets.
#pragma once

#include <memory>
#include <mutex>

#include "duels.hpp"
#include "subsets.hpp"

namespace fewgenes {

// Tables that refute panels which do not separate, with duels chosen for panels of so many free genes.
std::shared_ptr<const Tables> plain_tables(const Study& study, const Kernel& kernel, int free_genes, Team& team);

// The plain tables, and a thinner set for the gap that the top panels of one size have reached.
class Sieve {
 public:
  Sieve(const Study& study, const Kernel& kernel, int free_genes, std::shared_ptr<const Tables> plain);

  [[nodiscard]] const Tables& plain() const { return *plain_; }

  // The thinnest tables that are sound for this bar. The first thread to find them well behind it rebuilds them, and
  // the others go on with the old ones meanwhile.
  std::shared_ptr<const Tables> tables_for(Bar bar);

 private:
  const Study* study_;
  const Kernel* kernel_;
  int free_genes_;
  std::shared_ptr<const Tables> plain_;
  std::mutex mutex_;  // guards the two below
  std::shared_ptr<const Tables> thinned_;
  bool rebuilding_ = false;
};

struct Stage {
  int size;
  int end;  // free genes lie before this position
  Sieve* sieve;
  Subsets* subsets;
};

}  // namespace fewgenes
