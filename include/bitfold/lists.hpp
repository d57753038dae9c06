// Many sorted lists of ids in one frame: decode some, seek in them, intersect them, and search them by match
// count. Pointers may be host or device memory, and all calls are safe from many threads at once.
#pragma once

#include "bitfold/view.hpp"

namespace bitfold {

inline constexpr std::uint32_t kMaxSearchResults = 2048;

/// List i is `ids[offsets[i]]` up to `ids[offsets[i + 1]]`, as in Arrow; the offsets need not start at 0.
/// Both arrays have one axis and integers of 32 or 64 bits. No id is negative or below the one before it in
/// its list. Returns the frame on the side where the ids lie.
Buffer compress_lists(const ArrayView& ids, const ArrayView& offsets, const Execution& execution = {});

/// Whether it starts as a frame of lists does.
bool holds_lists(std::span<const std::byte> frame, const Execution& execution = {});

/// A frame of lists that has been checked once. All that `View` says of itself holds for it.
class Lists {
 public:
  explicit Lists(std::span<const std::byte> frame, const Execution& execution = {});
  explicit Lists(const Buffer& frame, const Execution& execution = {});

  [[nodiscard]] std::uint64_t size() const { return offsets().size() - 1; }
  /// One more than there are lists, from 0, in host memory.
  [[nodiscard]] std::span<const std::uint64_t> offsets() const;
  /// All lists one after the other, for `take` or for your own kernels.
  [[nodiscard]] const View& ids() const;

  /// The ids of these lists, one list after the other.
  [[nodiscard]] OwnedArray decode(std::span<const std::uint64_t> lists,
                                  const Execution& execution = {}) const;
  [[nodiscard]] OwnedArray decode(std::uint64_t list, const Execution& execution = {}) const {
    return decode({&list, 1}, execution);
  }

  struct Seek {
    std::uint64_t list;
    std::uint64_t id;
  };
  struct Found {
    std::uint64_t position;  ///< In the list. It is the list's length, and the id 0, if all ids are below.
    std::uint64_t id;
    bool operator==(const Found&) const = default;
  };
  /// For each, the first id of the list that is at or past the one given. It decodes one tile each.
  void seek(std::span<const Seek> seeks, std::span<Found> found, const Execution& execution = {}) const;
  /// Nothing if all ids are below.
  [[nodiscard]] std::optional<Found> seek(std::uint64_t list, std::uint64_t id,
                                          const Execution& execution = {}) const;

  /// The ids that are in all of one or more lists, rising and each once.
  [[nodiscard]] OwnedArray intersect(std::span<const std::uint64_t> lists,
                                     const Execution& execution = {}) const;

  /// Query q is the set of `lists[offsets[q]]` up to `lists[offsets[q + 1]]`.
  struct Queries {
    std::span<const std::uint64_t> lists;
    std::span<const std::uint64_t> offsets;
  };
  /// For each query, the `k` ids that are in most of its lists, by falling count and then by rising id. They
  /// go to a row of `ids`, in the frame's type, and their counts to a row of `counts`. Where there are fewer,
  /// both are 0.
  void search(const Queries& queries, std::uint32_t k, std::span<std::byte> ids,
              std::span<std::uint32_t> counts, const Execution& execution = {}) const;

  struct State;

 private:
  std::shared_ptr<const State> state_;
};

}  // namespace bitfold
