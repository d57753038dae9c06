// Whole runs of work, on as many threads as pay.
#pragma once

#include "cpu/schedule.hpp"
#include "plan/executor.hpp"

namespace bitfold::cpu {

void encode(const Work& work, Items<CompressItem> items, Outcome* outcomes, unsigned threads);
void decode(const Work& work, Items<DecompressItem> items, Outcome* outcomes, unsigned threads);

}  // namespace bitfold::cpu
