// The scan by margin, and the place to start reading it. For each panel size in turn, it builds the tables of duels
// (stage.hpp) and then gives each thread an Enumerator, which takes work units (plan.hpp) one at a time. A candidate
// panel passes through these steps, each slower than the last and each seeing fewer panels:
//
// 1. The sieve (kernels/) drops it if all its genes lose one duel.
// 2. The CandidateFilter (enumerate/) drops it if a linear program in single precision proves that it fails.
// 3. The PanelSolver (solve/) finds its errors and its plane exactly, and compares it with its subsets.
// 4. The PanelCollector (enumerate/) counts it and adds it to the findings.
#pragma once

#include <array>
#include <memory>
#include <span>
#include <vector>

#include "common/dispatch.hpp"
#include "common/unit_runner.hpp"
#include "margin/plan.hpp"
#include "margin/stage.hpp"

namespace fewgenes::margin {

class MarginScan {
 public:
  // The matrix must outlive the scan.
  MarginScan(const Matrix& matrix, std::span<const bool> is_positive, Options options, InstructionSet set, Team& team);

  [[nodiscard]] const Study& study() const { return study_; }
  [[nodiscard]] const UnitRunner<Unit>& runner() const { return runner_; }
  [[nodiscard]] Findings& findings() { return findings_; }

  // What the units' ranges refer to: the signed genes in scanning order, as 2 * column + (1 for a negative weight).
  [[nodiscard]] std::vector<int> order() const;

  // Runs the numbered units, smaller sizes first and otherwise in the order given. It may be called again for more,
  // but not from two threads at once. With `streaming`, it waits for findings().take() rather than pile panels up.
  void run(std::span<const int> numbers, Team& team, bool streaming);

  // The ranked panels so far, with their leave-one-out errors.
  [[nodiscard]] std::vector<Panel> best(Team& team) const;

 private:
  [[nodiscard]] Cost budget_for(int size) const;
  Stage prepare(int size, Team& team);
  void warm_up(int size, Sieve& sieve, Team& team);
  void note_ranked(int size);
  // A function that searches a range of units, with an Enumerator for each thread.
  auto searcher(const Stage& stage, std::span<const Unit> units, Team& team, bool streaming);

  const Kernel* kernel_;
  Study study_;
  UnitRunner<Unit> runner_;
  Findings findings_;
  std::array<std::shared_ptr<const Tables>, 2> tables_;  // for up to two free genes, and for more
  std::array<std::unique_ptr<Sieve>, kMaxSize + 1> sieves_;
  std::array<ColumnSets, kMaxSize + 1> ranked_;
  std::array<std::unique_ptr<Subsets>, kMaxSize + 1> subsets_;
};

}  // namespace fewgenes::margin
