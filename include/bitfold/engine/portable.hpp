// Bit and float primitives that give the same result in host and device code.
#pragma once

#include <atomic>
#include <bit>
#include <cstdint>
#include <cstring>
#include <type_traits>

// Always inlined: on a GPU a tile then stays in registers, and on a CPU the code is compiled for the SIMD
// target of its caller.
#ifdef __CUDACC__
#define BITFOLD_FN __host__ __device__ __forceinline__
#else
#define BITFOLD_FN __attribute__((always_inline)) inline
#endif

// The same for a large lambda.
#define BITFOLD_INLINED __attribute__((always_inline))

#ifdef __CUDA_ARCH__
#define BITFOLD_UNROLL _Pragma("unroll")
#define BITFOLD_NO_UNROLL _Pragma("unroll 1")
#else
#define BITFOLD_UNROLL
#define BITFOLD_NO_UNROLL
#endif

// nvcc's host pass does not know GCC's pragmas.
#ifdef __CUDACC__
#define BITFOLD_HOST_PRAGMA(text)
#else
#define BITFOLD_HOST_PRAGMA(text) _Pragma(text)
#endif

// These move a branch out of the way: a GPU's instruction cache only just holds the encoder's common path.
#define BITFOLD_RARELY(condition) __builtin_expect(static_cast<bool>(condition), 0)
#define BITFOLD_MOSTLY(condition) __builtin_expect(static_cast<bool>(condition), 1)

namespace bitfold {

static_assert(std::endian::native == std::endian::little, "frames and arrays are little-endian");

template <class T>
inline constexpr unsigned kBitsOf = 8 * sizeof(T);

template <class To, class From>
BITFOLD_FN To bits_as(From from) {
  static_assert(sizeof(To) == sizeof(From));
  To to;
  std::memcpy(&to, &from, sizeof to);
  return to;
}

template <class T>
BITFOLD_FN constexpr T lesser(T a, T b) {
  return b < a ? b : a;
}

template <class T>
BITFOLD_FN constexpr T greater(T a, T b) {
  return a < b ? b : a;
}

/// `a || b` with no branch, so that a loop over it vectorises.
BITFOLD_FN constexpr bool either(bool a, bool b) { return (unsigned{a} | unsigned{b}) != 0; }

struct BitOr {
  template <class T>
  BITFOLD_FN T operator()(T a, T b) const {
    return a | b;
  }
};

template <class T>
BITFOLD_FN constexpr T divide_up(T count, std::type_identity_t<T> unit) {
  return (count + unit - 1) / unit;
}

/// The first number in [begin, end) for which `holds` does, or `end`. It must hold for all later ones.
template <class T, class Predicate>
BITFOLD_FN T first_where(T begin, std::type_identity_t<T> end, Predicate holds) {
  BITFOLD_NO_UNROLL
  while (begin < end) {
    const T middle = begin + (end - begin) / 2;
    if (holds(middle)) {
      end = middle;
    } else {
      begin = middle + 1;
    }
  }
  return begin;
}

template <class T>
BITFOLD_FN unsigned bit_length(T value) {
#ifdef __CUDA_ARCH__
  return sizeof(T) == 8 ? 64 - __clzll(value) : 32 - __clz(value);
#else
  return static_cast<unsigned>(std::bit_width(value));
#endif
}

BITFOLD_FN unsigned count_ones(std::uint32_t value) {
#ifdef __CUDA_ARCH__
  return __popc(value);
#else
  return static_cast<unsigned>(std::popcount(value));
#endif
}

/// `value` must not be 0.
BITFOLD_FN unsigned lowest_one(std::uint32_t value) {
#ifdef __CUDA_ARCH__
  return __ffs(value) - 1;
#else
  return static_cast<unsigned>(std::countr_zero(value));
#endif
}

// These two are for a loop over the lanes, which few SIMD targets could vectorise with the two above.
BITFOLD_FN std::uint32_t count_ones_in_lane(std::uint32_t value) {
#ifdef __CUDA_ARCH__
  return count_ones(value);
#else
  value -= value >> 1 & 0x55555555;
  value = (value & 0x33333333) + (value >> 2 & 0x33333333);
  value = (value + (value >> 4)) & 0x0F0F0F0F;
  value += value >> 8;
  return (value + (value >> 16)) & 0xFF;
#endif
}

/// 0 for 0.
BITFOLD_FN std::uint32_t lowest_one_in_lane(std::uint32_t value) {
#ifdef __CUDA_ARCH__
  return __clz(__brev(value)) % 32;
#else
  const auto lowest = static_cast<std::int32_t>(greater(value & (0U - value), 1U));
  return ((bits_as<std::uint32_t>(static_cast<float>(lowest)) >> 23) - 127) % 32;
#endif
}

/// A word with its low `count` bits set, 0 to 32.
BITFOLD_FN std::uint32_t low_ones(unsigned count) {
#ifdef __CUDA_ARCH__
  return __funnelshift_lc(~0U, 0, count);
#else
  return static_cast<std::uint32_t>((std::uint64_t{1} << count) - 1);
#endif
}

/// The low `count` bits, 0 to 32, in a form that vectorises.
BITFOLD_FN std::uint32_t low_bits(std::uint32_t value, unsigned count) {
#ifdef __CUDA_ARCH__
  return value & low_ones(count);
#else
  return value & (((count < 32 ? 1U : 0U) << count % 32) - 1);
#endif
}

/// The 32 bits of high:low from bit `shift % 32`.
BITFOLD_FN std::uint32_t funnel_right(std::uint32_t low, std::uint32_t high, unsigned shift) {
#ifdef __CUDA_ARCH__
  return __funnelshift_r(low, high, shift);
#else
  return low >> shift % 32 | high << 1 << (31 - shift % 32);
#endif
}

/// The widest field that fits in 64 bits from any bit of a byte.
inline constexpr unsigned kMostFieldBits = 56;

/// At least that many bits, with one load on a CPU.
BITFOLD_FN std::uint64_t bits_from(const void* bytes, std::size_t bit) {
  std::uint64_t window = 0;
  std::memcpy(&window, static_cast<const std::uint8_t*>(bytes) + bit / 8, sizeof window);
  return window >> bit % 8;
}

/// The high 32 bits of high:low shifted left by 0 or 1.
BITFOLD_FN std::uint32_t funnel_left(std::uint32_t low, std::uint32_t high, unsigned shift) {
#ifdef __CUDA_ARCH__
  return __funnelshift_l(low, high, shift);
#else
  return high << shift | (low >> 31 & shift);
#endif
}

// nvcc takes two instructions for each of these four.
BITFOLD_FN std::uint32_t byte_of(std::uint32_t word, unsigned index) {
#ifdef __CUDA_ARCH__
  return __byte_perm(word, 0, 0x4440 + index);
#else
  return word >> 8 * index & 0xFF;
#endif
}

template <class Word>
BITFOLD_FN unsigned at_most_one(Word word) {
#ifdef __CUDA_ARCH__
  if constexpr (sizeof(Word) == 4) {
    asm("min.u32 %0, %0, 1;" : "+r"(word));
    return word;
  }
#endif
  return word != 0 ? 1 : 0;
}

/// Or nvcc may join it with an addition into a slow multiplication.
BITFOLD_FN std::uint32_t signed_shift(std::uint32_t word, unsigned distance) {
#ifdef __CUDA_ARCH__
  asm("bfe.s32 %0, %0, %1, %2;" : "+r"(word) : "r"(distance), "r"(32 - distance));
  return word;
#else
  return static_cast<std::uint32_t>(static_cast<std::int32_t>(word) >> distance);
#endif
}

/// Of a word as a signed number.
template <class Word>
BITFOLD_FN Word magnitude_of(Word word) {
#ifdef __CUDA_ARCH__
  if constexpr (sizeof(Word) == 4) {
    asm("abs.s32 %0, %0;" : "+r"(word));
    return word;
  }
#endif
  return lesser(word, Word{0} - word);
}

/// `value << shift % 32`, in one instruction.
BITFOLD_FN std::uint32_t shifted_in(std::uint32_t value, unsigned shift) {
#ifdef __CUDA_ARCH__
  return __funnelshift_l(0, value, shift);
#else
  return value << shift % 32;
#endif
}

/// What `value << shift % 32` pushes out of the word.
BITFOLD_FN std::uint32_t shifted_out(std::uint32_t value, unsigned shift) {
#ifdef __CUDA_ARCH__
  return __funnelshift_l(value, 0, shift);
#else
  return value >> 1 >> (31 - shift % 32);
#endif
}

/// The bits of `a` where `mask` is set, and else those of `b`. Left to itself, nvcc takes two instructions.
BITFOLD_FN std::uint32_t blend_bits(std::uint32_t mask, std::uint32_t a, std::uint32_t b) {
#ifdef __CUDA_ARCH__
  asm("lop3.b32 %0, %0, %1, %2, 0xE4;" : "+r"(a) : "r"(b), "r"(mask));
  return a;
#else
  return (a & mask) | (b & ~mask);
#endif
}

/// The low bytes of four words, the first lowest.
BITFOLD_FN std::uint32_t low_bytes(std::uint32_t a, std::uint32_t b, std::uint32_t c, std::uint32_t d) {
#ifdef __CUDA_ARCH__
  return __byte_perm(__byte_perm(a, b, 0x40), __byte_perm(c, d, 0x40), 0x5410);
#else
  return (a & 0xFF) | (b & 0xFF) << 8 | (c & 0xFF) << 16 | d << 24;
#endif
}

/// Shifts byte `index` of `source` into the word from below.
template <class Word>
BITFOLD_FN Word with_low_byte(Word word, std::uint32_t source, unsigned index) {
#ifdef __CUDA_ARCH__
  if constexpr (sizeof(Word) == 4) return __byte_perm(word, source, 0x2104 + index);
#endif
  return word << 8 | (source >> 8 * index & 0xFF);
}

/// Reverses the bits within each byte.
BITFOLD_FN std::uint32_t mirror_bytes(std::uint32_t word) {
#ifdef __CUDA_ARCH__
  return __byte_perm(__brev(word), 0, 0x0123);
#else
  word = (word >> 1 & 0x55555555) | (word & 0x55555555) << 1;
  word = (word >> 2 & 0x33333333) | (word & 0x33333333) << 2;
  return (word >> 4 & 0x0F0F0F0F) | (word & 0x0F0F0F0F) << 4;
#endif
}

/// One of the two or four narrow elements in `bundle`, plus `offset`.
template <class Element>
BITFOLD_FN std::uint32_t element_plus(std::uint32_t bundle, unsigned index, std::uint32_t offset) {
#ifdef __CUDA_ARCH__
  return sizeof(Element) == 1 ? __dp4a(bundle, 1U << 8 * index, offset)
                              : __dp2a_lo(bundle, 1U << 8 * index, offset);
#else
  return static_cast<Element>(bundle >> kBitsOf<Element> * index) + offset;
#endif
}

/// The low halves of two words, the first lowest.
BITFOLD_FN std::uint32_t low_halves(std::uint32_t a, std::uint32_t b) {
#ifdef __CUDA_ARCH__
  return __byte_perm(a, b, 0x5410);
#else
  return (a & 0xFFFF) | b << 16;
#endif
}

BITFOLD_FN unsigned sum_of_bytes(std::uint32_t word) {
#ifdef __CUDA_ARCH__
  return __dp4a(word, 0x01010101U, 0U);
#else
  return ((word & 0x00FF00FF) + (word >> 8 & 0x00FF00FF)) * 0x00010001 >> 16;
#endif
}

BITFOLD_FN std::uint32_t multiply_high(std::uint32_t a, std::uint32_t b) {
  return static_cast<std::uint32_t>(std::uint64_t{a} * b >> 32);
}

BITFOLD_FN std::uint64_t multiply_high(std::uint64_t a, std::uint64_t b) {
#ifdef __CUDA_ARCH__
  return __umul64hi(a, b);
#else
  return static_cast<std::uint64_t>(static_cast<__uint128_t>(a) * b >> 64);
#endif
}

/// A product that is rounded before anything is added to it. Host code is built with -ffp-contract=off.
template <class Real>
BITFOLD_FN Real rounded_product(Real a, Real b) {
#ifdef __CUDA_ARCH__
  if constexpr (sizeof(Real) == 4) {
    // Spelt out, since a user's -ftz=true would have the intrinsic flush subnormals.
    asm("mul.rn.f32 %0, %0, %1;" : "+f"(a) : "f"(b));
    return a;
  } else {
    return __dmul_rn(a, b);
  }
#else
  return a * b;
#endif
}

// Relaxed atomics on a word of 32 or 64 bits, which on a GPU is in global or shared memory.
template <class Word>
BITFOLD_FN Word load_atomically(Word& word) {
#ifdef __CUDA_ARCH__
  return static_cast<const volatile Word&>(word);
#else
  return std::atomic_ref(word).load(std::memory_order_relaxed);
#endif
}

/// Stores `value` if the word is 0, and returns what it was.
template <class Word>
BITFOLD_FN Word claim_atomically(Word& word, Word value) {
#ifdef __CUDA_ARCH__
  using Native = std::conditional_t<sizeof(Word) == 8, unsigned long long, unsigned>;
  return atomicCAS(reinterpret_cast<Native*>(&word), Native{0}, Native{value});
#else
  Word old = 0;
  std::atomic_ref(word).compare_exchange_strong(old, value, std::memory_order_relaxed);
  return old;
#endif
}

/// Returns what the word was.
template <class Word>
BITFOLD_FN Word add_atomically(Word& word, std::type_identity_t<Word> value) {
#ifdef __CUDA_ARCH__
  using Native = std::conditional_t<sizeof(Word) == 8, unsigned long long, unsigned>;
  return atomicAdd(reinterpret_cast<Native*>(&word), Native{value});
#else
  return std::atomic_ref(word).fetch_add(value, std::memory_order_relaxed);
#endif
}

/// For any type whose bits compare as an unsigned number.
template <class T>
BITFOLD_FN void raise_atomically(T& word, T least) {
#ifdef __CUDA_ARCH__
  using Native = std::conditional_t<sizeof(T) == 8, unsigned long long, unsigned>;
  if (load_atomically(word) < least) atomicMax(reinterpret_cast<Native*>(&word), bits_as<Native>(least));
#else
  const std::atomic_ref shared(word);
  for (T seen = shared; seen < least && !shared.compare_exchange_weak(seen, least);) continue;
#endif
}

/// Keeps work on `value` in a rare branch of a loop, from which the device compiler would hoist it.
template <class Word>
BITFOLD_FN Word only_here(Word value) {
#ifdef __CUDA_ARCH__
  if constexpr (sizeof(Word) == 8) {
    asm volatile("" : "+l"(value));
  } else {
    asm volatile("" : "+r"(value));
  }
#endif
  return value;
}

#ifdef __CUDA_ARCH__
__device__ __forceinline__ std::uint32_t high_half(std::uint64_t word) {
  return __double2hiint(bits_as<double>(word));
}
__device__ __forceinline__ std::uint64_t with_high_half(std::uint64_t word, std::uint32_t high) {
  return bits_as<std::uint64_t>(__hiloint2double(high, __double2loint(bits_as<double>(word))));
}
#endif

/// Ties go to even. Right up to 2^22 for a float and 2^51 for a double; past that it is of no use.
template <class Real>
BITFOLD_FN auto nearest_integer(Real value) {
  using Word = std::conditional_t<sizeof(Real) == 8, std::uint64_t, std::uint32_t>;

  // Adding this leaves the integer in the low bits of the sum.
  constexpr Real kRounder = sizeof(Real) == 8 ? 0x1.8p52 : 0x1.8p23;
  const auto sum = bits_as<Word>(value + kRounder);
#ifdef __CUDA_ARCH__
  // The low half of the rounder is 0, which nvcc does not see.
  if constexpr (sizeof(Real) == 8)
    return with_high_half(sum, high_half(sum) - high_half(bits_as<Word>(kRounder)));
#endif
  return sum - bits_as<Word>(kRounder);
}

/// The reverse. It reads the low 52 bits of a 64-bit integer, which few SIMD targets could convert whole.
BITFOLD_FN float real_from(std::uint32_t integer) {
  return static_cast<float>(static_cast<std::int32_t>(integer));
}
BITFOLD_FN double real_from(std::uint64_t integer) {
#ifdef __CUDA_ARCH__
  std::uint32_t high = high_half(integer);
  asm("lop3.b32 %0, %0, 0xFFFFF, %1, 0x6A;" : "+r"(high) : "r"(high_half(bits_as<std::uint64_t>(0x1.8p52))));
  return bits_as<double>(with_high_half(integer, high)) - 0x1.8p52;
#else
  return bits_as<double>((integer << 12 >> 12) ^ bits_as<std::uint64_t>(0x1.8p52)) - 0x1.8p52;
#endif
}

/// Calls `f` with `value` as a compile-time constant, so that `f` may index registers by it.
template <unsigned First, unsigned Last, class F>
BITFOLD_FN void with_constant(unsigned value, F&& f) {
  if constexpr (First == Last) {
    f(std::integral_constant<unsigned, First>{});
  } else if (value == First) {
    f(std::integral_constant<unsigned, First>{});
  } else {
    with_constant<First + 1, Last>(value, f);
  }
}

/// The same by halving, for many values that are all as likely.
template <unsigned First, unsigned Last, class F>
BITFOLD_FN void with_any_constant(unsigned value, F&& f) {
  if constexpr (First == Last) {
    f(std::integral_constant<unsigned, First>{});
  } else if (value <= (First + Last) / 2) {
    with_any_constant<First, (First + Last) / 2>(value, f);
  } else {
    with_any_constant<(First + Last) / 2 + 1, Last>(value, f);
  }
}

}  // namespace bitfold
