// Lists the candidate panels of a work unit, on one thread. It picks the first genes itself and has the sieve find the
// last one or two, so most panels are refuted without ever being named. The last gene that it picks is called the
// anchor. Candidates go on to the CandidateFilter.
#pragma once

#include <array>
#include <vector>

#include "margin/enumerate/panel_collector.hpp"
#include "margin/plan.hpp"
#include "margin/stage.hpp"

namespace fewgenes::margin {

class Enumerator final : PairSink {
 public:
  Enumerator(const Study& study, const Kernel& kernel, const Stage& stage, Findings& findings, Team& team,
             bool streaming);

  // The units are numbered from `first_number`, have the same first range, and their second ranges follow one another.
  // Returns how many panels each holds, if the scan counts. `covered` follows the signed panels looked at so far.
  std::vector<std::int64_t> run_units(std::span<const Unit> units, int first_number, std::atomic<double>& covered);

 private:
  // The join under way.
  struct Joining {
    const Prefix* prefix;
    const ExcusedParts* excused;
    Cost budget;
    std::span<const int> anchors;
    double share;  // of the work on these anchors
  };

  // The sums over the joins of one partition, which steer the next.
  struct JoinTally {
    double cycles;
    double pairs;      // that passed the look-up
    double survivors;  // of all the duels
  };

  // `depth` counts the free genes of the prefix, and `range` is where the next one lies.
  void descend(const Prefix& prefix, int depth, Range range, Cost budget);
  void sift_for_last(const Prefix& prefix, int depth, Range range, Cost budget);
  void sift_for_pairs(const Prefix& required, Range anchors);
  void sift_group(const Prefix& required, std::span<const int> anchors, Range partners);
  void climb_for_pairs(const Prefix& empty, Range anchors, Cost budget);
  void add_with_errors(const Tables& tables, const Positions& positions, int known, Cost budget);

  void join_for_last_two(const Prefix& prefix, int depth, Range anchors, Range second_last, Cost budget);
  void excuse(const ErrorPartition* partition, const ExcusedParts* excused);
  void join_anchors(int depth, Range anchors, Range second_last);
  void join_group(std::span<const int> anchors, const Word* allowed, Range second_last);
  void take(int anchor, const PositionPair* pairs, int count) override;
  int make_mixtures(const Word* common, Mixture* mixtures) override;
  void check() override { team_->check(); }

  const Completions& partners(int position) {
    return stage_.subsets->partners(position, collector_.cutoff().cost, finder_);
  }
  // The most that a panel with these genes and the one at `position` may cost, given that it must beat each known
  // subset that holds the latter.
  Cost limit(std::span<const int> before, int position, Cost budget);
  // Sets the positions that may follow this one.
  void allow_after(int position, const std::vector<Word>& before, std::vector<Word>& after);
  void count_covered(double panels);

  const Study* study_;
  const Kernel* kernel_;
  Stage stage_;
  Team* team_;
  int free_genes_;
  Fineness fineness_;
  CompletionFinder finder_;
  PanelCollector collector_;
  CandidateFilter filter_;

  Range second_{};
  std::atomic<double>* covered_ = nullptr;
  Joining joining_{};
  JoinTally tally_{};
  bool picks_further_ = true;
  std::array<std::vector<Word>, kMaxSize> allowed_;
  std::vector<int> anchors_;
  std::vector<std::span<const int>> groups_;  // parts of `anchors_`
  std::vector<int> lasts_;
  std::array<StaircaseFilter::Anchor, StaircaseFilter::kAnchors> climbers_{};

  Buffer<Word> patterns_;
  Buffer<int> members_;
  Buffer<Word> block_indices_;
  Word first_index_ = 0;
  Buffer<Word> sets_;
  Buffer<Word> mixture_patterns_;
};

}  // namespace fewgenes::margin
