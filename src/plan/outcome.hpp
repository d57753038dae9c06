#pragma once

#include "bitfold/engine/portable.hpp"
#include "bitfold/plan.hpp"

namespace bitfold {

/// From any thread. The higher statuses and flaws say more, and so win whichever comes first.
BITFOLD_FN void report(Outcome& outcome, Status status, Flaw flaw = Flaw::none) {
  raise_atomically(outcome.status, status);
  raise_atomically(outcome.flaw, flaw);
}

/// Rethrows an error about one item of several with the item's number.
template <class F>
auto about_item(std::size_t item, std::size_t item_count, F f) {
  try {
    return f();
  } catch (const Error& error) {
    if (item_count == 1) throw;
    throw Error(error.status(), "item " + std::to_string(item) + ": " + error.what());
  }
}

}  // namespace bitfold
