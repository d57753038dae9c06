// The tasks and chores for sorted lists; view/sieve.hpp and view/chores.hpp say what those are. The ids of
// all lists are one column, so position p is place p % 1024 of tile p / 1024.
#pragma once

#include "bitfold/lists.hpp"
#include "bitfold/stages/registry.hpp"
#include "view/gather_tasks.hpp"

namespace bitfold::lists {

inline constexpr std::string_view kIdPipeline = "gaps | for | groups(words=unsigned)";
template <Type IdType>
using IdStages = OnLines<Preset<IdType, Gaps, FrameOfReference, Fixed<Groups, 1>>>;

/// The positions of a list that is not empty.
struct Span {
  std::uint64_t begin;
  std::uint64_t end;

  [[nodiscard]] BITFOLD_FN std::uint32_t first_tile() const {
    return static_cast<std::uint32_t>(begin / kTileValues);
  }
  [[nodiscard]] BITFOLD_FN std::uint32_t last_tile() const {
    return static_cast<std::uint32_t>((end - 1) / kTileValues);
  }
  [[nodiscard]] BITFOLD_FN unsigned first_place(std::uint32_t tile) const {
    return tile == first_tile() ? begin % kTileValues : 0;
  }
  [[nodiscard]] BITFOLD_FN unsigned end_place(std::uint32_t tile) const {
    return tile == last_tile() ? (end - 1) % kTileValues + 1 : kTileValues;
  }

  /// The one that has the list's first id at or past this, or else its last.
  template <class Word>
  [[nodiscard]] BITFOLD_FN std::uint32_t tile_of(const view::Zone<Word>* zones, std::uint64_t id) const {
    return first_where(first_tile(), last_tile(), [&](std::uint32_t tile) { return zones[tile].last >= id; });
  }
  /// The same in a tile's words, or `end_place`.
  template <class Word>
  [[nodiscard]] BITFOLD_FN unsigned place_of(const Word* words, std::uint32_t tile, std::uint64_t id) const {
    return first_where(first_place(tile), end_place(tile),
                       [&](unsigned place) { return words[place] >= id; });
  }
};

/// Copies spans. An item is a tile of one.
struct Extract {
  struct Piece : Span {
    std::uint64_t first_position;  ///< In the target.
    std::uint64_t first_item;
  };

  const Piece* pieces;
  std::uint64_t piece_count;
  void* ids;

  template <class Reader>
  BITFOLD_FN void run(Reader& reader, std::uint64_t item, view::TallyFor<Reader>& /*tally*/) const {
    const Piece piece = pieces[first_where(std::uint64_t{1}, piece_count,
                                           [&](std::uint64_t i) { return pieces[i].first_item > item; }) -
                               1];
    const auto tile = static_cast<std::uint32_t>(piece.first_tile() + (item - piece.first_item));
    reader.read(reader.spot(tile));
    const unsigned first = piece.first_place(tile);
    const auto* words = reader.words() + first;
    auto* out = static_cast<typename Reader::Word*>(ids) +
                (piece.first_position + (std::uint64_t{tile} * kTileValues + first - piece.begin));
    Reader::Warp::share(piece.end_place(tile) - first, [&](unsigned i) { out[i] = words[i]; });
  }
};

struct Seek {
  struct Request : Span {
    std::uint64_t id;
  };

  const void* zones;
  const Request* requests;
  Lists::Found* found;

  template <class Reader>
  BITFOLD_FN void run(Reader& reader, std::uint64_t item, view::TallyFor<Reader>& /*tally*/) const {
    const Request request = requests[item];
    Lists::Found result{request.end - request.begin, 0};
    if (request.begin < request.end) {
      const std::uint32_t tile =
          request.tile_of(static_cast<const view::Zone<typename Reader::Word>*>(zones), request.id);
      reader.read(reader.spot(tile));
      const auto* words = reader.words();
      if (const unsigned place = request.place_of(words, tile, request.id); place < request.end_place(tile))
        result = {std::uint64_t{tile} * kTileValues + place - request.begin, words[place]};
    }
    Reader::Warp::once([&] { found[item] = result; });
  }
};

/// Adds 1 to the hits of the sorted candidates that a list has. An item is a tile of the list, which is
/// decoded only if it could have one that all lists before had.
struct Meet {
  const void* zones;
  Span list;
  const void* candidates;
  std::uint64_t candidate_count;
  std::uint64_t* hits;
  std::uint64_t lists_before;

  template <class Reader>
  BITFOLD_FN void run(Reader& reader, std::uint64_t item, view::TallyFor<Reader>& /*tally*/) const {
    using Word = typename Reader::Word;
    using Warp = typename Reader::Warp;
    const auto* ids = static_cast<const Word*>(candidates);
    const auto past = [&](std::uint32_t tile) {
      const Word last = static_cast<const view::Zone<Word>*>(zones)[tile].last;
      return first_where(std::uint64_t{0}, candidate_count, [&](std::uint64_t i) { return ids[i] > last; });
    };
    const auto tile = static_cast<std::uint32_t>(list.first_tile() + item);
    const std::uint64_t first = item > 0 ? past(tile - 1) : 0;
    const std::uint64_t count =
        greater(tile < list.last_tile() ? past(tile) : candidate_count, first) - first;
    if (Warp::share_sum(count, [&](std::uint64_t i) { return hits[first + i] == lists_before ? 1U : 0U; }) ==
        0)
      return;
    reader.read(reader.spot(tile));
    const Word* words = reader.words();
    Warp::share(count, [&](std::uint64_t i) {
      if (hits[first + i] != lists_before) return;
      const unsigned place = list.place_of(words, tile, ids[first + i]);
      if (place < list.end_place(tile) && words[place] == ids[first + i]) ++hits[first + i];
    });
  }
};

/// Integers of 32 or 64 bits. A negative one reads as 2^63 or more.
struct Integers {
  const void* data;
  Type type;

  BITFOLD_FN std::uint64_t operator[](std::uint64_t i) const {
    if (has_wide_words(type)) return static_cast<const std::uint64_t*>(data)[i];
    return type == Type::i32 ? widened<std::uint64_t>(static_cast<const std::int32_t*>(data)[i])
                             : static_cast<const std::uint32_t*>(data)[i];
  }
  [[nodiscard]] BITFOLD_FN bool is_negative(std::uint64_t i) const {
    return type > Type::u64 && (*this)[i] >> 63 != 0;
  }
};

/// Turns hits into 1 for the first of each id that all lists have, and 0 for the others.
struct FlagCommon {
  Integers candidates;
  std::uint64_t* hits;
  std::uint64_t list_count;

  BITFOLD_FN void operator()(std::uint64_t i) const {
    hits[i] = hits[i] == list_count && (i == 0 || candidates[i] != candidates[i - 1]);
  }
};

/// Once the flags have been summed.
struct KeepFlagged {
  Integers candidates;
  const std::uint64_t* ranks;
  view::Target target;

  BITFOLD_FN void operator()(std::uint64_t i) const {
    if (ranks[i + 1] == ranks[i]) return;
    has_wide_words(candidates.type)
        ? target.put(Type::u64, ranks[i], candidates[i], false)
        : target.put(Type::u32, ranks[i], static_cast<std::uint32_t>(candidates[i]), false);
  }
};

/// What is found in a user's lists. Each fault is a count minus the position of the first.
struct Findings {
  std::uint64_t bad_offset;
  std::uint64_t bad_id;
  std::uint32_t has_duplicates;
};

/// Copies them so that they start at 0.
struct CheckOffsets {
  Integers given;
  std::uint64_t count;
  std::uint64_t id_count;
  std::uint64_t* offsets;
  Findings* findings;

  BITFOLD_FN void operator()(std::uint64_t i) const {
    offsets[i] = given[i] - given[0];
    if (given[i] > id_count || (i > 0 && given[i] < given[i - 1]))
      raise_atomically(findings->bad_offset, count - i);
  }
};

struct CheckIds {
  Integers ids;
  std::uint64_t count;
  const std::uint64_t* offsets;
  std::uint64_t offset_count;
  Findings* findings;

  BITFOLD_FN void operator()(std::uint64_t i) const {
    if (BITFOLD_MOSTLY(!ids.is_negative(i) && (i == 0 || ids[i] > ids[i - 1]))) return;
    const std::uint64_t list =
        first_where(std::uint64_t{0}, offset_count, [&](std::uint64_t k) { return offsets[k] >= i; });
    if (ids.is_negative(i) || (offsets[list] != i && ids[i] < ids[i - 1])) {
      raise_atomically(findings->bad_id, count - i);
    } else if (offsets[list] != i) {
      raise_atomically(findings->has_duplicates, 1U);
    }
  }
};

}  // namespace bitfold::lists
