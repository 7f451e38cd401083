// Runs a scan's numbered work units on the threads, times each, and keeps count of the progress. A ranking says what
// its units are and how to search one. Python's checkpoints, shards, estimates and progress need no more than this.
#pragma once

#include <atomic>
#include <chrono>
#include <span>
#include <vector>

#include "common/findings.hpp"

namespace fewgenes {

// A Unit has the `size` of its panels, and in `panels` a measure of its work.
template <class Unit>
class UnitRunner {
 public:
  explicit UnitRunner(std::vector<Unit> units) : units_(std::move(units)), in_progress_(kMaxCounters) {}

  [[nodiscard]] const std::vector<Unit>& units() const { return units_; }

  // Those of the numbered units that have this size, in the order given.
  [[nodiscard]] std::vector<int> of_size(std::span<const int> numbers, int size) const {
    std::vector<int> chosen;
    std::ranges::copy_if(numbers, std::back_inserter(chosen), [&](int at) { return units_.at(at).size == size; });
    return chosen;
  }

  // Calls search(units, thread, covered) with a range of unit numbers. It returns each unit's count of panels, and may
  // add to `covered` as it goes, up to the units' `panels`. A range holds one unit, and each next in `numbers` for
  // which continues(the unit before, the unit) holds.
  template <class Panel, class Search, class Continues>
  void run(std::span<const int> numbers, Findings<Panel>& findings, Team& team, Search search, Continues continues) {
    std::vector<Range> batches;
    for (const int number : numbers) {
      if (batches.empty() || batches.back().end != number || !continues(units_[number - 1], units_[number]))
        batches.push_back({number, number});
      ++batches.back().end;
    }
    team.for_each(batches.size(), [&](std::size_t index, int thread) {
      const Range batch = batches[index];
      std::atomic<double>& covered = in_progress_[thread % kMaxCounters].value;
      const auto began = std::chrono::steady_clock::now();
      const std::vector<std::int64_t> counts = search(batch, thread, covered);
      const std::chrono::duration<double> seconds = std::chrono::steady_clock::now() - began;
      covered = 0;
      for (int number = batch.begin; number < batch.end; ++number) {
        findings.finish({.unit = number,
                         .count = counts[number - batch.begin],
                         .seconds = seconds.count() / (batch.end - batch.begin)});
        finished_panels_ += units_[number].panels;
      }
    });
  }

  // The work done so far, that of unfinished units included.
  [[nodiscard]] double covered() const {
    double panels = finished_panels_;
    for (const Counter& counter : in_progress_) panels += counter.value;
    return panels;
  }

 private:
  static constexpr int kMaxCounters = 256;
  // Each thread's counter has a cache line to itself.
  struct alignas(kBlockWords * sizeof(Word)) Counter {
    std::atomic<double> value = 0;
  };

  std::vector<Unit> units_;
  std::atomic<double> finished_panels_ = 0;
  std::vector<Counter> in_progress_;
};

}  // namespace fewgenes
