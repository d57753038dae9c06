// Work on a node's lists that the lanes of a warp share. Each back end supplies a `Team`:
//
//   Warp                       See engine/tile.hpp.
//   kPackBytes                 How much a lane takes at a time, from 16 to `kRowBytes`.
//   for_each(count, f)         Shares f(0) to f(count - 1) among the lanes.
//   transform(count, read, write)   The same for write(i, read(i)), with several reads under way at once.
//   sum(number)                Of the lanes' own numbers, as `for_each` and `transform` left them.
//   fetch(scratch, from, bytes), store(to, scratch, bytes)   Copies, at any alignment.
//   prefetch(from, bytes)      A hint.
//
// None of these synchronises the lanes.
#pragma once

#include "tree/unpack.hpp"

namespace bitfold::tree {

/// The first entry that is not `is_before`, or the end. Each round has a probe for each lane.
template <class Warp, class Predicate>
BITFOLD_FN std::uint64_t partition_point(Entries entries, Predicate is_before) {
  BITFOLD_NO_UNROLL
  while (entries.begin < entries.end) {
    const std::uint64_t stride = divide_up(entries.end - entries.begin, kLanes);
    entries.begin += stride * count_ones(Warp::ballot([&](unsigned lane) {
                       const std::uint64_t probe = entries.begin + (lane + 1) * stride - 1;
                       return probe < entries.end && is_before(probe);
                     }));
    entries.end = lesser(entries.end, entries.begin + stride - 1);
  }
  return entries.begin;
}

/// Decodes `count` values of a list into scratch memory, and synchronises the lanes.
template <class Team>
BITFOLD_FN void copy_values(const Node& list, std::uint64_t first, unsigned count, std::byte* scratch,
                            Outcome& outcome) {
  if (list.is_plain()) {
    Team::fetch(scratch, list.data + ((first + list.offset) << list.bytes_log2), count << list.bytes_log2);
  } else if (list.op == Op::unpack) {
    unpack_values<Team>(list, first, count, scratch);
  } else {
    Team::for_each(count, [&](unsigned i) { put(list, scratch, i, chain_value(list, first + i, outcome)); });
  }
  Team::Warp::sync();
}

/// Only the buffer of the list's source is prefetched.
template <class Team>
BITFOLD_FN void prefetch_values(const Node& list, std::uint64_t first, unsigned count) {
  const Node& source = list.source();
  const std::uint64_t index = first + source.offset;
  if (source.op == Op::load) {
    Team::prefetch(source.data + (index << source.bytes_log2), count << source.bytes_log2);
  } else if (source.op == Op::unpack) {
    const unsigned chunk_count = divide_up(static_cast<unsigned>(index % kTileValues) + count, kTileValues);
    Team::prefetch(chunk_of(source, first), chunk_count * kRowBytes * source.width);
  }
}

/// A search sees few keys, so it cannot tell whether they rise. Each task checks an equal share of them,
/// which for most columns is about those that it is going to use. `scratch` has `kStripBytes`.
template <class Team>
BITFOLD_FN void check_keys(const Node& node, std::uint64_t task, std::byte* scratch, Outcome& outcome) {
  if (task * node.task_keys >= node.window_size()) return;
  const Entries window = window_of(node, outcome);
  const std::uint64_t begin = window.begin + task * node.task_keys;
  const std::uint64_t end = lesser(begin + node.task_keys, window.end);
  const unsigned room = kStripBytes >> node.keys().bytes_log2;
  const bool has_runs = node.op == Op::run_end;
  bool is_flawed = false;
  BITFOLD_NO_UNROLL
  for (std::uint64_t first = begin; first < end; first += room - 1) {
    // One key more, to compare the last one with.
    const auto count =
        static_cast<unsigned>(lesser<std::uint64_t>(lesser(end + 1, window.end) - first, room));
    copy_values<Team>(node.keys(), first, count, scratch, outcome);
    with_element(node.keys().bytes_log2, [&]<class Key>(Key) {
      Team::for_each(count - 1, [&](unsigned i) {
        is_flawed = either(is_flawed, element_at<Key>(scratch, i) >= element_at<Key>(scratch, i + 1));
      });
      const std::uint64_t last = element_at<Key>(scratch, count - 1);
      is_flawed = is_flawed || element_at<Key>(scratch, 0) < node.least_key || last >= node.key_limit ||
                  (has_runs && first + count == window.end && last < node.offset + node.length - 1);
    });
    Team::Warp::sync();
  }
  if (is_flawed)
    report(outcome, Status::damaged, has_runs ? Flaw::run_ends_do_not_rise : Flaw::patches_out_of_order);
}

}  // namespace bitfold::tree
