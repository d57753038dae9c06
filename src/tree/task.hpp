// A warp's share of a tree. It takes one strip at a time through the root's chain, in scratch memory, and
// writes only the result. Scratch is shared memory on a GPU and the first cache on a CPU.
#pragma once

#include "tree/lists.hpp"
#include "tree/passes.hpp"

namespace bitfold::tree {

template <class Team>
class Task {
  using Warp = typename Team::Warp;

 public:
  /// `scratch` is the block's, and `seat` the task's number in the block.
  BITFOLD_FN Task(const Job& job, std::byte* scratch, unsigned seat)
      : staged_(scratch), own_(scratch + job.staged_bytes + seat * job.task_bytes) {}

  /// Also checks its share of the keys. All tasks of a block must have done this before any of them runs.
  BITFOLD_FN void prepare(const Job& job, const Node* nodes, std::uint32_t block, unsigned seat,
                          Outcome& outcome) const {
    const std::uint64_t task = std::uint64_t{block - job.first_block} * kBlockTasks + seat;
    Warp::once([&] {
      notes().job = job;
      notes().strip = Strip::at(job, task * job.task_stride, 0);
      notes().task = task;
      notes().root = nodes + job.root;
      notes().outcome = &outcome;
    });
    Warp::sync();
    prefetch(notes().strip);
    if (notes().job.staged_bytes > 0) stage_dictionaries();
    BITFOLD_NO_UNROLL
    for (unsigned back = notes().job.keyed_span; back-- > 0;) {
      const Node& node = *(&root() - back);
      if (node.has_keys()) check_keys<Team>(node, notes().task, side(0), *notes().outcome);
    }
  }

  BITFOLD_FN void run() const {
    const Job& job = notes().job;
    Strip& strip = notes().strip;
    BITFOLD_NO_UNROLL
    for (bool is_last = strip.end == 0; !is_last;) {
      prefetch(strip.next(job));
      decode(strip);
      const Strip next = strip.next(job);
      is_last = next.end == 0;
      Warp::sync();
      Warp::once([&] { strip = next; });
      Warp::sync();
    }
  }

 private:
  BITFOLD_FN void prefetch(const Strip& strip) const {
    if (strip.end > 0) prefetch_values<Team>(root(), strip.first(), strip.count());
  }

  BITFOLD_FN void stage_dictionaries() const {
    BITFOLD_NO_UNROLL
    for (unsigned back = root().steps; back-- > 0;) {
      const Node& node = *(&root() - back);
      if (node.staged_at == Node::kNotStaged) continue;
      const auto count = static_cast<unsigned>(node.entry_count);
      const unsigned share = divide_up(count, kBlockTasks * kLanes) * kLanes;
      const unsigned first = notes().task % kBlockTasks * share;
      if (first >= count) continue;
      copy_values<Team>(node.values(), first, lesser(share, count - first),
                        staged_ + node.staged_at + (first << node.bytes_log2), outcome());
    }
  }

  [[nodiscard]] BITFOLD_FN const Node& root() const { return *notes().root; }
  [[nodiscard]] BITFOLD_FN Outcome& outcome() const { return *notes().outcome; }
  [[nodiscard]] BITFOLD_FN Notes& notes() const { return *reinterpret_cast<Notes*>(own_); }
  [[nodiscard]] BITFOLD_FN std::byte* side(unsigned number) const {
    return own_ + kNotesBytes + number * notes().job.first_side_bytes;
  }

  BITFOLD_FN void decode(const Strip& strip) const {
    produce(root().source(), strip, side(0), side(1));
    unsigned current = 0;
    BITFOLD_NO_UNROLL
    for (unsigned back = root().steps; back-- > 0;) {
      Warp::sync();
      const Node& node = *(&root() - back);
      const std::byte* in = side(current);
      if (node.changes_side()) current = 1 - current;
      step(node, strip, in, side(current));
    }
    Warp::sync();
    const unsigned shift = root().bytes_log2;
    Team::store(notes().job.values + (strip.first() << shift), side(current) + (strip.begin << shift),
                strip.count() << shift);
  }

  BITFOLD_FN void produce(const Node& source, const Strip& strip, std::byte* out, std::byte* spare) const {
    if (source.op == Op::unpack) {
      unpack(source, strip, out, spare);
    } else if (source.op == Op::run_end) {
      expand_runs(source, strip, out, spare);
    } else if (source.op == Op::sequence) {
      const std::uint64_t step = source.operands[0];
      fill(source, out, strip.tile_count(), source.addend + (strip.origin + source.offset) * step, step);
    } else {
      read(source, strip, out);
    }
  }

  BITFOLD_FN void step(const Node& node, const Strip& strip, const std::byte* in, std::byte* out) const {
    const unsigned tile_count = strip.tile_count();
    if (node.op == Op::patches) {
      patch(node, strip, out);
    } else if (node.op == Op::dictionary) {
      look_up(node, strip, in, out);
    } else if (node.op == Op::alp) {
      with_word(node,
                [&]<class Word>(Word) { convert<Team, Word>(out, out, tile_count, AlpValues<Word>(node)); });
    } else if (node.op == Op::zigzag) {
      with_element(node.bytes_log2, [&]<class Element>(Element) {
        convert<Team, Element>(out, out, tile_count, [addend = node.addend](Element value) {
          return unzigzag<std::common_type_t<Element, unsigned>>(value) + addend;
        });
      });
    } else if (node.op == Op::cast) {
      with_both_elements(node, [&]<class From, class To>(From, To) {
        convert<Team, From, To>(in, out, tile_count,
                                [sign = node.operands[0], addend = node.addend](From value) {
                                  return sign_extended(value, sign) + addend;
                                });
      });
    } else {
      join(node, strip, in, out);
    }
  }

  /// For the nodes that give floats.
  template <class F>
  BITFOLD_FN static void with_word(const Node& node, F f) {
    if (node.bytes_log2 == 2) return f(std::uint32_t{});
    f(std::uint64_t{});
  }

  template <class F>
  BITFOLD_FN static void with_both_elements(const Node& node, F f) {
    with_element(node.input().bytes_log2,
                 [&](auto from) { with_element(node.bytes_log2, [&](auto to) { f(from, to); }); });
  }

  BITFOLD_FN void read(const Node& list, const Strip& strip, std::byte* out) const {
    copy_values<Team>(list, strip.first(), strip.count(), out + (strip.begin << list.bytes_log2), outcome());
  }

  BITFOLD_FN static void fill(const Node& node, std::byte* out, unsigned tile_count, std::uint64_t first,
                              std::uint64_t step) {
    with_element(node.bytes_log2,
                 [&]<class Element>(Element) { fill_sequence<Team, Element>(out, tile_count, first, step); });
  }

  BITFOLD_FN static void unpack(const Node& node, const Strip& strip, std::byte* out, std::byte* packed) {
    Team::fetch(packed, chunk_of(node, strip.origin), strip.tile_count() * kRowBytes * node.width);
    Warp::sync();
    with_element(node.bytes_log2, [&]<class Element>(Element) {
      unpack_tiles<Team, Element>(node, packed, strip.tile_count(), out);
    });
  }

  /// The right parts are nearly always packed in chunks that match the strip's tiles.
  BITFOLD_FN void join(const Node& node, const Strip& strip, const std::byte* left, std::byte* out) const {
    const Node& right = node.values();
    const bool has_chunks = has_aligned_chunks(right) && (strip.origin + right.offset) % kTileValues == 0;
    prefetch_values<Team>(right, strip.first(), strip.count());
    if (!has_chunks) read(right, strip, out);
    with_word(node, [&]<class Word>(Word) {
      if (has_chunks) {
        unpack_tiles<Team, Word>(right, chunk_of(right, strip.origin), strip.tile_count(), out);
        Warp::sync();
      }
      combine<Team, std::uint16_t, Word>(
          left, out, strip.tile_count(),
          [width = node.width](Word high, Word low) { return high << width | low; });
    });
  }

  /// The entries from the first whose key is not before the strip.
  [[nodiscard]] BITFOLD_FN Entries entries_ahead(const Node& node, const Strip& strip) const {
    if (strip.number > 0) return notes().ahead[node.steps];
    const Entries window = window_of(node, outcome());
    const std::uint64_t least = strip.first() + node.offset;
    const auto is_before = [&](std::uint64_t entry) {
      return value_at(node.keys(), entry, outcome()) < least;
    };
    return {partition_point<Warp>(window, is_before), window.end};
  }

  BITFOLD_FN void note_ahead(const Node& node, Entries ahead) const {
    Warp::sync();
    Warp::once([&] { notes().ahead[node.steps] = ahead; });
  }

  BITFOLD_FN void patch(const Node& node, const Strip& strip, std::byte* out) const {
    Entries ahead = entries_ahead(node, strip);
    const std::uint64_t least = strip.first() + node.offset;
    BITFOLD_NO_UNROLL
    for (unsigned found = kLanes; found == kLanes; ahead.begin += found) {
      found = count_ones(Warp::ballot([&](unsigned lane) {
        const std::uint64_t entry = ahead.begin + lane;
        if (entry >= ahead.end) return false;
        const std::uint64_t distance = value_at(node.keys(), entry, outcome()) - least;
        if (distance >= strip.count()) return false;
        put(node, out, strip.begin + static_cast<unsigned>(distance),
            value_at(node.values(), entry, outcome()));
        return true;
      }));
    }
    note_ahead(node, ahead);
  }

  BITFOLD_FN void expand_runs(const Node& node, const Strip& strip, std::byte* out, std::byte* spare) const {
    Entries ahead = entries_ahead(node, strip);
    BITFOLD_NO_UNROLL
    for (unsigned at = 0; at < strip.end; at += kTileValues, out += kTileValues << node.bytes_log2) {
      const unsigned begin = at == 0 ? strip.begin : 0;
      const unsigned count = lesser(strip.end - at, unsigned{kTileValues}) - begin;
      const std::uint64_t least = strip.origin + at + begin + node.offset;
      const std::uint64_t run = lesser(ahead.begin, ahead.end - 1);
      const bool is_one_run = value_at(node.keys(), run, outcome()) - least >= count;
      fill(node, out, 1, is_one_run ? value_at(node.values(), run, outcome()) : 0, 0);
      if (is_one_run) continue;
      const auto expected = static_cast<unsigned>(lesser<std::uint64_t>(ahead.end - run, 2 * node.tile_runs));
      prefetch_values<Team>(node.keys(), run, expected);
      prefetch_values<Team>(node.values(), run, expected);
      ahead.begin = mark_ends(node, {run, ahead.end}, least, count, out + (begin << node.bytes_log2), spare);
      const std::uint64_t run_count = lesser<std::uint64_t>(lesser(ahead.begin + 1, ahead.end) - run, count);
      copy_values<Team>(node.values(), run, static_cast<unsigned>(run_count), spare, outcome());
      with_element(node.bytes_log2, [&]<class Element>(Element) { spread_runs<Warp, Element>(spare, out); });
      Warp::sync();
    }
    note_ahead(node, ahead);
  }

  /// Sets marks[key - least] for the keys that fall among `count` places. Returns the first entry after them.
  BITFOLD_FN std::uint64_t mark_ends(const Node& node, Entries ahead, std::uint64_t least, unsigned count,
                                     std::byte* marks, std::byte* keys) const {
    BITFOLD_NO_UNROLL
    for (unsigned found = node.tile_runs; found == node.tile_runs && ahead.begin < ahead.end;
         ahead.begin += found) {
      const auto fetched =
          static_cast<unsigned>(lesser<std::uint64_t>(ahead.end - ahead.begin, node.tile_runs));
      copy_values<Team>(node.keys(), ahead.begin, fetched, keys, outcome());
      std::uint32_t mine = 0;
      with_element(node.keys().bytes_log2, [&, shift = node.bytes_log2]<class Key>(Key) {
        Team::transform(
            fetched, [&](unsigned i) { return element_at<Key>(keys, i) - least; },
            [&](unsigned, std::uint64_t distance) {
              if (distance >= count) return;
              marks[static_cast<unsigned>(distance) << shift] = std::byte{1};
              ++mine;
            });
      });
      found = Team::sum(mine);
      Warp::sync();
    }
    return ahead.begin;
  }

  /// The quick way needs a table of plain values, and no places outside the column.
  BITFOLD_FN void look_up(const Node& node, const Strip& strip, const std::byte* codes,
                          std::byte* out) const {
    const Node& values = node.values();
    const std::uint64_t last = node.entry_count - 1;
    const bool is_staged = node.staged_at != Node::kNotStaged;
    bool is_flawed = false;
    if ((is_staged || values.is_plain()) && strip.count() == strip.tile_count() * kTileValues) {
      const std::byte* table =
          is_staged ? staged_ + node.staged_at : values.data + (values.offset << node.bytes_log2);
      with_both_elements(node, [&]<class Code, class Value>(Code, Value) {
        using Index = std::common_type_t<Code, unsigned>;
        Index largest = 0;
        convert<Team, Code, Value>(codes, out, strip.tile_count(), [&](Index code) {
          largest = greater(largest, code);
          return element_at<Value>(table, lesser(code, static_cast<Index>(last)));
        });
        is_flawed = largest > last;
      });
    } else {
      Team::for_each(strip.count(), [&](unsigned i) {
        std::uint64_t code = 0;
        with_element(node.input().bytes_log2,
                     [&]<class Code>(Code) { code = element_at<Code>(codes, strip.begin + i); });
        is_flawed = either(is_flawed, code > last);
        put(node, out, strip.begin + i, value_at(values, lesser(code, last), outcome()));
      });
    }
    if (is_flawed) report(outcome(), Status::damaged, Flaw::code_outside_dictionary);
  }

  std::byte* staged_;
  std::byte* own_;
};

}  // namespace bitfold::tree
