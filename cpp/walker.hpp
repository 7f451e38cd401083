// One thread's way through a work unit: it picks the leading genes and has the sieve find the rest.
#pragma once

#include <array>
#include <vector>

#include "clerk.hpp"
#include "plan.hpp"
#include "stage.hpp"

namespace fewgenes {

class Walker final : PairSink {
 public:
  // `covered` follows how many signed panels of the current unit have been looked at.
  Walker(const Study& study, const Kernel& kernel, const Stage& stage, Findings& findings, Team& team, bool has_taker,
         std::atomic<double>& covered);

  // Returns how many panels the unit holds, if the scan counts.
  std::int64_t walk(const Unit& unit, int number);

 private:
  void descend(const Prefix& prefix, int depth, Range range, Cost budget);
  void finish_with_one(const Prefix& prefix, int depth, Range range, Cost budget);
  void finish_with_three(const Prefix& prefix, int depth, Range leads, Range second_last);
  void join_group(const Prefix& prefix, const Word* common, std::span<const int> leads, const Word* allowed,
                  Range second_last);
  void take(int lead, const PositionPair* pairs, int count) override;
  void check() override { team_->check(); }

  // The most that the prefix and one more gene may cost and still beat their known subsets.
  Cost limit(const Prefix& prefix, int position, Cost budget);
  [[nodiscard]] bool holds_gene_of(const Prefix& prefix, int position) const;

  const Study* study_;
  const Kernel* kernel_;
  Stage stage_;
  Team* team_;
  std::atomic<double>* covered_;
  int free_genes_;
  CompletionFinder finder_;
  Clerk clerk_;
  Funnel funnel_;

  const Unit* unit_ = nullptr;
  const Prefix* joining_ = nullptr;
  std::array<std::vector<Word>, kMaxSize> allowed_;
  std::vector<int> leads_;
  Buffer<Word> patterns_;
  Buffer<int> members_;
  double least_common_ = 150;  // how many open duels a group of leads must share; it adapts to the data
};

}  // namespace fewgenes
