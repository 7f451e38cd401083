// Tests of the margin scan on random cases. Small ones are compared with an oracle that shares no code with the core.
// Cases large enough to fill the vectors are too slow for that, so there the sieve and its filters are compared with
// giving every signed panel to the solver.
#include <algorithm>
#include <cmath>
#include <numeric>
#include <random>
#include <string>

#include "checks.hpp"
#include "margin/margin_scan.hpp"
#include "margin/solve/exact.hpp"
#include "margin_oracle.hpp"

namespace fewgenes {
namespace {

using namespace margin;

struct Case {
  int samples = 0;
  int genes = 0;
  std::vector<double> values;
  Buffer<bool> labels;
  Options options;
};

bool has_many_errors(const Options& options) { return options.max_errors.value_or(kMaxBranching + 1) > kMaxBranching; }

Options random_options(Dice& dice) {
  Options options;
  const int errors = std::array{0, 0, 0, 0, 1, 1, 2, 5, -1}[dice.below(9)];
  options.max_errors = errors < 0 ? std::nullopt : std::optional<Cost>(errors);
  const int free_genes = (has_many_errors(options) ? 1 : 2) + dice.below(3);
  options.balanced = errors < 0 && dice.below(2) == 0;
  if (errors < 0 || dice.below(2) == 0) options.top = 1 + dice.below(30);
  options.count = errors >= 0 && dice.below(3) == 0;
  options.minimal = dice.below(5) != 0;
  options.standardise = dice.below(4) == 0;
  options.up_only = dice.below(5) == 0;
  options.min_margin = dice.below(4) == 0 ? 0.03 : 0;
  if (free_genes < kMaxSize && dice.below(4) == 0) options.required = {dice.below(5)};
  options.excluded = {5};
  options.max_size = free_genes + static_cast<int>(options.required.size());

  return options;
}

Case random_case(unsigned seed) {
  Dice dice(seed);
  Case made;
  const Options& options = made.options = random_options(dice);
  const bool many_errors = has_many_errors(options);
  const int free_genes = options.max_size - static_cast<int>(options.required.size());
  const double panels = (many_errors ? 1.5e4 : 6e5) / static_cast<double>(1 + (3 * options.max_errors.value_or(0))) /
                        (options.minimal ? 1 : 4);
  const double positions = std::pow(panels * std::tgamma(free_genes + 1), 1.0 / free_genes);
  made.genes = std::clamp(static_cast<int>(positions) / (options.up_only ? 1 : 2), 7, 1100);
  made.samples = 12 + dice.below(dice.below(4) == 0 ? 90 : 36);
  made.labels = Buffer<bool>(made.samples);
  for (int sample = 0; sample < made.samples; ++sample)
    made.labels[sample] = sample < 2 ? sample == 0 : dice.below(5) < 2;

  const int kind = dice.below(5);
  std::vector<double> brightness(made.samples);
  std::ranges::generate(brightness, [&] { return dice.normal(); });
  for (int gene = 0; gene < made.genes; ++gene) {
    const double signal = dice.normal() * std::sqrt(made.samples) / (many_errors ? 12 : 6);
    const double loading = dice.normal();
    const double unit = kind == 3 ? std::pow(1e6, dice.below(3) - 1) : 1;
    for (int sample = 0; sample < made.samples; ++sample) {
      double value = dice.normal() + (loading * brightness[sample]) + (made.labels[sample] ? signal : 0);
      if (kind == 1) value = std::round(value);
      if (kind == 2) value = std::max(value, 0.0);
      made.values.push_back(kind == 4 && gene % 7 == 3 ? made.values[sample] : value * unit);
    }
  }
  return made;
}

// Studies in which the best panels make many errors, so that the staircase, the grid and the test for near copies all
// have work to do. A few have more samples in one class, and in one tie, than a byte can count.
Case hard_case(unsigned seed) {
  Dice dice(seed);
  Case made;
  Options& options = made.options;
  const bool is_large = seed % 7 == 3;
  options.max_size = !is_large && seed % 4 == 1 ? 3 : 2;
  options.max_errors = std::nullopt;
  options.top = 1 + dice.below(20);
  options.balanced = dice.below(3) != 0;
  options.minimal = dice.below(4) != 0;
  options.up_only = dice.below(6) == 0;
  options.min_margin = dice.below(6) == 0 ? 0.003 : 0;
  if (options.max_size == 2 && dice.below(6) == 0) options.required = {dice.below(5)};
  made.samples = is_large ? 1500 + dice.below(99) : (options.max_size == 2 ? 60 : 36) + dice.below(40);
  made.genes = is_large || options.max_size == 3 ? 6 : 12 + dice.below(24);
  made.labels = Buffer<bool>(made.samples);
  const int tenths = 3 + dice.below(5);
  for (int sample = 0; sample < made.samples; ++sample) made.labels[sample] = sample % 10 < tenths;

  std::vector<double> floors(made.samples);
  std::ranges::generate(floors, [&] { return dice.normal() / 4; });
  for (int gene = 0; gene < made.genes; ++gene) {
    const double signal = dice.normal() / 2;
    const double level = dice.normal() - 0.7;
    for (int sample = 0; sample < made.samples; ++sample) {
      const double value = dice.normal() + (made.labels[sample] ? signal : 0);
      const double floor = floors[sample];
      made.values.push_back(std::array{value, std::round(value), floor + std::max(value + level, 0.0),
                                       std::exp(3 * value), floor + (value * (gene % 2 == 0 ? 1e-7 : 1)),
                                       std::max(value + level, 0.0)}[seed % 6]);
    }
  }
  return made;
}

void solve_every_panel(const Study& study, PanelSolver& solver, std::vector<int>& positions, int from,
                       std::vector<Panel>& found) {
  if (!positions.empty()) {
    if (auto panel = solver.listed(positions, {.cost = study.budget(), .gap = 0})) found.push_back(*panel);
  }
  for (int next = from; next < study.positions() && std::ssize(positions) < study.options().max_size; ++next) {
    const auto is_same_gene = [&](int earlier) { return study.gene(earlier).column == study.gene(next).column; };
    if (std::ranges::any_of(positions, is_same_gene)) continue;
    positions.push_back(next);
    solve_every_panel(study, solver, positions, next + 1, found);
    positions.pop_back();
  }
}

struct Answer {
  std::array<std::int64_t, kMaxSize + 1> counts{};
  std::vector<std::tuple<int, Cost, std::array<int, kMaxSize>, std::array<double, kMaxSize>, std::vector<int>>> table;
  bool operator==(const Answer&) const = default;

  void list(std::vector<Panel> panels, const Options& options) {
    std::ranges::sort(panels,
                      [](const Panel& a, const Panel& b) { return a.size != b.size ? a.size < b.size : a < b; });
    std::array<std::int64_t, kMaxSize + 1> listed{};
    for (const Panel& panel : panels) {
      if (listed[panel.size]++ < options.top.value_or(std::ssize(panels))) {
        table.emplace_back(panel.size, panel.cost, panel.columns, panel.plane.weights, panel.missed);
      }
    }
    if (options.prunes()) counts = {};
  }
};

Answer slow_answer(const Study& study, const Team& team) {
  // With the boxes always stuck, the solver falls back on its search of cones.
  Kernel without_boxes = baseline::kernel;
  without_boxes.search_boxes = [](const Classes&, const PlaneSearch&) {
    return BoxOutcome{.cost = 0, .is_stuck = true};
  };
  PanelSolver solver(study, without_boxes, team);
  std::vector<Panel> found;
  for (int pattern = 0; pattern < study.patterns(); ++pattern) {
    std::vector<int> positions(study.required());
    for (int gene = 0; gene < study.required(); ++gene) positions[gene] = study.required_position(gene, pattern);
    solve_every_panel(study, solver, positions, study.free().begin, found);
  }
  Answer answer;
  for (const Panel& panel : found) ++answer.counts[panel.size];
  answer.list(found, study.options());
  return answer;
}

// The units run in two calls, the odd ones first, as shards and resumed scans do.
Answer scanned_answer(MarginScan& scan, Team& team) {
  for (const int first : {1, 0}) {
    std::vector<int> numbers;
    for (int unit = first; unit < std::ssize(scan.runner().units()); unit += 2) numbers.push_back(unit);
    scan.run(numbers, team, false);
  }
  const NewResults results = scan.findings().take();
  Answer answer;
  for (const FinishedUnit& finished : results.finished)
    answer.counts[scan.runner().units()[finished.unit].size] += finished.count;
  answer.list(scan.study().options().top ? scan.best(team) : results.panels, scan.study().options());
  return answer;
}

void test_sieve_against_solving_everything(Checks& checks, const std::string& kind, const Case& made, unsigned seed) {
  Team::run(1 + static_cast<int>(seed % 3), {}, [&](Team& team) {
    const Matrix matrix(made.values.data(), made.samples, made.genes, team);
    std::optional<Answer> expected;
    for (const InstructionSet set : usable_instruction_sets()) {
      MarginScan scan(matrix, std::span(made.labels.data(), made.samples), made.options, set, team);
      if (!expected) expected = slow_answer(scan.study(), team);
      checks.expect(scanned_answer(scan, team) == expected,
                    kind + " case " + std::to_string(seed) + " on " + name_of(set));
    }
  });
}

// The seed sets the errors allowed, so that a few cases reach each way of searching for them.
Case small_case(unsigned seed) {
  Dice dice(seed);
  Case made;
  const int errors = std::array{4, 3, 0, -1, 2, 1}[seed % 6];
  made.options.max_size = kMaxSize;
  made.options.max_errors = errors < 0 ? std::nullopt : std::optional<Cost>(errors);
  made.options.balanced = errors < 0;
  made.options.up_only = dice.below(4) == 0;
  if (errors < 0) made.options.top = 100;
  made.genes = errors < 0 || errors > 2 ? 5 : 8;
  // From 30 samples on, scans with up to three errors use the join.
  made.samples = std::array{22, 30, 14, 13, 30, 18}[seed % 6] + dice.below(3);
  made.labels = Buffer<bool>(made.samples);
  for (int sample = 0; sample < made.samples; ++sample) made.labels[sample] = sample % 5 < 2;
  const bool has_ties = dice.below(2) == 0;
  for (int at = 0; at < made.genes * made.samples; ++at) {
    const double value =
        dice.normal() + (made.labels[at % made.samples] ? made.samples / (errors > 3 ? 50.0 : 28.0) : 0);
    made.values.push_back(has_ties ? std::round(2 * value) : value);
  }
  // The second gene becomes a near copy of the first.
  for (int sample = 0; sample < made.samples && seed % 4 == 3; sample += 1 + (sample % 2))
    made.values[made.samples + sample] = made.values[sample];
  return made;
}

void test_against_the_oracle(Checks& checks, unsigned seed) {
  const Case made = small_case(seed);
  const std::span labels(made.labels.data(), made.samples);
  const OraclePanels expected = minimal_panels(made.values, labels, made.options);
  Team::run(2, {}, [&](Team& team) {
    const Matrix matrix(made.values.data(), made.samples, made.genes, team);
    for (const InstructionSet set : usable_instruction_sets()) {
      MarginScan scan(matrix, labels, made.options, set, team);
      std::vector<int> numbers(scan.runner().units().size());
      std::iota(numbers.begin(), numbers.end(), 0);
      scan.run(numbers, team, false);
      const std::vector<Panel> panels = made.options.top ? scan.best(team) : scan.findings().take().panels;
      const auto agrees = [&](const Panel& panel) {
        const auto found = expected.find({panel.columns.begin(), panel.columns.begin() + panel.size});
        return found != expected.end() && found->second.cost == panel.cost &&
               std::abs(found->second.margin - panel.plane.margin) < 1e-8;
      };
      checks.expect(panels.size() == expected.size() && std::ranges::all_of(panels, agrees),
                    "oracle case " + std::to_string(seed) + " on " + name_of(set));
    }
  });
  if (seed < 2) {
    const auto is_hard = [](const auto& panel) { return panel.first.size() == kMaxSize && panel.second.cost > 2; };
    checks.expect(std::ranges::any_of(expected, is_hard),
                  "a quadruple with over two errors in case " + std::to_string(seed));
  }
}

void test_exact_arithmetic(Checks& checks) {
  std::mt19937 random(7);  // NOLINT(bugprone-random-generator-seed): the cases must repeat
  std::uniform_real_distribution<double> uniform(-1, 1);
  const auto draw = [&] { return std::ldexp(uniform(random), static_cast<int>(random() % 400) - 200); };
  bool holds = true;
  for (int round = 0; round < 2000; ++round) {
    const double a = draw();
    const double b = draw();
    const Exact sum = Exact(a) + b;
    const Exact c = Exact(draw()) - draw();
    holds = holds && sum - a == b && sum * c / c == sum && sum * c == (c * a) + (c * b) && (Exact(a) < b) == (a < b);
    holds = holds && Exact(a) * b == Exact(a * b) + std::fma(a, b, -(a * b)) &&
            std::abs((ratio(a, Exact(b)) * b / a) - 1) < 1e-15;
  }
  checks.expect(holds, "exact arithmetic");
}

}  // namespace

void test_margin_scan(Checks& checks, int cases) {
  test_exact_arithmetic(checks);
  for (int seed = 0; seed < cases; ++seed) {
    test_against_the_oracle(checks, seed);
    test_sieve_against_solving_everything(checks, "random", random_case(seed), seed);
    test_sieve_against_solving_everything(checks, "hard", hard_case(seed), seed);
  }
}

}  // namespace fewgenes
