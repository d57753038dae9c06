// Tests the words of the tile that a reader has.
//
// A reader is `cuda::TileReader` or its like for a CPU: `read(spot, form)` decodes a tile, whose words
// `at(row, lane)` and `words()` then give. A *task* is a struct whose `run(reader, item, tally)` does one
// warp's share of a visit, and is written once for both.
#pragma once

#include "bitfold/engine/footprint.hpp"
#include "view/keys.hpp"
#include "view/tally.hpp"

namespace bitfold::view {

/// One warp's share of a visit.
struct Items {
  std::uint64_t first;
  std::uint64_t end;
  std::uint32_t stride;
};

/// A task may have a faster way for up to 32 items at once. `run_some` returns those that it has done.
template <class Task, class Reader>
BITFOLD_FN void run_items(const Task& task, Reader& reader, Items items, TallyFor<Reader>& tally) {
  using Warp = typename Reader::Warp;
  BITFOLD_NO_UNROLL
  for (; items.first < items.end; items.first += std::uint64_t{kLanes} * items.stride) {
    const auto item = [&](unsigned lane) { return items.first + std::uint64_t{lane} * items.stride; };
    std::uint32_t left = Warp::ballot([&](unsigned lane) { return item(lane) < items.end; });
    if constexpr (requires { task.run_some(reader, items, left, tally); })
      left &= ~task.run_some(reader, items, left, tally);
    BITFOLD_NO_UNROLL
    for (; left != 0; left &= left - 1) task.run(reader, item(lowest_one(left)), tally);
  }
}

/// Calls f(word, row, lane).
template <class Reader, class F>
BITFOLD_FN void each_read_word(Reader& reader, F f) {
  BITFOLD_UNROLL
  for (unsigned row = 0; row < kRows; ++row)
    Reader::Warp::each([&](unsigned lane) BITFOLD_INLINED { f(reader.at(row, lane), row, lane); });
}

template <class Reader, class Predicate>
BITFOLD_FN auto places_where(Reader& reader, Predicate predicate) {
  typename Reader::Warp::Words rows{};
  each_read_word(reader, [&](auto word, unsigned row, unsigned lane) {
    rows[lane] |= (0U - unsigned{predicate(word)}) & 1U << row;
  });
  return rows;
}

/// Nulls, and in the time types NaT.
template <class Reader>
BITFOLD_FN auto missing_places(Reader& reader, const Reading<typename Reader::Warp>& reading) {
  using Word = typename Reader::Word;
  if constexpr (sizeof(Word) == 8) {
    if (BITFOLD_RARELY(is_time(reader.index().type))) {
      const auto times = places_where(reader, [](Word word) { return word == Word{1} << 63; });
      return Reader::Warp::lanes([&](unsigned lane) { return reading.nulls[lane] | times[lane]; });
    }
  }
  return reading.nulls;
}

/// Calls f(key), a function from words to their keys that is no longer than their type needs.
template <class Word, class F>
BITFOLD_FN void with_keys(Order<Word> order, F f) {
  if (order.is_float) {
    f([order](Word word) { return order.key(word); });
  } else {
    f([order](Word word) { return (word ^ order.sign) & order.bits; });
  }
}

/// A preset for an unsigned type stands for all of its size, which the compiler should know.
template <class Reader>
BITFOLD_FN auto order_of(const Reader& reader) {
  Order<typename Reader::Word> order(reader.index().type);
  order.bits = Order<typename Reader::Word>(reader.type()).bits;
  return order;
}

/// One tile under a filter.
template <class Reader>
class Sieve {
  using Word = typename Reader::Word;
  using Warp = typename Reader::Warp;
  using Mask = typename Warp::Words;
  using Set = Masks<Footprint<Warp>>;

 public:
  BITFOLD_FN Sieve(Reader& reader, const KeyFilter& filter, const void* zones, std::uint32_t tile)
      : zone(static_cast<const Zone<Word>*>(zones)[tile]),
        spot(reader.spot(tile)),
        footprint(spot),
        order(order_of(reader)),
        range(filter.keys),
        verdict(range.judge(zone)),
        reader_(reader),
        filter_(filter),
        tile_(tile) {}

  [[nodiscard]] BITFOLD_FN bool has_mask() const { return filter_.mask.bits != nullptr; }
  /// The places inside the array that the mask leaves.
  [[nodiscard]] BITFOLD_FN Mask candidates() const {
    return has_mask() ? footprint.read(filter_.mask) : footprint.inside();
  }

  /// Of the keys or codes that can match, if the range is not negated: the least, and the greatest minus
  /// that.
  [[nodiscard]] BITFOLD_FN Word least() const {
    return greater(static_cast<Word>(range.least), has_codes ? 0 : zone.least);
  }
  [[nodiscard]] BITFOLD_FN Word span() const {
    return lesser(static_cast<Word>(range.greatest), has_codes ? ~Word{0} : zone.greatest) - least();
  }

  /// Codes are left as they are if `form` allows it and the range can follow them.
  BITFOLD_FN decltype(auto) read(Form form) {
    form.keeps_codes = Reader::Pipeline::kTakesDictionaries && form.keeps_codes && filter_.codes != nullptr &&
                       filter_.codes[spot.segment_number].is_usable;
    if (form.keeps_codes) {
      range = filter_.codes[spot.segment_number];
      order = Order<Word>(sizeof(Word) == 8 ? Type::u64 : Type::u32);
    }
    has_codes = form.keeps_codes;
    return reader_.read(spot, form);
  }

  /// Of the candidates, after `read`.
  [[nodiscard]] BITFOLD_FN Mask matches(const Mask& candidates, const Reading<Warp>& reading) {
    const Mask valid = Set::without(candidates, missing_places(reader_, reading));
    if (verdict == Verdict::all) return valid;
    Mask inside;
    const KeyRange plain{range.least, range.greatest};
    with_keys(order, [&](auto key) BITFOLD_INLINED {
      inside = places_where(reader_, [&](Word word) { return plain.has<Word>(key(word)); });
    });
    return range.is_negated ? Set::without(valid, inside) : Set::both(valid, inside);
  }

  const Zone<Word> zone;
  const TileSpot spot;
  const Footprint<Warp> footprint;
  Order<Word> order;
  KeyRange range;
  const Verdict verdict;
  bool has_codes = false;

 private:
  Reader& reader_;
  const KeyFilter& filter_;
  std::uint32_t tile_;
};

}  // namespace bitfold::view
