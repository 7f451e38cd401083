// The last step for a candidate. It takes those that pass the CandidateFilter, has the PanelSolver decide the ones that
// need it, counts the panels of the work unit, and adds those worth keeping to the findings.
#pragma once

#include <vector>

#include "margin/enumerate/error_partition.hpp"
#include "margin/plan.hpp"
#include "margin/stage.hpp"

namespace fewgenes::margin {

class PanelCollector {
 public:
  // `streaming` says that someone empties the findings' queue while the scan runs.
  PanelCollector(const Study& study, const Kernel& kernel, const Stage& stage, CompletionFinder& finder,
                 Findings& findings, Team& team, bool streaming);

  void begin(std::span<const Unit> units, int first_number);
  // From now on, keep only the panels that belong to this choice of excused parts. Null ends that restriction.
  void set_excused(const ErrorPartition* partition, const ExcusedParts* excused) {
    partition_ = partition;
    excused_ = excused;
  }
  void receive(std::span<const Candidate> candidates);
  // Returns the units' counts.
  std::vector<std::int64_t> end();

  // What a candidate must reach: to be ranked or, in a scan that counts, to be counted.
  Cutoff cutoff() { return study_->options().prunes() ? ranking_cutoff() : Cutoff{.cost = study_->budget(), .gap = 0}; }

 private:
  Cutoff ranking_cutoff() {
    if (findings_->version() != version_) {
      version_ = findings_->version();
      cutoff_ = Cutoff::of(findings_->cutoff(stage_.size));
    }
    return cutoff_;
  }

  [[nodiscard]] bool belongs_here(std::span<const int> missed) const {
    return partition_ == nullptr || partition_->is_first_for(*excused_, missed);
  }
  bool holds_perfect_pair(const Candidate& candidate);
  void drop_those_with_perfect_triples();
  void count_and_thin_out();
  // The index, among the units under way, of the one that holds the panel.
  [[nodiscard]] int unit_of(std::span<const int> positions) const;
  bool solve_and_keep(const Positions& positions, Cutoff cutoff);

  const Study* study_;
  Stage stage_;
  CompletionFinder* finder_;
  Findings* findings_;
  Team* team_;
  bool streaming_;
  PanelSolver solver_;
  CandidateFilter screener_;

  std::uint64_t version_ = 0;
  Cutoff cutoff_;
  std::span<const Unit> units_;
  int first_number_ = 0;
  const ErrorPartition* partition_ = nullptr;
  const ExcusedParts* excused_ = nullptr;
  std::vector<std::int64_t> counts_;
  std::vector<Trial> proved_;  // minimal panels that the screen has proved to separate
  std::vector<Trial> triples_;
  std::vector<Panel> outgoing_;
};

}  // namespace fewgenes::margin
