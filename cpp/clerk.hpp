// Takes the candidates that come through the funnel, has them judged where it must, and counts and files the panels.
#pragma once

#include <vector>

#include "findings.hpp"
#include "rota.hpp"
#include "stage.hpp"

namespace fewgenes {

class Clerk {
 public:
  // `has_taker` says that someone empties the findings' queue while the scan runs.
  Clerk(const Study& study, const Kernel& kernel, const Stage& stage, CompletionFinder& finder, Findings& findings,
        Team& team, bool has_taker);

  void begin(int unit);
  // Until it is called again, only panels that belong to this turn are filed. Null lifts that.
  void set_turn(const Rota* rota, const Turn* turn) {
    rota_ = rota;
    turn_ = turn;
  }
  void receive(std::span<const Candidate> candidates);
  // Returns the unit's count.
  std::int64_t end();

  // What a candidate must reach: to be ranked or, in a scan that counts, to be counted.
  Bar bar() { return study_->options().prunes() ? ranking_bar() : Bar{.cost = study_->budget(), .gap = 0}; }

 private:
  Bar ranking_bar() {
    if (findings_->version() != version_) {
      version_ = findings_->version();
      bar_ = findings_->bar(stage_.size);
    }
    return bar_;
  }

  [[nodiscard]] bool is_its_turn(std::span<const int> missed) const {
    return rota_ == nullptr || rota_->is_first_for(*turn_, missed);
  }
  bool holds_perfect_pair(const Candidate& candidate);
  void drop_those_with_perfect_triples();
  void count_and_thin_out();
  bool judge(const Positions& positions, Bar bar);

  const Study* study_;
  Stage stage_;
  CompletionFinder* finder_;
  Findings* findings_;
  Team* team_;
  bool has_taker_;
  Judge judge_;
  Funnel screener_;

  std::uint64_t version_ = 0;
  Bar bar_;
  int unit_ = 0;
  const Rota* rota_ = nullptr;
  const Turn* turn_ = nullptr;
  std::int64_t count_ = 0;
  std::vector<Trial> proved_;  // minimal panels that the screen has proved to separate
  std::vector<Trial> triples_;
  std::vector<Panel> outgoing_;
};

}  // namespace fewgenes
