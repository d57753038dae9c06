// Dictionaries that are made only to judge them.
#pragma once

#include "plan/chooser.hpp"

namespace bitfold {

class Drafts {
 public:
  struct Order {
    const SegmentData* data;
    std::uint32_t most_entries;
    std::uint32_t stride = 1;  ///< It looks at one value in so many.
  };

  /// Starts to gather their values, and may return before that is done.
  Drafts(std::span<const Order> orders, Executor& executor);

  /// Waits for that. There is a book for each order, with no entries where it overflowed.
  std::vector<CodeBook> books();
  /// Makes the books usable, and `entries`.
  void give_codes();
  [[nodiscard]] const std::byte* entries(std::size_t order) const;

 private:
  /// Those of one word size.
  struct Set {
    Dictionaries dictionaries;
    std::shared_ptr<std::byte> memory;

    [[nodiscard]] DictionarySpace space() const { return dictionaries.space_in(memory.get()); }
  };
  struct Place {
    bool is_wide;
    std::size_t number;
  };

  Executor* executor_;
  std::array<Set, 2> sets_;
  std::vector<Place> places_;
};

}  // namespace bitfold
