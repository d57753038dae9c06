// The tasks that go through all tiles of a view. An item is a tile.
#pragma once

#include "format/headers.hpp"
#include "view/sieve.hpp"

namespace bitfold::view {

/// Finds the zones, and any faults.
struct Survey {
  void* zones;

  template <class Reader>
  BITFOLD_FN void run(Reader& reader, std::uint64_t tile, TallyFor<Reader>& tally) const {
    using Word = typename Reader::Word;
    using Warp = typename Reader::Warp;
    using Set = Masks<Footprint<Warp>>;
    const TileSpot spot = reader.spot(static_cast<std::uint32_t>(tile));
    const Reading<Warp> reading = reader.read(spot);
    const auto valid = Set::without(Footprint<Warp>(spot).inside(), missing_places(reader, reading));
    const Order<Word> order = order_of(reader);
    TallyFor<Reader> own;
    typename Warp::template Lanes<Word> last;
    each_read_word(reader, [&](Word word, unsigned row, unsigned lane) {
      const Word counts = Word{0} - (valid[lane] >> row & 1);
      own.widen(lane, order.key(word) | ~counts, order.key(word) & counts);
      last[lane] = word;
    });
    own.counts = Set::counts(valid);
    const Totals all = own.totals();
    const Zone<Word> zone{static_cast<Word>(all.least), static_cast<Word>(all.greatest),
                          static_cast<Word>(all.count), Warp::pick(last, kLanes - 1)};
    Warp::once([&] {
      static_cast<Zone<Word>*>(zones)[tile] = zone;
      tally.widen(0, zone.least, zone.greatest);
    });
    tally.faults |= reading.faults;
  }
};

/// Counts what a filter picks, and may add it up or find its extremes.
struct Aggregate {
  enum class Want : std::uint8_t { count, sum, extremes };

  const void* zones;
  KeyFilter filter;
  Want want;
  KeyRange ordered;   ///< The keys that count towards extremes.
  double* tile_sums;  ///< For floats, all 0 at the start.

  /// Each lane judges one tile, and the warp then has little but their values to work on.
  template <class Reader>
    requires(Reader::Pipeline::kType == Type::u32 && !Reader::Pipeline::kTakesDictionaries &&
             !Reader::Pipeline::kTakesNullsAndSlices)
  BITFOLD_FN std::uint32_t run_some(Reader& reader, Items tiles, std::uint32_t lanes,
                                    TallyFor<Reader>& tally) const {
    using Warp = typename Reader::Warp;
    const auto tile = [&](unsigned lane) {
      return static_cast<std::uint32_t>(tiles.first) + lane * tiles.stride;
    };
    typename Warp::template Lanes<std::uint64_t> records{};
    typename Warp::Words leasts{};
    typename Warp::Words spans{};
    Warp::each_of(lanes, [&](unsigned lane) {
      const Sieve<Reader> sieve(reader, filter, zones, tile(lane));
      if (sieve.verdict != Verdict::some || sieve.spot.entry.kind() != TileKind::coded ||
          sieve.spot.is_near_end || !sieve.spot.segment->is_for_and_packer() || !is_near(sieve))
        return;
      records[lane] = reader.index().tiles[tile(lane)].byte_and_entry;
      leasts[lane] = sieve.least();
      spans[lane] = sieve.span();
    });
    const std::uint32_t taken = Warp::ballot([&](unsigned lane) { return records[lane] != 0; });
    BITFOLD_NO_UNROLL
    for (std::uint32_t left = taken; left != 0; left &= left - 1) {
      const unsigned lane = lowest_one(left);
      const TileSpot spot = reader.index().template whole_spot<typename Reader::Pipeline>(
          tile(lane), Warp::pick(records, lane));
      const std::uint32_t reference = reader.read(spot, {.keeps_reference = true}).reference;
      take_near(reader, reference, order_of(reader), Warp::pick(leasts, lane), Warp::pick(spans, lane),
                tally);
    }
    return taken;
  }

  template <class Reader>
  BITFOLD_FN void run(Reader& reader, std::uint64_t tile, TallyFor<Reader>& tally) const {
    using Warp = typename Reader::Warp;
    Sieve<Reader> sieve(reader, filter, zones, static_cast<std::uint32_t>(tile));
    if (sieve.verdict == Verdict::none) return;
    if (sieve.verdict == Verdict::all && !sieve.has_mask() && take_zone(sieve.zone, tally)) return;
    typename Warp::Words candidates;
    if (sieve.has_mask()) {
      candidates = sieve.candidates();
      if (!Masks<Footprint<Warp>>::any(candidates)) return;
    }
    const bool is_full = !sieve.has_mask() && sieve.zone.count == sieve.spot.extent.volume();
    const Reading<Warp>& reading = sieve.read({want == Want::count, is_full && tile_sums == nullptr,
                                               sieve.spot.segment->is_for_and_packer() && is_near(sieve)});
    if (BITFOLD_RARELY(reading.has_runs)) return take_runs(reader, sieve, reading, tally);
    if (is_near(sieve))
      return take_near(reader, reading.reference, sieve.order, sieve.least(),
                       static_cast<std::uint32_t>(sieve.span()), tally);
    const auto matches = sieve.matches(sieve.has_mask() ? candidates : sieve.footprint.inside(), reading);
    Warp::each([&](unsigned lane) { tally.counts[lane] += count_ones(matches[lane]); });
    if (want == Want::count) return;
    if (tile_sums == nullptr) return take_matches(reader, sieve, matches, tally);
    const double sum = float_sum(reader, matches);
    Warp::once([&] { tile_sums[tile] = sum; });
  }

 private:
  /// For a tile that matches whole. False if it has to be decoded all the same.
  template <class Word, class Warp>
  BITFOLD_FN bool take_zone(const Zone<Word>& zone, Tally<Word, Warp>& tally) const {
    if (want == Want::sum && (tile_sums != nullptr || zone.least != zone.greatest)) return false;
    if (want == Want::extremes && ordered.judge(zone) != Verdict::all) return false;
    Warp::once([&] {
      tally.counts[0] += static_cast<std::uint32_t>(zone.count);
      tally.add(0, zone.least, static_cast<std::uint32_t>(zone.count));
      tally.widen(0, zone.least, zone.greatest);
    });
    return true;
  }

  /// A lane's count of matches takes so many bits of a word, and the sum of their distances the rest.
  static constexpr unsigned kCountBits = 6;

  /// Whether it is a whole tile of integers that lie so close together that both fit.
  template <class Reader>
  [[nodiscard]] BITFOLD_FN bool is_near(const Sieve<Reader>& sieve) const {
    static_assert(kMaxDictionaryEntries <= 1U << (32 - kCountBits));
    // Codes are only counted, and may so spoil the sum.
    return want != Want::extremes && !sieve.has_mask() && !sieve.order.is_float && !sieve.range.is_negated &&
           sieve.zone.count == kTileValues &&
           (sieve.has_codes || (sieve.zone.greatest - sieve.zone.least < 1U << (32 - kCountBits) &&
                                (want == Want::count || sieve.span() < (1U << (32 - kCountBits)) / kRows)));
  }

  /// A value takes a multiply-add, a comparison and an addition, which a GPU shares out among two of its
  /// units.
  template <class Reader, class Word>
  BITFOLD_FN static void take_near(Reader& reader, std::uint32_t reference, Order<Word> order, Word least,
                                   std::uint32_t span, TallyFor<Reader>& tally) {
    // The low bits of a distance from the least match are the same in a key and in its word.
    const std::uint32_t offset =
        1 + ((reference - static_cast<std::uint32_t>(least ^ order.sign)) << kCountBits);
    const std::uint32_t bits = static_cast<std::uint32_t>(order.bits) << kCountBits | low_ones(kCountBits);
    const std::uint32_t most = (lesser(span, ~0U >> kCountBits) << kCountBits) + 1;
    typename Reader::Warp::Words both{};
    const auto add_up = [&](auto kept) BITFOLD_INLINED {
      each_read_word(reader, [&both, offset, kept, most](Word word, unsigned, unsigned lane) {
        add_if_at_most(both[lane], ((static_cast<std::uint32_t>(word) << kCountBits) + offset) & kept, most);
      });
    };
    bits == ~0U ? add_up(std::integral_constant<std::uint32_t, ~0U>()) : add_up(bits);
    Reader::Warp::each([&](unsigned lane) {
      const std::uint32_t count = both[lane] & low_ones(kCountBits);
      tally.counts[lane] += count;
      tally.add(lane, least, count);
      tally.low_halves[lane] += both[lane] >> kCountBits;
    });
  }

  BITFOLD_FN static void add_if_at_most(std::uint32_t& total, std::uint32_t amount, std::uint32_t most) {
#ifdef __CUDA_ARCH__
    // The compiler would select and then add, which is one instruction more.
    asm("{.reg .pred p; setp.le.u32 p, %1, %2; @p add.u32 %0, %0, %1;}"
        : "+r"(total)
        : "r"(amount), "r"(most));
#else
    total += amount & (0U - unsigned{amount <= most});
#endif
  }

  template <class Reader, class Mask>
  BITFOLD_FN void take_matches(Reader& reader, const Sieve<Reader>& sieve, const Mask& matches,
                               TallyFor<Reader>& tally) const {
    using Word = typename Reader::Word;
    const Order<Word> order = sieve.order;
    if (want == Want::sum) {
      return each_read_word(reader, [&](Word word, unsigned row, unsigned lane) {
        tally.add(lane, (word ^ order.sign) & order.bits & (Word{0} - (matches[lane] >> row & 1)), 1);
      });
    }
    const KeyRange counted{ordered.least, ordered.greatest};
    each_read_word(reader, [&](Word word, unsigned row, unsigned lane) {
      const Word key = order.key(word);
      const Word counts = Word{0} - (matches[lane] >> row & unsigned{counted.has(key)});
      tally.widen(lane, key | ~counts, key & counts);
    });
  }

  /// A lane takes a row, and tests each run in it once.
  template <class Reader>
  BITFOLD_FN void take_runs(Reader& reader, const Sieve<Reader>& sieve,
                            const Reading<typename Reader::Warp>& reading, TallyFor<Reader>& tally) const {
    using Warp = typename Reader::Warp;
    using Set = Masks<Footprint<Warp>>;
    const auto* words = reader.words();
    const auto ends = Set::transposed(reading.run_ends);
    const auto first_runs = Warp::exclusive_sum(Set::counts(ends));
    Warp::each([&](unsigned row) {
      const unsigned length = sieve.footprint.lanes_inside(row);
      std::uint32_t left = ends[row];
      BITFOLD_NO_UNROLL
      for (unsigned run = first_runs[row], begin = 0; begin < length; ++run, left &= left - 1) {
        const unsigned end = left != 0 ? lowest_one(left) + 1 : length;
        if (const auto key = sieve.order.key(words[run]); sieve.range.has(key)) {
          tally.counts[row] += end - begin;
          tally.add(row, key, end - begin);
          if (ordered.has(key)) tally.widen(row, key, key);
        }
        begin = end;
      }
    });
  }

  /// Each lane's rows in turn, and then the lanes pairwise.
  template <class Reader, class Mask>
  BITFOLD_FN static double float_sum(Reader& reader, const Mask& matches) {
    using Word = typename Reader::Word;
    using Warp = typename Reader::Warp;
    typename Warp::template Lanes<double> sums{};
    with_float<Word>(Reader::Pipeline::kType ? sizeof(Word) == 8 ? Type::f64 : Type::f32 : reader.type(),
                     [&](auto layout) BITFOLD_INLINED {
                       each_read_word(reader, [&](Word word, unsigned row, unsigned lane) {
                         sums[lane] +=
                             decltype(layout)::to_real(word & (Word{0} - (matches[lane] >> row & 1)));
                       });
                     });
    BITFOLD_UNROLL
    for (unsigned distance = 1; distance < kLanes; distance *= 2) {
      const auto others = Warp::pick_each(sums, [&](unsigned lane) { return lane ^ distance; });
      Warp::each([&](unsigned lane) { sums[lane] += others[lane]; });
    }
    return Warp::pick(sums, 0);
  }
};

/// Sets the bits of what a predicate picks, and counts them.
struct Mark {
  const void* zones;
  KeyFilter filter;
  void* bitmap;  ///< All 0 at the start.

  template <class Reader>
  BITFOLD_FN void run(Reader& reader, std::uint64_t tile, TallyFor<Reader>& tally) const {
    using Warp = typename Reader::Warp;
    Sieve<Reader> sieve(reader, filter, zones, static_cast<std::uint32_t>(tile));
    if (sieve.verdict == Verdict::none) return;
    auto matches = sieve.candidates();
    if (!Masks<Footprint<Warp>>::any(matches)) return;
    if (sieve.verdict != Verdict::all || sieve.zone.count < sieve.spot.extent.volume()) {
      const Reading<Warp> reading = sieve.read({.keeps_codes = true});
      matches = sieve.matches(matches, reading);
    }
    sieve.footprint.write(matches, bitmap);
    Warp::each([&](unsigned lane) { tally.counts[lane] += count_ones(matches[lane]); });
  }
};

}  // namespace bitfold::view
