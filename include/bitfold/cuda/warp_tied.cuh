// Values of 1 or 2 bytes that stay side by side, in the 32 bits that a lane loaded or will store. An offset
// for all is kept apart. Only kernels for one narrow type have this; see warp_registers.cuh.
#pragma once

#include "bitfold/cuda/warp_words.cuh"

namespace bitfold::cuda {

/// `Narrow` is the unsigned type of the elements, or `Word` where they cannot be tied.
template <class Word, unsigned KeptWords, class Narrow>
class TiedWords : public WarpWords<Word, KeptWords> {
  using Base = WarpWords<Word, KeptWords>;

 public:
  using Base::shape;

  static constexpr bool kCanTie = sizeof(Narrow) < 4;

  template <class Element>
  BITFOLD_DEVICE void set_bundles(const typename Base::template Bundles<Element>& tied) {
    BITFOLD_UNROLL
    for (unsigned i = 0; i < tied.size(); ++i) words_[i] = tied[i].mine;
    tie_at(0);
    if constexpr (!std::is_same_v<Element, Narrow>) untie_as<Element>();
  }

  // What engine/words.hpp takes as short cuts. The extremes are those of a tile as it was loaded.
  [[nodiscard]] BITFOLD_DEVICE bool is_tied() const { return kCanTie && is_tied_; }
  BITFOLD_DEVICE void add_to_tied(Word amount) { offset_ += amount; }
  [[nodiscard]] BITFOLD_DEVICE Word least_tied() const { return least_ + offset_; }
  [[nodiscard]] BITFOLD_DEVICE Word greatest_tied() const { return greatest_ + offset_; }

 protected:
  using Base::by_groups_, Base::by_strands_, Base::is_tied_, Base::words_;

  /// Gives each word a register, for work that does not care which.
  BITFOLD_DEVICE void untie() {
    if constexpr (kCanTie) {
      if (is_tied_) shape.is_line() ? untie_strands() : untie_as<Narrow>();
    }
  }

  BITFOLD_DEVICE void tie_at(std::uint32_t offset) {
    by_groups_ = by_strands_ = false;
    is_tied_ = true;
    offset_ = offset;
  }

  /// The words fit the type, so no sum carries into its neighbour.
  [[nodiscard]] BITFOLD_DEVICE std::uint32_t tied_row(unsigned row) const {
    return static_cast<std::uint32_t>(words_[row]) + offset_ * kEachElement;
  }

  BITFOLD_DEVICE bool lies_in_bundles(const void* first, const auto& strides) const {
    return this->is_whole() && this->is_all_wanted() && shape.is_line() && strides.x == 1 &&
           reinterpret_cast<std::uintptr_t>(first) % 4 == 0;
  }

  /// Signed values are moved up by half their range, and the offset makes up for it.
  BITFOLD_DEVICE void load_tied(const std::uint32_t* first) {
    const bool is_signed = this->type == Type::i8 || this->type == Type::i16;
    tie_at(is_signed ? 0U - (1U << (kBitsOf<Narrow> - 1)) : 0);
    // Halves compare by their high bytes first, so a low byte need not be cleared.
    std::uint32_t least = ~0U;
    std::uint32_t greatest = 0;
    BITFOLD_UNROLL
    for (unsigned i = 0; i < kTiedRows; ++i) {
      const std::uint32_t bundle = __ldg(first + Warp::lane() + i * kLanes) ^ (is_signed ? kEachSign : 0);
      const std::uint32_t others = sizeof(Narrow) == 1 ? bundle << 8 : bundle;
      words_[i] = bundle;
      least = __vimin3_u16x2(least, bundle, others);
      greatest = __vimax3_u16x2(greatest, bundle, others);
    }
    least_ = Warp::min({lesser(least, least << 16)}) >> (32 - kBitsOf<Narrow>);
    greatest_ = Warp::max({greater(greatest, greatest << 16)}) >> (32 - kBitsOf<Narrow>);
  }

  /// Top bits are added apart, so that each sum wraps within its element.
  BITFOLD_DEVICE void store_tied(std::uint32_t* first) const {
    const std::uint32_t offsets = static_cast<Narrow>(offset_) * kEachElement;
    BITFOLD_UNROLL
    for (unsigned i = 0; i < kTiedRows; ++i) {
      const std::uint32_t bundle = words_[i];
      __stcs(first + Warp::lane() + i * kLanes,
             ((bundle & ~kEachSign) + (offsets & ~kEachSign)) ^ ((bundle ^ offsets) & kEachSign));
    }
  }

  template <class Element>
  BITFOLD_DEVICE void untie_as() {
    is_tied_ = false;
    this->template with_scratch<std::uint32_t, kRows * sizeof(Element) / 4>([&](std::uint32_t* scratch) {
      BITFOLD_UNROLL
      for (unsigned i = 0; i < kRows * sizeof(Element) / 4; ++i)
        scratch[i * kLanes + Warp::lane()] = words_[i];
      Warp::sync();
      BITFOLD_UNROLL
      for (unsigned row = 0; row < kRows; ++row)
        words_[row] = reinterpret_cast<const Element*>(scratch)[row * kLanes + Warp::lane()] + offset_;
    });
  }

  BITFOLD_DEVICE void tie_strands() {
    const auto joined = [&](unsigned i) {
      if constexpr (sizeof(Narrow) == 2) {
        return low_halves(words_[2 * i], words_[2 * i + 1]);
      } else {
        return low_bytes(words_[4 * i], words_[4 * i + 1], words_[4 * i + 2], words_[4 * i + 3]);
      }
    };
    this->template with_scratch<std::uint32_t, kTiedRows>([&](std::uint32_t* scratch) {
      BITFOLD_UNROLL
      for (unsigned i = 0; i < kTiedRows; i += 4)
        tied_strand(scratch)[i / 4] = {joined(i), joined(i + 1), joined(i + 2), joined(i + 3)};
      Warp::sync();
      BITFOLD_UNROLL
      for (unsigned i = 0; i < kTiedRows; ++i) words_[i] = scratch[i * kRowPitch + Warp::lane()];
    });
    tie_at(0);
  }

 private:
  static constexpr unsigned kRowPitch = Base::template kPitch<std::uint32_t>;
  static constexpr unsigned kTiedRows = kCanTie ? kRows * sizeof(Narrow) / 4 : kRows;
  static constexpr std::uint32_t kEachElement = sizeof(Narrow) == 1 ? 0x01010101 : 0x00010001;
  static constexpr std::uint32_t kEachSign = sizeof(Narrow) == 1 ? 0x80808080 : 0x80008000;

  /// The bundles of this lane's strand, where rows of them lie in `scratch`.
  BITFOLD_DEVICE static uint4* tied_strand(std::uint32_t* scratch) {
    const unsigned first = Warp::lane() * kTiedRows;
    return reinterpret_cast<uint4*>(scratch + first / kLanes * kRowPitch + first % kLanes);
  }

  // A line goes between tied and by groups while it is still narrow, which takes a fraction of the moves.
  BITFOLD_DEVICE void untie_strands() {
    constexpr unsigned kEach = 4 / sizeof(Narrow);
    is_tied_ = false;
    by_groups_ = true;
    this->template with_scratch<std::uint32_t, kTiedRows>([&](std::uint32_t* scratch) {
      BITFOLD_UNROLL
      for (unsigned i = 0; i < kTiedRows; ++i) scratch[i * kRowPitch + Warp::lane()] = words_[i];
      Warp::sync();
      BITFOLD_UNROLL
      for (unsigned i = 0; i < kRows; i += 4 * kEach) {
        const uint4 quad = tied_strand(scratch)[i / (4 * kEach)];
        const std::uint32_t bundles[]{quad.x, quad.y, quad.z, quad.w};
        BITFOLD_UNROLL
        for (unsigned k = 0; k < 4 * kEach; ++k)
          words_[i + k] = element_plus<Narrow>(bundles[k / kEach], k % kEach, offset_);
      }
    });
  }

  std::uint32_t offset_ = 0;
  std::uint32_t least_ = 0;
  std::uint32_t greatest_ = 0;
};

}  // namespace bitfold::cuda
