// The quick tests between the sieve and the exact solver. The Enumerator adds candidates, they are tested in batches
// that fill the vector lanes, and those that no test can refute go on to the PanelCollector.
#pragma once

#include <array>
#include <functional>
#include <memory>
#include <span>
#include <vector>

#include "margin/duels/duels.hpp"
#include "margin/enumerate/staircase_filter.hpp"
#include "margin/panel.hpp"

namespace fewgenes::margin {

// The positions of the required genes, then of the free ones in ascending order.
using Positions = std::array<int, kMaxSize>;

// The genes of a panel so far, and the duels that they all lose.
struct Prefix {
  explicit Prefix(const Tables& tables);
  // The required genes, under one pattern of signs.
  Prefix(const Study& study, const Tables& tables, int pattern);
  [[nodiscard]] Prefix with(int position) const;
  // Closes every duel that is not in this set.
  void narrow(const Word* duels);
  [[nodiscard]] Positions followed_by(int position) const {
    Positions all = positions;
    all[size] = position;
    return all;
  }

  const Tables* tables;
  Positions positions{};
  int size = 0;
  alignas(kBlockWords * sizeof(Word)) std::array<Word, kMaxDuels / kWordBits> open{};
};

struct Candidate {
  Positions positions;
  Cost budget;
  bool separates;  // proved to, with no errors, and by the gap that it was asked for
};

class CandidateFilter final : StopCheck {
 public:
  using Receiver = std::function<void(std::span<const Candidate>)>;

  CandidateFilter(const Study& study, const Kernel& kernel, const Team& team, Receiver receiver);

  // The last genes in `range` that the sieve lets through. The span lasts until the next call.
  std::span<const int> sift(const Prefix& prefix, const Word* allowed, Range range, Cost budget);

  // For a budget that allows many errors: moves the last genes that it cannot refute to the front, and returns them.
  std::span<int> thin(const Prefix& prefix, std::span<int> lasts, Cost budget);
  StaircaseFilter& staircase() { return *staircase_; }

  // Adds a panel that may cost up to the budget. It has to reach the cutoff's gap only if it costs as much as the
  // cutoff.
  void add(const Tables& tables, const Positions& positions, int size, Cost budget, Cutoff cutoff);

  // Sets what it costs to leave out each sample; null for what it really costs. The filter must be empty.
  void set_costs(const Cost* costs) { costs_ = costs != nullptr ? costs : study_->costs(); }

  // Adds a panel that may make no error and has passed the sieve.
  void add_perfect(const Positions& positions, int size, double gap) {
    size_ = size;
    Trial& trial = perfect_[perfect_count_];
    std::ranges::copy(positions, trial.positions);
    trial.left_out_count = 0;
    trial.gap = gap;
    if (++perfect_count_ == kBatch) flush();
  }

  // Passes on everything added so far. Candidates of another size must wait until then.
  void flush();

  // The single-precision verdict on each trial.
  std::span<const Verdict> screen(std::span<const Trial> trials, int size, Witnesses* witnesses = nullptr);

 private:
  static constexpr int kBatch = 512;

  struct Branching {
    Candidate candidate;
    Cutoff cutoff;
    bool passed;
  };

  void check() override { team_->check(); }
  [[nodiscard]] Cost spent(const Trial& trial) const;
  void pass_perfect();
  void pass_branching();
  void branch(const Trial& trial, const Witnesses& witnesses, int owner);

  const Study* study_;
  const Kernel* kernel_;
  const Team* team_;
  StudyView view_;
  Receiver receiver_;
  int size_ = 0;
  const Cost* costs_ = nullptr;

  Buffer<Trial> perfect_;
  int perfect_count_ = 0;

  std::vector<Branching> branching_;
  std::vector<Trial> trials_, next_trials_;
  std::vector<int> owners_, next_owners_;  // each trial's index in `branching_`
  std::vector<Witnesses> witnesses_;

  std::vector<Verdict> verdicts_;
  std::vector<Candidate> passed_;
  Buffer<int> survivors_;
  Buffer<Word> slot_scratch_;
  Buffer<std::int32_t> tag_scratch_;
  // Only scans that allow many errors have these three.
  std::unique_ptr<StaircaseFilter> staircase_;
  Buffer<float> score_scratch_;
  Buffer<signed char> byte_scratch_;
};

}  // namespace fewgenes::margin
