// Compiled once for each instruction set, with FEWGENES_TARGET naming its namespace.
#include "kernel.hpp"

#include "bisect-inl.hpp"
#include "grid-inl.hpp"
#include "join-inl.hpp"
#include "screen-inl.hpp"
#include "sift-inl.hpp"
#include "tables-inl.hpp"

namespace fewgenes::FEWGENES_TARGET {

constinit const Kernel kernel = {.name = FEWGENES_TARGET_NAME,
                                 .fill_block = fill_block,
                                 .gather_group = gather_group,
                                 .join = join,
                                 .sift = sift,
                                 .keep_winners = keep_winners<int>,
                                 .thin = thin,
                                 .cover = cover,
                                 .screen = screen,
                                 .may_fit = may_fit};

}  // namespace fewgenes::FEWGENES_TARGET
