#include "view/predicate.hpp"

#include <limits>

namespace bitfold::view {

static_assert(std::numeric_limits<long double>::digits >= 64, "it must hold every Number");

Number number_of(Type type, std::uint64_t key) {
  const Order<std::uint64_t> order(type);
  if (!order.is_float)
    return order.sign == 0 ? Number(key) : Number(static_cast<std::int64_t>(key - order.sign));
  double value = 0;
  with_any_float(type, [&]<class Float>(Float) {
    value = Float::to_real(static_cast<typename Float::Word>(order.word(key)));
  });
  return value;
}

KeyRange ordered_keys(Type type) {
  const Order<std::uint64_t> order(type);
  KeyRange range{0, order.bits};
  if (order.is_float)
    with_any_float(type, [&]<class Float>(Float) {
      range = {order.key(Float::kSign | Float::kInfinity), order.key(Float::kInfinity)};
    });
  return range;
}

KeyRange keys_of(const Predicate& predicate, Type type) {
  const KeyRange all = ordered_keys(type);
  const auto value = [&](std::uint64_t key) { return number_of(type, key).as<long double>(); };
  // Comparisons with NaN fail, so such an end leaves nothing.
  const auto reaches = [&](std::uint64_t key) {
    if (!predicate.least) return true;
    const auto least = predicate.least->as<long double>();
    return predicate.excludes_least ? value(key) > least : value(key) >= least;
  };
  const auto stays = [&](std::uint64_t key) {
    if (!predicate.most) return true;
    const auto most = predicate.most->as<long double>();
    return predicate.excludes_most ? value(key) < most : value(key) <= most;
  };
  const std::uint64_t least = first_where(all.least, all.greatest, reaches);
  if (!reaches(least) || !stays(least)) return KeyRange::from(0, 0, predicate.is_negated);
  return {least, first_where(least, all.greatest, [&](std::uint64_t key) { return !stays(key + 1); }),
          predicate.is_negated};
}

}  // namespace bitfold::view
