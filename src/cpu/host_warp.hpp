#pragma once

#include "bitfold/engine/serial_warp.hpp"

namespace bitfold::cpu {

using HostWarp = SerialWarp;

}  // namespace bitfold::cpu

/// A CPU would often mispredict whether bits spill into the next word. A record's slack is safe to touch.
template <>
BITFOLD_FN void bitfold::Record<bitfold::cpu::HostWarp>::put_bits(std::uint32_t* words, unsigned bit,
                                                                  std::uint32_t value) {
  words[bit / 32] |= value << bit % 32;
  words[bit / 32 + 1] |= shifted_out(value, bit);
}
