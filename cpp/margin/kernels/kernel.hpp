// What the rest of the margin scan may ask of its vector kernels. kernel.cpp is compiled once for each instruction set,
// and sees only the plain data declared here.
//
// Kernels are filters. Those of two instruction sets may differ in what they let through, but each rejects only what it
// has proved cannot be listed, so the table of results is the same on all of them.
#pragma once

#include "common/types.hpp"

namespace fewgenes::margin {

constexpr int kMaxSize = 4;

// Samples are numbered by class: the positives from 0, the negatives from the next multiple of kClassPadding.
constexpr int kClassPadding = 16;

struct Classes {
  int positives;
  int negatives;
  int first_negative;
  int stride;  // one past the padded negatives
  Cost positive_cost;
  Cost negative_cost;
};

// One sample of each class. A signed gene's difference in the duel is its value in the positive sample minus that in
// the negative one, and it wins the duel if the difference is clearly above zero.
struct Duel {
  int positive;
  int negative;
};

// A gene with the sign of its weight fixed. Its place in the study's list, strongest first, is its position.
struct SignedGene {
  const double* values;  // in the caller's sample order
  const float* scaled;   // (value - centre) / range, in class order
  double touch;          // a difference up to this is no win
  double unit;           // what margins are measured in
  double per_range;
  float sign;
  float balance;   // range / standard deviation: a weight that gives each gene an equal say
  float at_floor;  // see GeneSummary
  int column;
};

struct StudyView {
  Classes classes;
  const SignedGene* genes;
  int positions;
  const int* opposites;  // for each position, that of its other sign, or itself if there is none
  const int* rows;       // each sample's row in the caller's matrix
};

// The two slots that a duel takes in a matching, where no slot may be used twice. A sample has one slot, or several if
// missing it costs as much as missing several samples of the other class.
struct SlotPair {
  std::uint16_t positive;
  std::uint16_t negative;
};

struct DuelView {
  const Duel* duels;  // as indices into `samples`
  int count;
  int words;  // in a bit set of duels
  const int* samples;
  int sample_count;
  const Word* involving;  // for each of `samples`, the duels that it is in
  const SlotPair* slots;
  int positive_slots;  // they come first, padded to a multiple of 4
  int slot_count;
  // Only joins use these two. `covariance` says how each two samples' terms of a difference vary together over the
  // genes, in rows of kMaxCovaried. `per_spread` is one over the standard deviation of each duel's difference.
  const float* covariance;
  const float* per_spread;
};

// The covariance covers this many samples, those of the best duels first. Later samples reuse their rows, which only
// makes the choice of duels a little worse.
constexpr int kMaxCovaried = 256;

// Which signed genes lose which duels, stored once by gene and once by duel.
struct TableView {
  DuelView duels;
  Word* losses;   // for each position, the duels that it loses
  Word* winners;  // for each block of positions and each duel, the positions that win it
  std::size_t block_stride;
  // Only tables for joins have these two, both as shares of the gene's range. `difference_terms` is an upper bound on
  // what each sample adds to a duel's difference, stored by tiles of kClassPadding positions and then by sample.
  // `needed` is a lower bound on the difference that counts as a win.
  const float* difference_terms;
  const float* needed;
  int* opposites;  // the study's, in a numbering that is the kernel's own; null unless the tables are for joins
};

constexpr int kMaxDuels = 4096;

// The most useful duels come first. Anchors are grouped by how many of this first part they all lose.
constexpr int kGoodDuels = 256;

// One duel plus `proportion` times another.
struct Mixture {
  Duel lost;
  Duel won;
  float proportion;
};

constexpr int kMixtures = 60;

// Up to this many errors are found by branching on samples. Beyond it, the space of planes is cut into boxes.
constexpr int kMaxBranching = 3;

// Does this signed panel separate, by more than `gap` if that is above 0, once `left_out` are removed?
struct Trial {
  int positions[kMaxSize];
  int left_out[kMaxBranching];
  int left_out_count;
  double gap;
};

enum class Verdict : std::uint8_t { refuted, separates, unsure };

// The samples of a proof that a trial fails, with -1 for none. One of them must go for it to succeed.
struct Witnesses {
  int samples[2 * kMaxSize];
};

struct PositionPair {
  int first;
  int second;
};

// How a kernel calls back. These classes have no virtual destructor, since that would be compiled into the kernels,
// where the linker might share it with other code.
class StopCheck {
 public:
  // Called now and then. It throws to end the work.
  virtual void check() = 0;
};

class PairSink : public StopCheck {
 public:
  // Each pair wins all the duels that `anchor` leaves open.
  virtual void take(int anchor, const PositionPair* pairs, int count) = 0;
  // Writes up to kMixtures that the anchors and the genes before them all lose, and returns how many.
  virtual int make_mixtures(const Word* common, Mixture* mixtures) = 0;
};

// Find the two last genes of a panel, for a group of alternative third-last genes, the anchors.
struct Join {
  const Word* open;  // duels lost by every gene before the anchors

  const int* anchors;
  int anchor_count;
  const Word* allowed;   // positions
  const int* originals;  // see Study::originals
  Range second_last;
  int end;             // of the last gene's range
  bool picks_further;  // duels beyond those of the look-up, which pay only if it lets many pairs through
  bool excuses_samples;
  PairSink* sink;
  // Scratch space, zeroed before the first join. Sizes are given in lists of positions + kBlockBits items.
  Word* patterns;          // two lists
  Word* mixture_patterns;  // one
  int* members;            // three
  Word* block_indices;     // one
  Word* first_index;       // one item
  Word* sets;              // four bit sets of positions
};

// A rough count of processor cycles, which steers the size of the groups. `joining` is what any join of this length
// costs, and `sorting_out` is what checking its survivors cost on top.
struct JoinEffort {
  double joining;
  double sorting_out;
  double pairs;   // that passed the look-up
  bool declined;  // nothing was done, since smaller groups would be cheaper
};

// After this many duels few genes are left, and it is cheaper to try each by itself.
constexpr int kSiftDepth = 32;

// Find the last gene of a panel.
struct Sift {
  const Word* open;  // duels lost by every other gene
  const Word* allowed;
  Range range;
  int matches;    // a gene is refuted once it has lost more than this many duels that share no slot
  int depth;      // how many open duels to try
  Word* scratch;  // a block for each slot
};

// Some genes' rows of bytes (levels.hpp), packed for the vectors. `bytes` has room for a multiple of 4 * kWidestTile
// genes, and `codes` for that many times the pairs of thresholds between the bands.
struct Tiles {
  const int* positions;
  int count;
  int stride;
  int bands;
  signed char* bytes;
  unsigned char* codes;  // only for coarse bands
};

constexpr int kWidestTile = 64;
constexpr float kLevelsPerDeviation = 32;

// How many samples of each class one step of a staircase holds.
struct Step {
  std::uint8_t positives;
  std::uint8_t negatives;
};

// The numbers of bands into which a staircase can divide a partner's ranks. The coarse ones are odd.
constexpr int kFewestBands = 3;
constexpr int kMostCoarseBands = 9;
constexpr int kFineBands[] = {13, 31};

// Refute partners of an anchor whose cheapest staircase is over budget. The costs of all samples must fit in 16 bits.
struct Staircase {
  const Step* steps;
  int step_count;
  const int* samples;  // step by step, the positive ones first
  std::uint16_t positive_cost;
  std::uint16_t negative_cost;
  std::uint16_t budget;
};

// The grid takes this many last genes at a time.
constexpr int kGridGenes = 256;

// Refute last genes, after the same prefix, that would make too many errors.
struct Thinning {
  const signed char* levels;  // see Levels::values
  const SignedGene* prefix;
  int size;  // with the last gene
  Cost budget;
  StopCheck* stop_check;
  // Scratch. `scores` has kScoreRows, and `bytes` has kGridGenes + 1 rows of the same length.
  float* scores;
  signed char* bytes;
};

// Receives bit sets of samples, each of which some planes all miss.
class MissedSink {
 public:
  // Tries every way to miss these samples and others within the budget, and returns the budget from then on.
  virtual Cost visit(const Word* missed) = 0;
  // Whether it holds a set that has been visited.
  virtual bool is_covered(const Word* missed) = 0;
};

// Look for planes of one signed panel within the budget.
struct PlaneSearch {
  const SignedGene* genes;
  int size;
  Cost budget;
  Cost least_gain;   // once a plane is found, the search goes on only for those that are this much cheaper
  MissedSink* sink;  // if it is given, every plane within the budget misses a set that it has visited
  StopCheck* stop_check;
  // Scratch. `scores` has kScoreRows, and `marks` has two bit sets of samples for each of them.
  float* scores;
  Word* marks;
};

// A search that is stuck has proved nothing. Otherwise, with no sink, `cost` is more than the budget if every plane is
// proved to cost more, and else a guess at the panel's cost.
struct BoxOutcome {
  Cost cost;
  bool is_stuck;
};

struct Kernel {
  // Fills one block of positions of the tables. With gap > 0 a win needs a difference of that many units.
  // `scratch` holds a block for each sample in the duels.
  void (*fill_block)(const StudyView&, const TableView&, int block, double gap, double* scratch);

  // Moves to the front of `anchors` a group whose members all lose `least` or more good open duels, or else one anchor.
  int (*gather_group)(const TableView&, const Word* open, int* anchors, int count, int least);

  JoinEffort (*join)(const TableView&, const Join&);

  // Writes the positions that survive, in ascending order, and returns how many.
  int (*sift)(const TableView&, const Sift&, int* survivors);

  // Copies the positions that win every open duel, and returns how many.
  int (*keep_winners)(const TableView&, const Word* open, const int* positions, int count, int* winners);

  // Fills the tiles from `rows`, which has a row of bytes for each position.
  void (*pack)(const signed char* rows, const Tiles&);

  // Writes the positions in the tiles of ranks that it cannot refute, in order, and returns how many. It may write over
  // the tiles' own list.
  int (*keep_affordable)(const Staircase&, const Tiles&, int* kept);

  // Keeps those of the positions that it cannot refute, and returns how many.
  int (*thin)(const Classes&, const Thinning&, int* positions, int count);

  // Writes a copy of `trial` for each way to leave out, within `budget`, a sample of every duel that it loses.
  // Returns how many: at most 2 ^ kMaxBranching.
  int (*cover)(const TableView&, const Cost* costs, Cost budget, int size, const Trial& trial, Trial* out);

  // Decides trials in single precision. `witnesses` may be null. `scratch` holds (kClassPadding + 1) * stride items.
  void (*screen)(const StudyView&, int size, const Trial* trials, int count, Verdict* verdicts, Witnesses* witnesses,
                 std::int32_t* scratch);

  BoxOutcome (*search_boxes)(const Classes&, const PlaneSearch&);

  // For a panel of two or more genes on which the boxes are stuck. It takes no sink, and returns a cost as they would.
  Cost (*bisect)(const StudyView&, const PlaneSearch&);
};

// A row of scores has room for every sample, and for kWidestTile more in each class.
constexpr int kScoreRows = 84;

namespace baseline {
extern const Kernel kernel;
}
namespace avx2 {
extern const Kernel kernel;
}
namespace avx512 {
extern const Kernel kernel;
}

}  // namespace fewgenes::margin
