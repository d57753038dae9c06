// Values as keys: unsigned numbers of their size that compare as they do. -0 comes just before 0, and NaN
// beyond the infinity of its sign.
#pragma once

#include "bitfold/engine/elements.hpp"

namespace bitfold {

template <class Word>
struct Order {
  Word bits;  ///< That a value has.
  Word sign;  ///< 0 for a type with none.
  bool is_float;

  BITFOLD_FN explicit Order(Type type)
      : bits(~Word{0} >> (kBitsOf<Word> - (8U << element_bytes_log2(type)))),
        sign(type <= Type::u64 || type == Type::boolean ? 0 : bits / 2 + 1),
        is_float(type >= Type::f16 && type <= Type::f64) {}

  [[nodiscard]] BITFOLD_FN Word key(Word word) const { return (word ^ flips((word & sign) != 0)) & bits; }
  [[nodiscard]] BITFOLD_FN Word word(Word key) const { return key ^ flips((key & sign) == 0); }

 private:
  [[nodiscard]] BITFOLD_FN Word flips(bool is_negative) const {
    return sign | (is_float && is_negative ? bits : 0);
  }
};

}  // namespace bitfold
