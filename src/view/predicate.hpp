// Between the numbers that users give and get, and the keys of a type's values. For floats, these need the
// default float environment.
#pragma once

#include "bitfold/view.hpp"
#include "view/keys.hpp"

namespace bitfold::view {

Number number_of(Type type, std::uint64_t key);

/// Those of all values but NaN.
KeyRange ordered_keys(Type type);

KeyRange keys_of(const Predicate& predicate, Type type);

}  // namespace bitfold::view
