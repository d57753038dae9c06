// Checks decoded values against their originals, with no slack and with none of the codec's arithmetic.
#pragma once

#include <limits>

#include "bitfold/types.hpp"

namespace bitfold::cli {

/// Over the finite originals other than the fill value.
struct ErrorSummary {
  double largest = 0;
  double largest_relative = 0;  ///< Of |x - x'| / |x|; measured under a pointwise bound only.
  double bias = 0;              ///< The mean of x' - x.
  double psnr_db = 0;           ///< Against the range that a range bound refers to. Infinite without error.
};

class Comparison {
 public:
  explicit Comparison(FrameHeader header) : header_(std::move(header)) {}

  /// Takes the next values of both arrays, in C order.
  void add(std::span<const std::byte> original, std::span<const std::byte> decoded);

  [[nodiscard]] ErrorSummary summary() const;

  /// Throws, naming the first such value, if any breaks a promise of the frame's header.
  void check() const;

 private:
  /// The two largest distinct values seen, so that a mask can be left out afterwards.
  struct TopTwo {
    double first = -std::numeric_limits<double>::infinity();
    double second = -std::numeric_limits<double>::infinity();
    std::uint64_t first_count = 0;

    void add(double value);
  };

  template <class Word, class ToNumber>
  void add_values(std::span<const std::byte> original, std::span<const std::byte> decoded,
                  ToNumber to_number);
  void note_violation(std::uint64_t position, double original, double decoded, std::string_view promise);

  FrameHeader header_;
  std::uint64_t position_ = 0;
  std::uint64_t measured_count_ = 0;
  long double error_sum_ = 0;
  long double square_sum_ = 0;
  double largest_ = 0;
  double largest_relative_ = 0;
  TopTwo highest_;
  TopTwo lowest_;  ///< Negated.
  std::uint64_t violation_count_ = 0;
  std::string first_violation_;
};

}  // namespace bitfold::cli
