// One thread's share of the work on a view, on the best SIMD target that the CPU has.
#pragma once

#include "view/worker.hpp"

namespace bitfold::cpu {

void run_chore(const view::Chore& chore, Interval items);
view::Totals run_task(const TileIndex& index, const view::Task& task, Interval items);
void run_queries(const TileIndex& index, const lists::Search& search, Interval queries);

}  // namespace bitfold::cpu
