// A lane's 32 words of a tile, and the shared memory through which lanes trade them.
#pragma once

#include "bitfold/cuda/warp.cuh"
#include "bitfold/engine/tile.hpp"

namespace bitfold::cuda {

/// The end of the record's buffer doubles as scratch. `KeptWords` before that hold what most tiles have
/// pushed by then; more of a record is moved aside and back.
template <class Word, unsigned KeptWords>
class WarpWords : public TileState<Word, Warp> {
 public:
  /// Rows of the scratch have 16 bytes between them, so that a column lies in many banks.
  template <class T>
  static constexpr unsigned kPitch = kLanes + sizeof(uint4) / sizeof(T);

  /// The size of the record's buffer, which must be shared memory aligned to 16 bytes. Wide words keep more,
  /// for their exceptions.
  static constexpr unsigned kBufferWords =
      kRows * kPitch<Word> * sizeof(Word) / 4 + greater(KeptWords, sizeof(Word) == 8 ? 192U : 0U);
  static_assert(kBufferWords >= kTileValues * sizeof(Word) / 4 + kRecordSlackWords);

  /// For a buffer that starts so many words before a multiple of 16 bytes, and has as many more.
  unsigned scratch_shift = 0;

 protected:
  /// Calls f(scratch), which has room for so many rows of `T`. Where the record reaches into it, that part
  /// waits in local memory.
  template <class T = Word, unsigned RowCount = kRows, class F>
  BITFOLD_DEVICE void with_scratch(F f) {
    constexpr unsigned kWords = RowCount * kPitch<T> * sizeof(T) / 4;
    constexpr unsigned kStart = kBufferWords - kWords;
    std::uint32_t* scratch = this->record.buffer() + kStart + scratch_shift;
    std::uint32_t saved[divide_up(kWords, kLanes)];
    const auto each_overlap = [&, end = this->record.kept_words()](auto move) {
      Warp::sync();
      if (BITFOLD_MOSTLY(end <= kStart)) return;
      BITFOLD_NO_UNROLL
      for (unsigned i = 0; kStart + i * kLanes < end; ++i) move(saved[i], scratch[i * kLanes + Warp::lane()]);
      Warp::sync();
    };
    each_overlap([](std::uint32_t& aside, std::uint32_t word) { aside = word; });
    f(reinterpret_cast<T*>(scratch));
    each_overlap([](std::uint32_t aside, std::uint32_t& word) { word = aside; });
  }

  Word words_[kRows];
  // Their arrangement; see warp_registers.cuh. With none of these, it is by rows.
  bool by_groups_ = false;
  bool by_strands_ = false;  ///< And by groups as well, but for a tile that is no line.
  bool is_tied_ = false;
};

}  // namespace bitfold::cuda
