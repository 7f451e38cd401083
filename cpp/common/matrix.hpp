// The expression values, with what is known of each gene before any label is seen. It is the first thing that a scan
// builds, and all the shuffles of a permutation test share one.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "common/buffer.hpp"
#include "common/team.hpp"
#include "common/types.hpp"

namespace fewgenes {

struct GeneSummary {
  double low;
  double high;
  double deviation;  // the standard deviation, with n - 1
  double centre;     // the floor where many samples sit on it, so that their ties become exact zeros; else the mean
  double at_floor;   // the share of the samples that sit there, or 0 if the centre is the mean
  Word checksum;
};

// Compressed sparse columns. A gene's values run from its start to the next gene's, in the order of their samples.
struct SparseValues {
  std::span<const std::int64_t> starts;
  std::span<const int> samples;
  std::span<const double> values;
};

// A gene that is zero in all but these samples. Its centre is zero, and its deviation is not worked out.
struct SparseGene {
  std::span<const int> samples;
  std::span<const double> values;

  [[nodiscard]] double value(int sample) const;
  [[nodiscard]] double dot(const double* vector) const;
};

class Matrix {
 public:
  // Borrows `values`, which holds each gene's samples in turn. They must be finite.
  Matrix(const double* values, int samples, int genes, Team& team);
  // Borrows `sparse`, and has the checksum of the same values in dense form. It makes dense the genes in `wanted`, and
  // those that are mostly not zero, which are quicker that way and may have an offset that would cost digits.
  Matrix(SparseValues sparse, int samples, std::span<const int> wanted, Team& team);

  [[nodiscard]] int samples() const { return samples_; }
  [[nodiscard]] int genes() const { return static_cast<int>(summaries_.size()); }
  [[nodiscard]] bool is_sparse(int gene) const { return values_[gene] == nullptr; }
  // Of a gene that is not sparse.
  [[nodiscard]] const double* values(int gene) const { return values_[gene]; }
  // Of any gene. A sparse one is written out in `scratch`.
  [[nodiscard]] const double* values(int gene, std::vector<double>& scratch) const;
  [[nodiscard]] SparseGene sparse_gene(int gene) const;
  [[nodiscard]] const GeneSummary& summary(int gene) const { return summaries_[gene]; }

  // The first gene with the same values as this one.
  [[nodiscard]] int original(int gene) const { return originals_[gene]; }

  // Tells one matrix from another, to catch a mix-up. It is stored with results, so it must never change.
  [[nodiscard]] Word checksum() const;

  // Calls visit(gene) for every gene, on all threads.
  template <class Visit>
  void for_each_gene(Team& team, Visit visit) const {
    const int batch = 1 + (100'000 / samples_);
    team.for_each((genes() + batch - 1) / batch, [&](std::size_t index, int) {
      const int begin = static_cast<int>(index) * batch;
      for (int gene = begin; gene < std::min(begin + batch, genes()); ++gene) visit(gene);
    });
  }

 private:
  void write_out(int gene, double* out) const;
  void find_originals();

  std::vector<const double*> values_;
  SparseValues sparse_;
  Buffer<double> made_dense_;
  int samples_;
  std::vector<GeneSummary> summaries_;
  std::vector<int> originals_;
};

}  // namespace fewgenes
