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
  // The join under way.
  struct Joining {
    const Prefix* prefix;
    const Turn* turn;
    Cost budget;
    std::span<const int> leads;
    double share;  // of the work on these leads
  };

  // `depth` counts the free genes of the prefix, and `range` is where the next one lies.
  void descend(const Prefix& prefix, int depth, Range range, Cost budget);
  void sift_for_last(const Prefix& prefix, int depth, Range range, Cost budget);
  void sift_for_pairs(const Prefix& required, Range leads);
  void sift_group(const Prefix& required, std::span<const int> leads);
  void add_with_errors(const Tables& tables, const Positions& positions, int known, Cost budget);

  void join_for_last_two(const Prefix& prefix, int depth, Range leads, Range second_last, Cost budget);
  void take_turn(const Rota* rota, const Turn* turn);
  void join_leads(int depth, Range leads, Range second_last);
  void join_group(std::span<const int> leads, const Word* allowed, Range second_last);
  void take(int lead, const PositionPair* pairs, int count) override;
  int make_mixtures(const Word* common, Mixture* mixtures) override;
  void check() override { team_->check(); }

  const Completions& partners(int position) { return stage_.subsets->partners(position, clerk_.bar().cost, finder_); }
  // The most that some genes and one more may cost, and still beat the known subsets that hold the one more.
  Cost limit(std::span<const int> before, int position, Cost budget);
  // Sets the positions that may follow this one.
  void allow_after(int position, const std::vector<Word>& before, std::vector<Word>& after);
  void cover(double panels);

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
  Joining joining_{};
  std::array<std::vector<Word>, kMaxSize> allowed_;
  std::vector<int> leads_;
  std::vector<int> lasts_;

  Buffer<Word> patterns_;
  Buffer<int> members_;
  Buffer<Word> seats_;
  Word first_seat_ = 0;
  Buffer<Word> sets_;
  Buffer<Word> mixture_patterns_;
};

}  // namespace fewgenes
