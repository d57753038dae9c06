// What a back end must do for views and lists. Everything above this interface is the same for CPU and GPU.
#pragma once

#include <variant>

#include "lists/search.hpp"
#include "view/chores.hpp"
#include "view/query_tasks.hpp"

namespace bitfold::view {

using Task =
    std::variant<Survey, Aggregate, Mark, Select, Take, CopyBoxes, lists::Extract, lists::Seek, lists::Meet>;
using Chore = std::variant<IndexPages, FindTables, CheckOrder, FindCodeRanges, AddPairwise, CopyBits,
                           CountBits, ListBits, TakePoints<std::uint32_t>, TakePoints<std::uint64_t>, Locate,
                           lists::FlagCommon, lists::KeepFlagged, lists::CheckOffsets, lists::CheckIds>;

/// An index, with what the host keeps of it.
struct Indexed {
  ArraySpec spec;
  TileIndex index;
  std::vector<IndexedSegment> segments;
};

/// Serves one thread for one call, on the back end's own memory. Work is done in the order in which it is
/// given, and all of it by the time that `visit` returns.
class Worker {
 public:
  virtual ~Worker() = default;

  virtual void clear(void* memory, std::size_t bytes) = 0;
  /// From ordinary host memory, which is free again on return.
  virtual void send(void* to, const void* from, std::size_t bytes) = 0;
  /// Replaces each number by the sum of those before it.
  virtual void add_up(std::uint64_t* numbers, std::uint64_t count) = 0;
  virtual void run(const Chore& chore, std::uint64_t item_count) = 0;
  virtual Totals visit(const Indexed& frame, const Task& task, std::uint64_t item_count) = 0;
  virtual void search(const Indexed& frame, const lists::Search& search) = 0;
};

}  // namespace bitfold::view

namespace bitfold::cpu {
std::unique_ptr<view::Worker> make_worker(unsigned threads);

struct ReadTile {
  std::array<std::uint32_t, kRows> valid;  ///< A bitmap of places.
  Faults faults;
};
/// Into an array of the frame's type.
ReadTile read_tile(const TileIndex& index, std::uint32_t number, void* values);
}  // namespace bitfold::cpu

namespace bitfold::cuda {
std::unique_ptr<view::Worker> make_worker(int device, Stream stream, bool forgo_presets);
}  // namespace bitfold::cuda
