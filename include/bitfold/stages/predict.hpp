// predict: each word minus a weighted sum of up to 11 neighbours before it. Lorenzo's weights are all 1 or
// -1, which amplifies rounding noise and follows no curve. These are fitted to each segment; see
// plan/fitting.cpp.
//
// A lane has a strand. Its neighbours are its own last two words, and three in each of up to three strands:
//
//   above    The line before along y.
//   behind   The line before along z.
//   beyond   Behind the one above or, in a tile of one plane, above it.
//
// A decoder needs those before it can go on, so each lane runs a step later than the ones above and behind.
#pragma once

#include "bitfold/engine/strands.hpp"
#include "bitfold/engine/words.hpp"
#include "bitfold/stages/lorenzo.hpp"

namespace bitfold {

struct Predict : StageDefaults {
  static constexpr unsigned kId = 25;
  static constexpr std::string_view kName = "predict";
  static constexpr std::string_view kSummary =
      "Subtracts a weighted sum of the neighbours, with fitted weights";
  static constexpr bool kDecodesPoints = false;
  static constexpr unsigned kDataWords = 5;
  static constexpr std::string_view kDataName = "weights";

  static constexpr unsigned kFractionBits = 5;
  /// Each of the four kinds of strand has a weight of so many bits in the settings, for its last word but
  /// one.
  static constexpr unsigned kOwnBits = 6;
  static constexpr unsigned kSides = 3;
  static constexpr unsigned kTaps = 3;

  /// The data word with the weights that a kind of strand gives to a side, or 0 if it has none. Bit 0 of a
  /// kind is for a strand above, and bit 1 for one behind or, in a plane, beyond.
  BITFOLD_FN static unsigned word_for(unsigned kind, unsigned side) {
    return kind == 3 ? 3 + side : kind == side + 1 ? kind : 0;
  }

  template <class Tile>
  BITFOLD_FN static void encode(Tile& tile, const StageCode* codes) {
    using Word = typename Tile::Word;
    using Warp = typename Tile::StepWarp;
    const Word first = tile.first();
    if constexpr (sizeof(Word) == 8) {
      pad_with(tile, first);
      const bool is_narrow =
          tile.all([first](Word word) { return word - first == extended<Word>(word - first); });
      if (!is_narrow) Lorenzo::encode(tile, 0);
      if (!is_narrow) return tile.record.push_field(0, 1);
    }
    auto strands = tile.strands();
    const Places<Warp> places(tile.shape);
    if (BITFOLD_RARELY(tile.moments != nullptr)) return add_moments(tile, places, strands);
    const auto low = [&](unsigned i) {
      return Warp::lanes([&](unsigned lane) { return static_cast<std::uint32_t>(strands[i][lane]); });
    };
    const auto set = [&](unsigned i, const typename Warp::Words& words) {
      Warp::each([&](unsigned lane) { strands[i][lane] = extended<Word>(words[lane]); });
    };
    auto last = low(0);
    Sides<Warp> sides = places.sides_of(last);
    Filter<Warp> filter(places, codes, last, sides);
    const bool is_second_order = difference_column(tile, places, last, set);
    places.with_depth([&](auto is_deep) BITFOLD_INLINED {
      BITFOLD_UNROLL
      for (unsigned i = 1; i < kStrandValues; ++i) {
        const auto words = low(i);
        places.find_sides(sides, words, is_deep());
        const auto guess = filter.template guess<is_deep()>(last, sides);
        set(i, Warp::lanes([&](unsigned lane) { return words[lane] - guess[lane]; }));
        last = words;
      }
    });
    tile.set_strands(strands);
    tile.record.push_number(first);
    tile.record.push_field(is_second_order, 1);
    if constexpr (sizeof(Word) == 8) tile.record.push_field(1, 1);
  }

  template <class Tile>
  BITFOLD_FN static void decode(Tile& tile, const StageCode* codes) {
    using Word = typename Tile::Word;
    using Warp = typename Tile::StepWarp;
    using Words = typename Warp::Words;
    if (sizeof(Word) == 8 && tile.record.pop_field(1) == 0) return Lorenzo::decode(tile, 0);
    const bool is_second_order = tile.record.pop_field(1) != 0;
    const auto first = tile.record.template pop_number<Word>();
    const Places<Warp> places(tile.shape);
    Strands<std::uint32_t, Warp> strands;
    if constexpr (requires { tile.first_of_strands(); }) {
      strands[0] = tile.first_of_strands();
    } else {
      const auto residuals = tile.strands();
      each_word<Warp>(residuals, [&](Word word, unsigned i, unsigned lane) {
        strands[i][lane] = static_cast<std::uint32_t>(word);
      });
    }

    Words column = strands[0];
    Warp::once([&] { column[0] = static_cast<std::uint32_t>(first); });
    if (is_second_order) column = accumulated<Warp>(column, places.second_parents());
    strands[0] = column = accumulated<Warp>(column, places.parents());
    tile.sweep(strands, places.delays(), [&](auto each_step) BITFOLD_INLINED {
      Words last = column;
      Sides<Warp> sides = places.sides_of(last);
      Filter<Warp> filter(places, codes, last, sides);
      places.with_depth([&](auto is_deep) BITFOLD_INLINED {
        each_step([&](const Words& words, auto is_due) BITFOLD_INLINED {
          places.find_sides(sides, last, is_deep(), true);
          const Words guess = filter.template guess<is_deep()>(last, sides);
          Warp::each([&](unsigned lane) {
            const std::uint32_t next = guess[lane] + words[lane];
            last[lane] = is_due(lane) ? next : last[lane];
          });
          return last;
        });
      });
    });
    if constexpr (sizeof(Word) == 8)
      tile.map([first](Word word) { return first + extended<Word>(word - first); });
  }

  /// Of each kind of strand: the sums of the products of its neighbours and its next word, all less its last.
  static constexpr unsigned kTerms = 1 + kSides * kTaps + 1;
  static constexpr unsigned kMoments = 4 * kTerms * (kTerms + 1) / 2;

 private:
  template <class Warp>
  using Sides = std::array<typename Warp::Words, kSides>;

  template <class Word>
  BITFOLD_FN static Word extended(Word word) {
    return static_cast<Word>(static_cast<std::int32_t>(word));
  }

  /// Where each lane's strand lies in the tile.
  template <class Warp>
  struct Places {
    using Words = typename Warp::Words;
    TileShape shape;
    unsigned up;    ///< How many lanes back the strand above is,
    unsigned back;  ///< and the one behind.

    BITFOLD_FN explicit Places(TileShape its_shape)
        : shape(its_shape), up(shape.sides().x / kStrandValues), back(up << shape.y_log2) {}

    [[nodiscard]] BITFOLD_FN bool is_deep() const { return back < kLanes; }
    [[nodiscard]] BITFOLD_FN Xyz of(unsigned lane) const { return shape.place(lane * kStrandValues); }
    [[nodiscard]] BITFOLD_FN unsigned kind(unsigned lane) const {
      return (of(lane).y > 0 ? 1 : 0) + ((is_deep() ? of(lane).z > 0 : of(lane).y > 1) ? 2 : 0);
    }
    [[nodiscard]] BITFOLD_FN Words delays() const {
      return Warp::lanes([&](unsigned lane) { return of(lane).y + of(lane).z; });
    }

    /// A plane has no strands behind, and takes a third less work without them.
    template <class F>
    BITFOLD_FN void with_depth(F f) const {
      is_deep() ? f(std::true_type{}) : f(std::false_type{});
    }

    /// Where lanes are delayed, the strand beyond is a step further on. But the lane above had the right word
    /// of it in the last step.
    BITFOLD_FN void find_sides(Sides<Warp>& sides, const Words& words, bool has_behind,
                               bool is_delayed = false) const {
      if (is_delayed) sides[2] = Warp::rotated(sides[has_behind ? 1 : 0], kLanes - up);
      if (!is_delayed) sides[2] = Warp::rotated(words, 2 * kLanes - up - (has_behind ? back : up));
      sides[0] = Warp::rotated(words, kLanes - up);
      if (has_behind) sides[1] = Warp::rotated(words, kLanes - back);
    }
    [[nodiscard]] BITFOLD_FN Sides<Warp> sides_of(const Words& words) const {
      Sides<Warp> sides{};
      find_sides(sides, words, is_deep());
      return sides;
    }

    // The first words of the strands are differenced among themselves, once or twice. A lane that is its own
    // parent keeps its word.
    [[nodiscard]] BITFOLD_FN Words parents() const {
      return Warp::lanes([&](unsigned lane) {
        return lane - (of(lane).y > 0 ? up : of(lane).z > 0 ? back : lesser(lane, 1U));
      });
    }
    [[nodiscard]] BITFOLD_FN Words second_parents() const {
      return Warp::lanes([&](unsigned lane) { return lane - (kind(lane) < 3 ? 0 : is_deep() ? back : up); });
    }
  };

  template <class Warp, class Words>
  BITFOLD_FN static Words differenced(const Words& words, const Words& parents) {
    const Words theirs = Warp::pick_each(words, [&](unsigned lane) { return parents[lane]; });
    return Warp::lanes(
        [&](unsigned lane) { return words[lane] - (parents[lane] == lane ? 0 : theirs[lane]); });
  }

  /// The reverse, in five rounds that each reach twice as far.
  template <class Warp, class Words>
  BITFOLD_FN static Words accumulated(const Words& words, Words parents) {
    const auto of_parents = [&](const Words& v) {
      return Warp::pick_each(v, [&](unsigned lane) { return parents[lane]; });
    };
    Words sums = Warp::lanes([&](unsigned lane) { return parents[lane] == lane ? 0 : words[lane]; });
    BITFOLD_NO_UNROLL
    for (unsigned round = 0; round < kLanesLog2; ++round) {
      const Words theirs = of_parents(sums);
      Warp::each([&](unsigned lane) { sums[lane] += theirs[lane]; });
      parents = of_parents(parents);
    }
    const Words roots = of_parents(words);
    return Warp::lanes([&](unsigned lane) { return sums[lane] + roots[lane]; });
  }

  /// Returns whether it differenced twice.
  template <class Tile, class Warp, class Set>
  BITFOLD_FN static bool difference_column(const Tile& tile, const Places<Warp>& places,
                                           const typename Warp::Words& column, Set set) {
    auto once = differenced<Warp>(column, places.parents());
    Warp::once([&] { once[0] = 0; });
    const auto twice = differenced<Warp>(once, places.second_parents());
    const auto size_of = [&](const auto& words) {
      return Warp::sum(Warp::lanes(
          [&](unsigned lane) { return tile.lanes_inside(lane) > 0 ? bit_length(zigzag(words[lane])) : 0; }));
    };
    const bool is_second_order = size_of(twice) < size_of(once);
    set(0, is_second_order ? twice : once);
    return is_second_order;
  }

  /// Each word adds its part to the next three guesses as it comes, so none has to be kept. Before the start
  /// of a strand, all its words count as the first.
  template <class Warp>
  class Filter {
    using Words = typename Warp::Words;

   public:
    BITFOLD_FN Filter(const Places<Warp>& places, const StageCode* codes, const Words& column,
                      const Sides<Warp>& sides) {
      const Words kinds = Warp::lanes([&](unsigned lane) { return places.kind(lane); });
      const Sides<Warp> words{data_words(places, codes, kinds, 0), data_words(places, codes, kinds, 1),
                              data_words(places, codes, kinds, 2)};
      const std::uint32_t settings = codes[0].settings();
      Warp::each_apart([&](unsigned lane) {
        const auto signed_field = [](std::uint32_t word, unsigned first_bit, unsigned bits) {
          return static_cast<std::uint32_t>(static_cast<std::int32_t>(word << (32 - first_bit - bits)) >>
                                            (32 - bits));
        };
        std::uint32_t total = own_[1][lane] = signed_field(settings, kOwnBits * kinds[lane], kOwnBits);
        sums_[0][lane] = total * column[lane];
        sums_[1][lane] = kHalf;
        BITFOLD_UNROLL
        BITFOLD_HOST_PRAGMA("GCC unroll 3")
        for (unsigned side = 0; side < kSides; ++side) {
          BITFOLD_UNROLL
          for (unsigned tap = 0; tap < kTaps; ++tap)
            total += weights_[side][tap][lane] = signed_field(words[side][lane], 8 * tap, 8);
          sums_[0][lane] += weights_[side][1][lane] * sides[side][lane];
          sums_[1][lane] += weights_[side][2][lane] * sides[side][lane];
        }
        sums_[0][lane] += sums_[1][lane];
        own_[0][lane] = 0U - total;
      });
    }

    /// The weights add up to 0, so the sum is small even if the words are not.
    template <bool IsDeep>
    BITFOLD_FN Words guess(const Words& last, const Sides<Warp>& sides) {
      return Warp::lanes([&](unsigned lane) {
        std::uint32_t sums[kTaps] = {sums_[0][lane] + own_[0][lane] * last[lane],
                                     sums_[1][lane] + own_[1][lane] * last[lane], kHalf};
        BITFOLD_UNROLL
        BITFOLD_HOST_PRAGMA("GCC unroll 9")
        for (unsigned i = 0; i < kSides * kTaps; ++i) {
          if (IsDeep || i / kTaps != 1)
            sums[i % kTaps] += weights_[i / kTaps][i % kTaps][lane] * sides[i / kTaps][lane];
        }
        sums_[0][lane] = sums[1];
        sums_[1][lane] = sums[2];
        return last[lane] + signed_shift(sums[0], kFractionBits);
      });
    }

   private:
    static constexpr std::uint32_t kHalf = 1U << (kFractionBits - 1);

    /// The data word that each lane's kind of strand has for a side, or 0.
    BITFOLD_FN static Words data_words(const Places<Warp>& places, const StageCode* codes, const Words& kinds,
                                       unsigned side) {
      const auto word_of = [&](unsigned kind) {
        const unsigned number = side == 1 && !places.is_deep() ? 0 : word_for(kind, side);
        return number > 0 ? codes[number].settings() : 0;
      };
      if constexpr (kHasRealLanes<Warp>) {
        return Warp::lanes([&](unsigned lane) { return word_of(kinds[lane]); });
      } else {
        // A CPU cannot vectorise a choice among addresses.
        return Warp::pick_each(Words{word_of(0), word_of(1), word_of(2), word_of(3)},
                               [&](unsigned lane) { return kinds[lane]; });
      }
    }

    Words own_[2];
    Words weights_[kSides][kTaps];
    Words sums_[2];
  };

  /// Calm strands count as much as rough ones, since a bit costs the same in both. Each lane rounds its own
  /// sums to integers, so the order in which they are added up does not matter.
  template <class Tile, class Warp, class Rows>
  BITFOLD_FN static void add_moments(Tile& tile, const Places<Warp>& places, const Rows& strands) {
    using Words = typename Warp::Words;
    using Reals = typename Warp::template Lanes<float>;
    constexpr unsigned kPairs = kMoments / 4;
    Strands<std::uint32_t, Warp> own;
    each_word<Warp>(strands, [&](auto word, unsigned i, unsigned lane) {
      own[i][lane] = static_cast<std::uint32_t>(word);
    });
    const Words lengths = Warp::lanes([&](unsigned lane) { return tile.lanes_inside(lane); });
    Sides<Warp> sides[kStrandValues];
    Reals sums[kPairs] = {};
    Reals roughness{};
    BITFOLD_NO_UNROLL
    for (unsigned i = 0; i < kStrandValues; ++i) {
      sides[i] = places.sides_of(own[i]);
      if (i == 0) continue;
      Reals terms[kTerms];
      BITFOLD_UNROLL
      for (unsigned term = 0; term < kTerms; ++term) {
        const unsigned side = (term - 1) / kTaps;
        const bool is_own = side >= kSides;
        const Words& words = is_own ? own[term > 0 ? i : greater(i, 2U) - 2]
                                    : sides[greater(i, (term - 1) % kTaps) - (term - 1) % kTaps][side];
        Warp::each([&](unsigned lane) {
          const bool is_used =
              is_own || (word_for(places.kind(lane), side) > 0 && (side != 1 || places.is_deep()));
          terms[term][lane] = real_from(is_used && i < lengths[lane] ? words[lane] - own[i - 1][lane] : 0);
        });
      }
      Warp::each([&](unsigned lane) { roughness[lane] += std::abs(terms[kTerms - 1][lane]); });
      BITFOLD_UNROLL
      for (unsigned row = 0, pair = 0; row < kTerms; ++row) {
        BITFOLD_UNROLL
        for (unsigned column = 0; column <= row; ++column, ++pair)
          Warp::each([&](unsigned lane) {
            sums[pair][lane] += rounded_product(terms[row][lane], terms[column][lane]);
          });
      }
    }
    Reals scales;
    Warp::each([&](unsigned lane) {
      float squares = 0;
      for (unsigned row = 0; row < kTerms; ++row) squares += sums[row * (row + 3) / 2][lane];
      // The second term keeps every scaled sum below 2^42, also where the strand itself is flat.
      const float spread =
          rounded_product(roughness[lane] + 8, roughness[lane] + 8) + rounded_product(squares, 0x1p-10F);
      scales[lane] = bits_as<float>((254U + 32) * (1U << 23) - (bits_as<std::uint32_t>(spread) & 0x7F800000) -
                                    (1U << 23));
    });
    BITFOLD_UNROLL
    for (unsigned pair = 0; pair < kPairs; ++pair) {
      Warp::each([&](unsigned lane) {
        const auto sum = static_cast<std::int64_t>(rounded_product(sums[pair][lane], scales[lane]));
        if (sum != 0)
          Warp::add_into(tile.moments[places.kind(lane) * kPairs + pair], static_cast<std::uint64_t>(sum));
      });
    }
  }
};

}  // namespace bitfold
