// What looks at all of the values before they are coded.
#pragma once

#include "plan/executor.hpp"

namespace bitfold::cpu {

std::vector<Extremes> find_extremes(std::span<const Scan> scans, unsigned threads);

// As `Executor` has them.
void gather_values(const Dictionaries& dictionaries, Items<CompressItem> arrays, std::byte* memory,
                   unsigned threads);
void give_codes(const Dictionaries& dictionaries, std::byte* memory, unsigned threads);

}  // namespace bitfold::cpu
