// The first filter for pairs that may make many errors.
//
// A signed pair's line calls a sample positive if the partner's value is above some threshold, and that threshold falls
// as the anchor's value rises. Any such falling threshold is a staircase, so the cheapest staircase bounds the cost of
// every line. It depends only on the order of each gene's values, so ties and outliers do it no harm, and one pass over
// the samples in the anchor's order finds it (kernels/staircase-inl.hpp).
//
// To be quick, both genes' ranks are made coarse, always in each sample's favour. Every partner is tried with a few
// bands of ranks, and those that survive are tried with more.
#pragma once

#include <array>
#include <span>
#include <vector>

#include "margin/study.hpp"

namespace fewgenes::margin {

// Room for packed genes, small enough to stay in the processor's cache.
class TileSpace {
 public:
  explicit TileSpace(int stride)
      : stride_(stride),
        bytes_(std::size_t{1} * capacity(1) * stride),
        codes_(std::size_t{kMostCoarseBands / 2} * capacity(1) * stride) {}

  // Packs the rows of as many positions at a time as fit, and calls visit(tiles) each time.
  template <class Visit>
  void pack(const Kernel& kernel, const signed char* rows, std::span<const int> positions, int bands, Visit visit) {
    const int most = capacity(bands <= kMostCoarseBands ? bands / 2 : 1);
    for (int first = 0; first < std::ssize(positions); first += most) {
      const Tiles tiles = {.positions = &positions[first],
                           .count = std::min(most, static_cast<int>(positions.size()) - first),
                           .stride = stride_,
                           .bands = bands,
                           .bytes = bytes_.data(),
                           .codes = codes_.data()};
      kernel.pack(rows, tiles);
      visit(tiles);
    }
  }

 private:
  // In genes, if each has this many bytes for a sample.
  [[nodiscard]] int capacity(int bytes) const {
    constexpr int kBytes = 200'000;
    const int multiple = (bytes == 1 ? 4 : 2) * kWidestTile;
    return std::max(kBytes / bytes / stride_ / multiple, 1) * multiple;
  }

  int stride_;
  Buffer<signed char> bytes_;
  Buffer<unsigned char> codes_;
};

class StaircaseFilter {
 public:
  // This many anchors share the packing of their partners.
  static constexpr std::size_t kAnchors = 80;

  struct Anchor {
    int position;
    Cost budget;
    std::vector<int> survivors;
  };

  StaircaseFilter(const Study& study, const Kernel& kernel, const Team& team);

  // The coarse test. It gives each anchor those of the ascending partners that it cannot refute.
  void sift(std::span<Anchor> anchors, std::span<const int> partners);

  // The finer tests, and that for near copies. It moves the partners that survive to the front, and returns them.
  std::span<int> thin(int anchor, Cost budget, std::span<int> partners);

 private:
  // An anchor's samples, in steps.
  struct Steps {
    std::vector<Step> steps;
    std::vector<int> samples;
  };

  // How many bands the coarse test uses for one part of the partners. Weaker partners need fewer.
  struct Coarseness {
    int bands = kMostCoarseBands;
    int batches_to_wait = 0;

    void adapt_to(std::size_t survivors, std::size_t pairs);
  };

  static constexpr int kParts = 6;

  Staircase lay_out(int anchor, Cost budget, int bands, Steps& steps) const;

  const Study* study_;
  const Kernel* kernel_;
  const Team* team_;
  // The kernel sums costs in 16 bits. So the costs of the two classes are scaled down, and the dearer is rounded down.
  Cost cheap_cost_ = 0;
  Cost dear_cost_ = 0;
  std::array<Coarseness, kParts> coarseness_;
  int last_first_ = 0;  // the first anchor of the last sift
  TileSpace tiles_;
  std::array<Steps, kAnchors> steps_;
  std::vector<int> kept_;
};

}  // namespace fewgenes::margin
