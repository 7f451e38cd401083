// Summarises each gene in one pass over its values, and finds the genes that are exact copies of others.
#include "common/matrix.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <stdexcept>
#include <utility>

namespace fewgenes {
namespace {

// Four running results, so that the compiler can use vectors while the order of operations stays fixed.
template <class Add, class Merge>
double fold(std::span<const double> values, double start, Add add, Merge merge) {
  std::array<double, 4> part = {start, start, start, start};
  std::size_t at = 0;
  for (; at + part.size() <= values.size(); at += part.size()) {
    for (std::size_t lane = 0; lane < part.size(); ++lane) part[lane] = add(part[lane], values[at + lane]);
  }
  for (; at < values.size(); ++at) part[0] = add(part[0], values[at]);
  return merge(merge(part[0], part[1]), merge(part[2], part[3]));
}

Word mix(Word bits) {
  bits = (bits ^ (bits >> 32)) * 0x9E3779B97F4A7C15;
  return bits ^ (bits >> 29);
}

Word checksum_term(double value, std::size_t sample) {
  return mix(std::bit_cast<Word>(value) + ((sample + 1) * 0xD1B54A32D192ED03));
}

Word checksum_of(std::span<const double> values) {
  Word sum = 0;
  for (std::size_t sample = 0; sample < values.size(); ++sample) sum += checksum_term(values[sample], sample);
  return sum;
}

void check_range(double low, double high) {
  constexpr double kLargest = 1e150;
  if (std::max(high, -low) > kLargest) throw std::invalid_argument("values beyond 1e150 in size cannot be scanned");
}

// `checksum` is that of a gene which is zero throughout.
GeneSummary summarise(SparseGene gene, Word checksum) {
  double low = 0;
  double high = 0;
  for (std::size_t at = 0; at < gene.values.size(); ++at) {
    const double value = gene.values[at] + 0.0;  // a stored -0 counts as 0, as it does when SciPy makes it dense
    low = std::min(low, value);
    high = std::max(high, value);
    checksum += checksum_term(value, gene.samples[at]) - checksum_term(0, gene.samples[at]);
  }
  check_range(low, high);
  return {.low = low, .high = high, .deviation = 0, .centre = 0, .at_floor = 0, .checksum = checksum};
}

GeneSummary summarise(std::span<const double> values) {
  const auto least = [](double a, double b) { return a < b ? a : b; };
  const auto most = [](double a, double b) { return a > b ? a : b; };
  const auto sum = [&](auto term) {
    return fold(values, 0, [&](double total, double x) { return total + term(x); }, std::plus<>());
  };
  const double low = fold(values, values[0], least, least);
  const double high = fold(values, values[0], most, most);
  const Word checksum = checksum_of(values);
  if (low == high)
    return {.low = low, .high = high, .deviation = 0, .centre = low, .at_floor = 1, .checksum = checksum};

  check_range(low, high);
  const auto count = static_cast<double>(values.size());
  const double mean = low + (sum([&](double x) { return x - low; }) / count);
  const double shrink = 1 / std::max(high - low, 1e-300);  // keeps the squares from underflowing
  const double squares = sum([&](double x) { return (x - mean) * shrink * ((x - mean) * shrink); });
  const double at_floor = sum([&](double x) { return x == low ? 1.0 : 0.0; });
  const bool floored = 5 * at_floor > count;
  return {.low = low,
          .high = high,
          .deviation = std::sqrt(squares / (count - 1)) / shrink,
          .centre = floored ? low : mean,
          .at_floor = floored ? at_floor / count : 0,
          .checksum = checksum};
}

// Everything else indexes by these numbers unchecked.
void check_layout(const SparseValues& sparse, int samples) {
  const auto is_outside = [&](int sample) { return sample < 0 || sample >= samples; };
  if (sparse.starts.empty() || sparse.starts.front() != 0 || !std::ranges::is_sorted(sparse.starts) ||
      sparse.starts.back() > std::min(std::ssize(sparse.samples), std::ssize(sparse.values)) ||
      std::ranges::any_of(sparse.samples, is_outside)) {
    throw std::invalid_argument("the sparse matrix is damaged");
  }
}

}  // namespace

double SparseGene::value(int sample) const {
  const auto found = std::ranges::lower_bound(samples, sample);
  return found != samples.end() && *found == sample ? values[found - samples.begin()] : 0;
}

double SparseGene::dot(const double* vector) const {
  std::array<double, 4> part{};
  std::size_t at = 0;
  for (; at + part.size() <= values.size(); at += part.size()) {
    for (std::size_t lane = 0; lane < part.size(); ++lane) part[lane] += values[at + lane] * vector[samples[at + lane]];
  }
  for (; at < values.size(); ++at) part[0] += values[at] * vector[samples[at]];
  return (part[0] + part[1]) + (part[2] + part[3]);
}

Matrix::Matrix(const double* values, int samples, int genes, Team& team)
    : values_(genes), samples_(samples), summaries_(genes) {
  if (samples < 2) throw std::invalid_argument("a scan needs at least two samples");
  for_each_gene(team, [&](int gene) {
    values_[gene] = values + (static_cast<std::size_t>(gene) * samples);
    summaries_[gene] = summarise(std::span(values_[gene], samples));
  });
  find_originals();
}

Matrix::Matrix(SparseValues sparse, int samples, std::span<const int> wanted, Team& team)
    : sparse_(sparse), samples_(samples) {
  if (samples < 2) throw std::invalid_argument("a scan needs at least two samples");
  check_layout(sparse, samples);
  summaries_.resize(sparse.starts.size() - 1);
  std::vector<bool> is_dense(genes());
  for (int gene = 0; gene < genes(); ++gene) is_dense[gene] = 2 * std::ssize(sparse_gene(gene).values) > samples;
  for (const int gene : wanted) is_dense.at(gene) = true;

  made_dense_ = Buffer<double>(std::ranges::count(is_dense, true) * static_cast<std::size_t>(samples));
  std::vector<double*> places(genes());
  double* next = made_dense_.data();
  for (int gene = 0; gene < genes(); ++gene)
    places[gene] = is_dense[gene] ? std::exchange(next, next + samples) : nullptr;
  values_.assign(places.begin(), places.end());

  const Word of_zeros = checksum_of(std::vector<double>(samples));
  for_each_gene(team, [&](int gene) {
    if (!is_sparse(gene)) write_out(gene, places[gene]);
    summaries_[gene] =
        is_sparse(gene) ? summarise(sparse_gene(gene), of_zeros) : summarise(std::span(values_[gene], samples));
  });
  find_originals();
}

SparseGene Matrix::sparse_gene(int gene) const {
  const std::int64_t start = sparse_.starts[gene];
  const std::int64_t count = sparse_.starts[gene + 1] - start;
  return {.samples = sparse_.samples.subspan(start, count), .values = sparse_.values.subspan(start, count)};
}

const double* Matrix::values(int gene, std::vector<double>& scratch) const {
  if (!is_sparse(gene)) return values_[gene];
  scratch.resize(samples_);
  write_out(gene, scratch.data());
  return scratch.data();
}

void Matrix::write_out(int gene, double* out) const {
  const SparseGene stored = sparse_gene(gene);
  std::fill_n(out, samples_, 0.0);
  for (std::size_t at = 0; at < stored.values.size(); ++at) out[stored.samples[at]] += stored.values[at];
}

void Matrix::find_originals() {
  std::array<std::vector<double>, 2> scratch;
  const auto are_equal = [&](int a, int b) {
    if (summary(a).low == summary(a).high) return summary(b).low == summary(a).low && summary(b).high == summary(a).low;
    const double* own = values(a, scratch[0]);
    return std::equal(own, own + samples_, values(b, scratch[1]));
  };
  originals_.resize(genes());
  std::vector<int> by_checksum(std::bit_ceil(4U * genes()), -1);
  for (int gene = 0; gene < genes(); ++gene) {
    std::size_t place = summary(gene).checksum & (by_checksum.size() - 1);
    while (by_checksum[place] >= 0 && summary(by_checksum[place]).checksum != summary(gene).checksum) {
      place = (place + 1) & (by_checksum.size() - 1);
    }
    if (by_checksum[place] < 0) by_checksum[place] = gene;
    const int first = by_checksum[place];
    originals_[gene] = first != gene && are_equal(gene, first) ? first : gene;
  }
}

Word Matrix::checksum() const {
  Word sum = 0;
  for (const GeneSummary& gene : summaries_) sum = mix(sum + gene.checksum);
  return sum;
}

}  // namespace fewgenes
