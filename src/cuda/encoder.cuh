// The encoder: one launch from arrays to frames.
//
// As many teams of warps as fit the device draw pages from a counter, since CUDA does not promise that blocks
// start in order. A team's coder warps code a page each round, and park its records in shared memory for a
// few rounds. Meanwhile its clerk warp publishes the page's size, finds its place, and orders further pages.
//
// Coders wait only for the places of their earlier pages, and a place only for the sizes of pages that
// running teams drew before. So the lowest page without a size can always go on.
//
// A block is one team or, where the code overflows the instruction cache, all teams of a multiprocessor.
// Those start each round together, and so fetch it once. One may then wait for another's earlier page, which
// was drawn before its own.
#pragma once

#include "cuda/code_index.cuh"
#include "cuda/page_clerk.cuh"

namespace bitfold::cuda {

inline constexpr unsigned kOrderedPages = 2;

/// An H100 holds three teams: it has 228 KiB, and keeps 1 KiB of it for each block. Interpreters, entropy
/// coders and boxes of 16 bits need more registers than three leave, and so have the room to keep a first
/// tile's record in place.
template <class Pipeline>
constexpr unsigned kTeamsPerProcessor =
    !Pipeline::kType || Pipeline::kIsHeavy ||
            (Pipeline::kTakesBoxes && element_bytes_log2(*Pipeline::kType) == 1)
        ? 2
        : 3;

/// The others have no shared memory to spare.
template <class Pipeline>
constexpr bool kKeepsIndex = Pipeline::kTakesDictionaries && Pipeline::kType.has_value();

/// An index is a whole block's, and bytes have no register to spare for telling teams apart.
template <class Pipeline>
constexpr unsigned kMostTeams =
    kKeepsIndex<Pipeline> || Pipeline::kType == Type::u8 ? 1 : kTeamsPerProcessor<Pipeline>;

/// One team's.
template <class Word, class Pipeline>
struct EncodeShared {
  /// Rounds for which a page may stay parked. Pages differ in how long they take, and this absorbs it.
  /// Nulls need that room for their masks.
  static constexpr unsigned kParkedPages =
      greater((Pipeline::kTakesNullsAndSlices ? 32 : 64) / kMostTiles<Word, Pipeline>, 4U);
  /// From the slowest warp's oldest parked page to the last one ordered, rounded up to a power of two.
  static constexpr unsigned kLivePages = 2 * kParkedPages;

  using Tile =
      std::conditional_t<kTeamsPerProcessor<Pipeline> == 3, WarpTile<Word, 20, Bundled<Word, Pipeline>>,
                         WarpTile<Word, kTileValues / 2 + 20>>;
  static constexpr unsigned kRingQuads =
      kTileValues * sizeof(Word) / 16 +
      (Pipeline::kTakesNullsAndSlices
           ? divide_up(kMostMaskWords * tiles_per_warp<Word>(Pipeline::kType.value_or(Type::u8)), 4)
           : 0);

  struct Coder {
    uint4 records[Tile::kBufferWords / 4];
    uint4 ring[kRingQuads];
    // Registers are too few for these, and a spill would miss the first cache.
    std::uint32_t round;
    std::uint32_t to_deliver;  ///< The first round that is still parked.
    std::uint32_t ring_end;    ///< In quads, like the next, and counted on through every lap.
    std::uint32_t ring_starts[kParkedPages];
    std::uint32_t indexed_segment;
  };

  // Each of these is indexed by the round, modulo its length.
  Coder coders[kPageWarps<Word>];
  PageReport<Word, Pipeline> reports[kLivePages];
  PageOrder orders[kOrderedPages];
  PageTask tasks[kLivePages];
  Signal ordered[kOrderedPages];
  Signal reported[kOrderedPages];
  Signal placed[kParkedPages];

  /// That of a small dictionary follows.
  BITFOLD_DEVICE std::byte* index() { return reinterpret_cast<std::byte*>(this + 1); }
};

template <class Word>
constexpr unsigned kTeamThreads = (kPageWarps<Word> + 1) * kLanes;

/// Sizes go first, since other teams wait for them, and the clerk never blocks while it has a page to place.
template <class Word, class Pipeline>
BITFOLD_DEVICE void run_clerk(const EncodeArguments& arguments, EncodeShared<Word, Pipeline>& shared) {
  constexpr unsigned kParkedPages = EncodeShared<Word, Pipeline>::kParkedPages;
  constexpr unsigned kLivePages = EncodeShared<Word, Pipeline>::kLivePages;
  PageClerk<Word, Pipeline> clerk(arguments);
  const auto task_of = [&](unsigned round) -> PageTask& { return shared.tasks[round % kLivePages]; };
  // The first round that has not yet been ordered, published and placed.
  unsigned to_order = 0;
  unsigned to_publish = 0;
  unsigned to_place = 0;
  for (;;) {
    const bool is_starting = to_order < kOrderedPages;
    const bool is_coding = !is_starting && clerk.is_page(task_of(to_publish));
    const Signal& report = shared.reported[to_publish % kOrderedPages];
    if (!is_starting && to_place < to_publish &&
        !(is_coding && report.is_complete(to_publish / kOrderedPages))) {
      if (clerk.try_to_place(task_of(to_place), shared.reports[to_place % kLivePages]))
        shared.placed[to_place++ % kParkedPages].arrive();
      continue;
    }
    if (!is_starting && !is_coding) return;
    if (is_coding) report.wait(to_publish / kOrderedPages);
    const std::uint32_t ticket = clerk.draw_ticket();
    if (is_coding) {
      clerk.publish_size(task_of(to_publish), shared.reports[to_publish % kLivePages]);
      ++to_publish;
    }
    PageOrder& order = shared.orders[to_order % kOrderedPages];
    const PageTask task = clerk.order(ticket, order);
    Warp::once([&] { task_of(to_order) = task; });
    shared.ordered[to_order++ % kOrderedPages].arrive();
    if (clerk.is_page(task)) clerk.prefetch(task, order);
  }
}

template <class Word, class Pipeline>
class PageCoder {
  using Shared = EncodeShared<Word, Pipeline>;
  static constexpr unsigned kParkedPages = Shared::kParkedPages;

 public:
  BITFOLD_DEVICE PageCoder(Shared& shared, unsigned warp) : shared_(shared), warp_(warp) {}

  BITFOLD_DEVICE void run() {
    for (;;) {
      shared().ordered[me_.round % kOrderedPages].wait(me_.round / kOrderedPages);
      if (order().segment == kNoSegment) break;
      code_share();
      const unsigned round = me_.round;
      shared().reported[round % kOrderedPages].arrive();
      Warp::once([&] { me_.round = round + 1; });
      Warp::sync();
    }
    while (kMostTeams<Pipeline> > 1 && step_together(false)) continue;
    make_room();
    for (unsigned round = me_.to_deliver; round < me_.round; ++round) deliver(round);
  }

 private:
  [[nodiscard]] BITFOLD_DEVICE Shared& shared() const { return shared_; }
  [[nodiscard]] BITFOLD_DEVICE PageReport<Word, Pipeline>& report(unsigned round) const {
    return shared().reports[round % Shared::kLivePages];
  }
  [[nodiscard]] BITFOLD_DEVICE const PageOrder& order() const {
    return shared().orders[me_.round % kOrderedPages];
  }
  [[nodiscard]] BITFOLD_DEVICE std::uint32_t* records() const {
    return reinterpret_cast<std::uint32_t*>(me_.records);
  }

  /// Waits for the coders of all teams, and returns whether any still has a page.
  BITFOLD_DEVICE static bool step_together(bool has_page) {
    const unsigned team_count = kMostTeams<Pipeline> > 1 ? blockDim.x / kTeamThreads<Word> : 1;
    return any_in_warps(team_count * kPageWarps<Word>, has_page);
  }

  /// Codes this warp's tiles one after the other into its buffer.
  BITFOLD_DEVICE void code_share() {
    const Type type = Pipeline::type(order().coding.type);
    const unsigned per_warp = tiles_per_warp<Word>(type);
    std::uint64_t check = 0;
    unsigned used = 0;
    BITFOLD_NO_UNROLL
    for (unsigned k = 0; k < per_warp; ++k) {
      const unsigned i = warp_ * per_warp + k;
      typename Shared::Tile tile;
      tile.type = type;
      // A warp past the last tile loads the first. A branch here would cost every warp registers.
      const bool has_tile = i < order().tile_count;
      const auto load = [&] {
        tile.load(order().values + order().sites[has_tile ? i : 0].first_byte, order().strides);
      };
      order().sites[has_tile ? i : 0].template aim<Pipeline>(tile, order().coding);
      load();
      if (k == 0) {
        // While the loads are under way. Warps that go on together share their instruction fetches.
        step_together(true);
        if constexpr (kKeepsIndex<Pipeline>) fetch_index();
        make_room();
      }
      TileEntry entry;
      if (BITFOLD_MOSTLY(has_tile)) {
        tile.precision = &order().precision;
        // A copy for tied tiles has few branches, and so fits the instruction cache.
        if (Shared::Tile::kCanTie && BITFOLD_MOSTLY(tile.is_tied())) {
          tile.extent = {kTileValues, 1, 1};
          entry = encode(tile, i, used, load);
        } else {
          entry = encode(tile, i, used, load);
        }
        Warp::sync();
        check += check_share(records() + used, entry.word_count(), record_position(i));
      }
      Warp::once([&] {
        report(me_.round).entries[i] = static_cast<std::uint16_t>(entry.bits);
        if (BITFOLD_RARELY(entry.kind() == TileKind::constant))
          report(me_.round).constants[i] = Record<Warp>::load_word<Word>(records() + used);
      });
      used += entry.word_count();
      Warp::sync();
    }
    check = Warp::wide_sum(check);
    Warp::once([&] {
      report(me_.round).checks[warp_] = check;
      report(me_.round).record_words[warp_] = used;
    });
  }

  template <class Load>
  BITFOLD_DEVICE TileEntry encode(typename Shared::Tile& tile, unsigned i, unsigned begin, Load load) const {
    return encode_values<Pipeline>(tile, order().coding.program, order().intake,
                                   order().sites[i].first_byte >> element_bytes_log2(tile.type), records(),
                                   begin, load, [&] { to_codes(tile); });
  }

  /// By all coders, once none is still on an earlier page.
  BITFOLD_DEVICE void fetch_index() {
    const StoredIndex index = order().index;
    if (BITFOLD_MOSTLY(index.bucket_count == 0 || me_.indexed_segment == order().segment)) return;
    BITFOLD_NO_UNROLL
    for (unsigned i = threadIdx.x; i < index_bytes(index.bucket_count) / sizeof(uint4);
         i += kPageWarps<Word> * kLanes)
      start_copy(reinterpret_cast<uint4*>(shared().index()) + i,
                 reinterpret_cast<const uint4*>(index.data) + i);
    wait_for_copies();
    step_together(true);
    Warp::once([&] { me_.indexed_segment = order().segment; });
  }

  BITFOLD_DEVICE void to_codes(typename Shared::Tile& tile) const {
    const CodeIndex index{shared().index(), order().index.bucket_count};
    if (!kKeepsIndex<Pipeline> || BITFOLD_RARELY(index.bucket_count == 0))
      return order().intake.book.encode(tile);
    tile.map([index](Word word) { return index.code_of(word); });
  }

  /// Moves the last round's records to the ring, after delivering the pages that are due or in their way.
  BITFOLD_DEVICE void make_room() {
    constexpr unsigned kRingQuads = Shared::kRingQuads;
    if (BITFOLD_RARELY(me_.round == 0)) return;
    const unsigned last = me_.round - 1;
    const unsigned quad_count = divide_up(report(last).record_words[warp_], 4);
    std::uint32_t start = me_.ring_end;
    if (start % kRingQuads + quad_count > kRingQuads) start += kRingQuads - start % kRingQuads;
    unsigned oldest = me_.to_deliver;
    while (oldest < last && (last - oldest == kParkedPages - 1 ||
                             start + quad_count - me_.ring_starts[oldest % kParkedPages] > kRingQuads)) {
      deliver(oldest++);
    }
    Warp::sync();
    uint4* parked = me_.ring + start % kRingQuads;
    BITFOLD_NO_UNROLL
    for (unsigned i = Warp::lane(); i < quad_count; i += kLanes) parked[i] = me_.records[i];
    Warp::once([&] {
      me_.ring_starts[last % kParkedPages] = start;
      me_.ring_end = start + quad_count;
      me_.to_deliver = oldest;
    });
    Warp::sync();
  }

  /// Copies a parked page to its place in the frame.
  BITFOLD_DEVICE void deliver(unsigned round) const {
    shared().placed[round % kParkedPages].wait(round / kParkedPages);
    const PageReport<Word, Pipeline>& page = report(round);
    if (BITFOLD_RARELY(page.records_out == nullptr)) return;
    const unsigned before = Warp::sum({Warp::lane() < warp_ ? page.record_words[Warp::lane()] : 0});
    const unsigned count = page.record_words[warp_];
    std::byte* out = page.records_out + std::size_t{4} * before;
    const auto* words = reinterpret_cast<const std::uint32_t*>(
        me_.ring + me_.ring_starts[round % kParkedPages] % Shared::kRingQuads);
    if (BITFOLD_MOSTLY(is_word_aligned(out))) {
      auto* aligned = in_global(reinterpret_cast<std::uint32_t*>(out));
      for_each_word(
          count, [&](int i) { return words[i]; },
          [&](int i, std::uint32_t word, bool is_real) {
            if (is_real) aligned[i] = word;
          });
    } else {
      BITFOLD_NO_UNROLL
      for (unsigned i = Warp::lane(); i < count; i += kLanes) store_u32(out + std::size_t{4} * i, words[i]);
    }
  }

  Shared& shared_;
  unsigned warp_;
  typename Shared::Coder& me_ = shared().coders[warp_];
};

template <class Word, class Pipeline>
__global__ void __launch_bounds__(kTeamThreads<Word>* kMostTeams<Pipeline>,
                                  kTeamsPerProcessor<Pipeline> / kMostTeams<Pipeline>)
    encode_pages(const __grid_constant__ EncodeArguments arguments) {
  static_assert(
      sizeof(EncodeShared<Word, Pipeline>) <= std::size_t{kTeamsPerProcessor<Pipeline> == 3 ? 75 : 99} * 1024,
      "three to an H100, and one to the smallest GPU");
  const unsigned team = kMostTeams<Pipeline> > 1 ? Warp::number() / (kPageWarps<Word> + 1) : 0;
  const unsigned warp = Warp::number() - team * (kPageWarps<Word> + 1);
  auto& shared = (&shared_memory<EncodeShared<Word, Pipeline>>())[team];
  const unsigned i = warp * kLanes + Warp::lane();
  if (i < EncodeShared<Word, Pipeline>::kParkedPages) shared.placed[i].prepare(1);
  if (i < kPageWarps<Word>) {
    shared.coders[i].round = shared.coders[i].to_deliver = shared.coders[i].ring_end = 0;
    if constexpr (kKeepsIndex<Pipeline>) shared.coders[i].indexed_segment = kNoSegment;
    if (i < kOrderedPages) {
      shared.ordered[i].prepare(1);
      shared.reported[i].prepare(kPageWarps<Word>);
      shared.orders[i].segment = kNoSegment;
    }
  }
  sync_block();
  if (warp == kPageWarps<Word>) {
    run_clerk<Word, Pipeline>(arguments, shared);
  } else {
    PageCoder<Word, Pipeline>(shared, warp).run();
  }
}

}  // namespace bitfold::cuda
