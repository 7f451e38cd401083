// The linear program that gives one panel's margin, for the PanelSolver. It is solved in double precision, the answer
// is checked against its own certificate, and where the check fails it is solved again in exact arithmetic. It sees
// only the panel's columns, in plain scalar code, so its results are the same bit for bit wherever it runs.
#pragma once

#include <array>
#include <optional>
#include <span>
#include <vector>

#include "margin/study.hpp"

namespace fewgenes::margin {

// Bit j is set where the panel's gene j has a negative weight.
using Signs = unsigned;

// The samples that a solution or a refutation rests on, each once.
class Support {
 public:
  void add(int sample) {
    if (!holds(sample)) samples_[count_++] = sample;
  }
  [[nodiscard]] bool holds(int sample) const { return std::ranges::count(begin(), end(), sample) != 0; }
  [[nodiscard]] Support shared_with(const Support& other) const {
    Support shared;
    for (const int sample : other) {
      if (holds(sample)) shared.add(sample);
    }
    return shared;
  }
  [[nodiscard]] bool empty() const { return count_ == 0; }
  [[nodiscard]] const int* begin() const { return samples_.data(); }
  [[nodiscard]] const int* end() const { return begin() + count_; }

 private:
  std::array<int, std::size_t{2} * kMaxSize> samples_{};
  int count_ = 0;
};

// weights . x + intercept > 0 for the positive class, in the matrix's own units.
struct Plane {
  std::array<double, kMaxSize> weights{};
  double intercept = 0;
  double margin = 0;
  Support support;
};

class MarginLp {
 public:
  explicit MarginLp(const Study& study);

  // Which samples are left out does not change.
  void load(std::span<const int> columns);
  void leave_out(int sample) { absence_[sample] = kAbsent; }
  void put_back(int sample) { absence_[sample] = 0; }
  [[nodiscard]] bool is_left_out(int sample) const { return absence_[sample] != 0; }

  // Nothing if the kept samples separate; else samples that by themselves do not.
  [[nodiscard]] std::optional<Support> refute(Signs signs) const;

  // The plane of widest margin. The kept samples must separate.
  [[nodiscard]] Plane widest(Signs signs) const;

  // How far a sample lies on its own side of a plane.
  [[nodiscard]] double clearance(const Plane& plane, int sample) const;

  [[nodiscard]] int size() const { return size_; }
  // A gene's values, moved and scaled by a power of two into [0, 1].
  [[nodiscard]] const double* scaled(int gene) const { return &scaled_[gene * absence_.size()]; }
  // `min_margin` on that scale.
  [[nodiscard]] double scaled_min_margin(int gene) const;

 private:
  template <class Number, int K>
  friend class SimplexRun;
  static constexpr double kAbsent = 1e300;

  const Study* study_;
  int size_ = 0;
  std::array<int, kMaxSize> columns_{};
  std::array<double, kMaxSize> scale_{};
  std::vector<double> scaled_;
  std::vector<double> absence_;  // 0 for a kept sample
};

}  // namespace fewgenes::margin
