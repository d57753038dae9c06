// What a back end must do. Everything above this interface is the same for CPU and GPU.
#pragma once

#include <memory>

#include "plan/outcome.hpp"
#include "plan/trials.hpp"

namespace bitfold {

/// The buffers of a run: a table in the back end's memory, or one item by value.
template <class Item>
struct Items {
  const Item* table = nullptr;
  Item only{};

  BITFOLD_FN const Item& operator[](std::uint32_t array) const {
    return table != nullptr ? table[array] : only;
  }
};

/// A GPU would lose its context over an array that is not.
BITFOLD_FN bool is_aligned(const void* array, Type type) {
  return (reinterpret_cast<std::uintptr_t>(array) & low_ones(element_bytes_log2(type))) == 0;
}

BITFOLD_FN Stretch frame_of(const DecompressItem& item) {
  const auto* data = static_cast<const std::byte*>(item.frame);
  if (item.written == nullptr) return {data, item.frame_bytes};
  const bool is_whole = item.written->status == Status::ok && item.written->frame_bytes <= item.frame_bytes;
  return {data, is_whole ? item.written->frame_bytes : 0};
}

/// What a table adds to its segment, once its body has been coded.
BITFOLD_FN std::uint32_t table_words(const Outcome& body) {
  return static_cast<std::uint32_t>(1 + body.frame_bytes / 4);
}

BITFOLD_FN Validity validity_of(const CompressItem& item, const SegmentJob& job) {
  return job.is_nullable ? skip(item.validity, job.first_value()) : Validity{};
}

/// Whether decoding can write where the item says.
BITFOLD_FN bool can_write(const DecompressItem& item, const SegmentJob& job) {
  return is_aligned(item.array, job.type) && (!job.is_nullable || job.tiling.tile_count == 0 ||
                                              (item.validity != nullptr && is_word_aligned(item.validity)));
}

BITFOLD_FN Outcome outcome_of(const CompressItem& item, const SegmentJob& job, std::uint64_t frame_bytes) {
  if (!is_aligned(item.array, job.type) || (item.validity.bits != nullptr && !job.is_nullable))
    return {0, Status::invalid_argument};
  return {frame_bytes, frame_bytes <= item.capacity_bytes ? Status::ok : Status::buffer_too_small};
}

BITFOLD_FN Status check_item(const DecompressItem& item, const SegmentJob& job,
                             const std::uint32_t* planned_frame_header) {
  return can_write(item, job) ? check_headers(frame_of(item), job, planned_frame_header)
                              : Status::invalid_argument;
}

/// Work that is ready to run any number of times. plan.hpp has the contract.
class Runner {
 public:
  virtual ~Runner() = default;
  [[nodiscard]] virtual std::size_t workspace_bytes() const = 0;
  [[nodiscard]] virtual Launches launches() const = 0;
  virtual void compress(Items<CompressItem> items, Outcome* outcomes, void* workspace,
                        Stream stream) const = 0;
  virtual void decompress(Items<DecompressItem> items, Outcome* outcomes, Stream stream) const = 0;
};

/// Serves one thread for one call. Data is in the back end's own memory; lists and results are on the host.
/// Each function returns when its work is done, unless it says otherwise.
class Executor {
 public:
  virtual ~Executor() = default;

  /// Memory that must not outlive the executor.
  virtual std::shared_ptr<std::byte> scratch(std::size_t bytes) = 0;
  /// Between the back end's memory and any other.
  virtual void copy(void* to, const void* from, std::size_t bytes) = 0;
  /// Joins the stretches at `to`, which may be any memory.
  virtual void gather(std::span<const Stretch> stretches, std::byte* to) = 0;

  virtual std::vector<Extremes> extremes(std::span<const Scan> scans) = 0;
  // These two may return early. What they do is done before any later call's work.
  /// Gathers the distinct values of dictionaries in `space`, whose tallies then say how many there are.
  virtual void gather_values(const Dictionaries& dictionaries, std::span<const CompressItem> arrays,
                             std::byte* space) = 0;
  /// Finishes those dictionaries.
  virtual void give_codes(const Dictionaries& dictionaries, std::byte* space) = 0;
  virtual std::vector<Score> measure(const Trials& trials) = 0;
  /// `Predict::kMoments` sums over the samples of each trial, which must end in `predict`.
  virtual std::vector<std::uint64_t> sum_moments(const Trials& trials) = 0;
  virtual std::vector<Outcome> compress(const Work& work, std::span<const CompressItem> items) = 0;
  virtual std::vector<Outcome> decompress(const Work& work, std::span<const DecompressItem> items) = 0;

  /// The runner may outlive the executor.
  virtual std::unique_ptr<Runner> load(Work work) = 0;
};

}  // namespace bitfold
