// What looks at all of the values before they are coded.
#pragma once

#include "plan/executor.hpp"

namespace bitfold::cpu {

std::vector<Extremes> find_extremes(std::span<const Scan> scans, unsigned threads);

/// `Executor::make_dictionaries`, which leaves the tallies in the space.
DictionarySpace make_dictionaries(const Dictionaries& dictionaries, Items<CompressItem> arrays,
                                  std::byte* memory, bool gives_codes, unsigned threads);

}  // namespace bitfold::cpu
