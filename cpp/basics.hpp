// The small types that every part of the core shares, the kernels included. Nothing here has code of its own.
#pragma once

#include <cstddef>
#include <cstdint>

namespace fewgenes {

using Word = std::uint64_t;

// Errors, or under `balanced` their weighted sum.
using Cost = std::int64_t;

constexpr int kMaxSize = 4;
constexpr int kWordBits = 64;

// Bit sets come in blocks of the widest vector, so that their layout is the same on every instruction set.
constexpr int kBlockWords = 8;
constexpr int kBlockBits = kBlockWords * kWordBits;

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

// One sample of each class. A signed gene wins the duel if it puts the positive clearly above the negative.
struct Duel {
  int positive;
  int negative;
};

// A half-open range.
struct Range {
  int begin;
  int end;
};

}  // namespace fewgenes
