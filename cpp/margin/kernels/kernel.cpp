// Gathers the margin scan's kernels into the table of functions that kernel.hpp declares. It is compiled once for each
// instruction set, with FEWGENES_TARGET naming the namespace.
#include "margin/kernels/kernel.hpp"

#include "margin/kernels/bisect-inl.hpp"
#include "margin/kernels/box_search-inl.hpp"
#include "margin/kernels/grid-inl.hpp"
#include "margin/kernels/join-inl.hpp"
#include "margin/kernels/screen-inl.hpp"
#include "margin/kernels/sift-inl.hpp"
#include "margin/kernels/staircase-inl.hpp"
#include "margin/kernels/tables-inl.hpp"

namespace fewgenes::margin::FEWGENES_TARGET {

constinit const Kernel kernel = {.fill_block = fill_block,
                                 .gather_group = gather_group,
                                 .join = join,
                                 .sift = sift,
                                 .keep_winners = keep_winners<int>,
                                 .pack = pack,
                                 .keep_affordable = keep_affordable,
                                 .thin = thin,
                                 .cover = cover,
                                 .screen = screen,
                                 .search_boxes = search_boxes,
                                 .bisect = bisect};

}  // namespace fewgenes::margin::FEWGENES_TARGET
