// A page's place is the sum of the sizes of all pages before it. Teams enter sizes as they get them, and
// each keeps its own running sum, so none waits for another's sum. Sizes are also tallied in bundles of
// pages, so that two loads a lane cover all that are under way.
#pragma once

#include "bitfold/cuda/warp.cuh"
#include "cuda/kernels.hpp"

namespace bitfold::cuda {

inline constexpr std::uint32_t kNoSegment = ~0U;

struct alignas(8) PageTask {
  std::uint32_t page;  ///< In the pass.
  std::uint32_t segment;
};

/// One warp's view. All sizes are in words, and a segment's header and index count with its first page.
class Ledger {
 public:
  BITFOLD_DEVICE explicit Ledger(const EncodeArguments& arguments) : arguments_(arguments) {}

  BITFOLD_DEVICE void enter(std::uint32_t page, std::uint32_t word_count) const {
    Warp::once([&] {
      publish(arguments_.page_words + page, word_count);
      atomicAdd(arguments_.bundle_words + page / kBundlePages, word_count | 1U << kCountShift);
    });
  }

  /// False while a size is missing. Tasks must come in rising order.
  BITFOLD_DEVICE bool try_to_reach(PageTask task, const SegmentJob& segment) {
    if (BITFOLD_RARELY(known_segment_ != task.segment) && !try_to_enter_segment(task, segment)) return false;
    std::uint64_t words = 0;
    const bool is_known = try_to_sum(task.page, words);
    page_start_ = static_cast<std::uint32_t>(words - before_frame_ - segment_start_);
    return is_known;
  }

  /// Of the task last reached: in its frame, and in its segment.
  [[nodiscard]] BITFOLD_DEVICE std::uint64_t segment_start() const { return segment_start_; }
  [[nodiscard]] BITFOLD_DEVICE std::uint32_t page_start() const { return page_start_; }

 private:
  /// A bundle's word counts its pages above this bit, and sums their sizes below.
  static constexpr unsigned kCountShift = 24;

  BITFOLD_DEVICE bool try_to_enter_segment(PageTask task, const SegmentJob& segment) {
    const std::uint32_t first_segment = task.segment - segment.position;
    std::uint64_t words = 0;
    if (known_frame_ != first_segment) {
      if (!try_to_sum(segment.array_first_page, words)) return false;
      known_frame_ = first_segment;
      before_frame_ = words - segment.frame_header_words;
    }
    if (segment.position > 0 && !try_to_sum(segment.first_page, words)) return false;
    known_segment_ = task.segment;
    segment_start_ = segment.position > 0 ? words - before_frame_ : segment.frame_header_words;
    return true;
  }

  /// The words of all pages of the pass before this one.
  BITFOLD_DEVICE bool try_to_sum(std::uint32_t page, std::uint64_t& words) {
    const unsigned lane = Warp::lane();
    const std::uint32_t bundle = page / kBundlePages;
    const bool has_neighbour = lane < page % kBundlePages;
    const bool has_bundle = summed_bundles_ + lane < bundle;
    const std::uint32_t tally = has_bundle ? peek(arguments_.bundle_words + summed_bundles_ + lane) : 0;
    const std::uint32_t neighbour =
        has_neighbour ? peek(arguments_.page_words + bundle * kBundlePages + lane) : 0;
    if (Warp::vote(has_bundle && tally >> kCountShift != kBundlePages) != 0) return false;
    bundle_words_ += Warp::sum({tally & low_ones(kCountShift)});
    summed_bundles_ = lesser(summed_bundles_ + kLanes, bundle);
    words = bundle_words_ + Warp::sum({neighbour});
    return Warp::vote(summed_bundles_ < bundle || (has_neighbour && neighbour == 0)) == 0;
  }

  const EncodeArguments& arguments_;
  std::uint32_t summed_bundles_ = 0;
  std::uint64_t bundle_words_ = 0;
  std::uint32_t known_frame_ = kNoSegment;  ///< By its first segment.
  std::uint32_t known_segment_ = kNoSegment;
  std::uint64_t before_frame_ = 0;
  std::uint64_t segment_start_ = 0;
  std::uint32_t page_start_ = 0;
};

}  // namespace bitfold::cuda
