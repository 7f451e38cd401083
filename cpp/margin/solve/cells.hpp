// Finds which samples a panel should leave out, for the PanelSolver, where it may make too many errors to try the
// samples one by one and the quicker search of boxes is stuck.
#pragma once

#include <functional>
#include <span>

#include "margin/solve/margin_lp.hpp"

namespace fewgenes::margin {

// Receives a set of samples, and returns the budget from then on.
using MissedVisitor = std::function<Cost(std::span<const int>)>;

// Cuts the space of planes into cells in which the same samples are missed, and visits the cells within the budget.
// It may stop cutting a cell whose missed samples leave little of the budget.
// Every choice of samples whose removal lets the signed panel separate, within budget, contains a visited set.
void visit_cells(const Study& study, const MarginLp& lp, Signs signs, Cost budget, const Team& team,
                 const MissedVisitor& visit);

}  // namespace fewgenes::margin
