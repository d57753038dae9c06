// Every warp and block primitive that bitfold's kernels use. Kernels are plain C++ otherwise, so supplying
// these intrinsics is enough to run them on a host.
#pragma once

#include <cuda_runtime.h>

#include "bitfold/engine/record.hpp"

#define BITFOLD_DEVICE __device__ __forceinline__

namespace bitfold::cuda {

/// The 32 threads of a warp, which must all make each call together. engine/tile.hpp lists the operations.
struct Warp {
  static constexpr unsigned kAll = ~0U;

  /// Each thread holds its own lane's value, and is only ever asked for that.
  template <class T>
  struct Lanes {
    T mine;
    BITFOLD_DEVICE T operator[](unsigned /*lane*/) const { return mine; }
    BITFOLD_DEVICE T& operator[](unsigned /*lane*/) { return mine; }
  };
  using Words = Lanes<std::uint32_t>;
  using RecordWords = std::uint32_t*;

  /// Blocks must be one-dimensional.
  BITFOLD_DEVICE static unsigned lane() {
#if defined(__CUDA_ARCH__) && defined(BITFOLD_INTERPRETERS_ONLY)
    // Or the compiler moves what every stage makes of it out of the loop over them, and then spills that.
    unsigned thread = 0;
    asm volatile("mov.u32 %0, %%tid.x;" : "=r"(thread));
    return thread % 32;
#else
    return threadIdx.x % 32;
#endif
  }
  /// The warp's number in its block. The shuffle tells the compiler that all lanes agree on it, so that it
  /// can keep what follows from it in the warp's shared registers.
  BITFOLD_DEVICE static unsigned number() { return from_lane(threadIdx.x / 32, 0); }
  BITFOLD_DEVICE static void sync() { __syncwarp(); }
  /// Ends a branch on the lane, which nvcc would otherwise merge with a later one that all lanes share.
  BITFOLD_DEVICE static void rejoin() { sync(); }

  template <class F>
  BITFOLD_DEVICE static void each(F f) {
    f(lane());
  }
  template <class F>
  BITFOLD_DEVICE static void each_apart(F f) {
    f(lane());
  }
  template <class F>
  BITFOLD_DEVICE static void each_of(std::uint32_t lanes, F f) {
    if ((lanes >> lane() & 1) != 0) f(lane());
  }
  template <class F>
  BITFOLD_DEVICE static void once(F f) {
    if (lane() == 0) f();
  }
  template <class F>
  BITFOLD_DEVICE static Words lanes(F f) {
    return {f(lane())};
  }
  template <class F>
  BITFOLD_DEVICE static std::uint32_t ballot(F f) {
    return vote(f(lane()));
  }
  BITFOLD_DEVICE static std::uint32_t vote(bool mine) { return __ballot_sync(kAll, mine); }
  /// Tells the compiler that all lanes agree on a condition, where it cannot see that.
  BITFOLD_DEVICE static bool agreed(bool condition) { return vote(condition) != 0; }

  BITFOLD_DEVICE static std::uint32_t sum(Words v) { return __reduce_add_sync(kAll, v.mine); }
  BITFOLD_DEVICE static std::uint32_t min(Words v) { return __reduce_min_sync(kAll, v.mine); }
  BITFOLD_DEVICE static std::uint32_t max(Words v) { return __reduce_max_sync(kAll, v.mine); }

  /// Modulo 2^64. The reduction instruction is 32 bits wide, so the low word goes in two parts.
  BITFOLD_DEVICE static std::uint64_t wide_sum(std::uint64_t mine) {
    const auto low = static_cast<std::uint32_t>(mine);
    return (std::uint64_t{sum({static_cast<std::uint32_t>(mine >> 32)})} << 32) +
           (std::uint64_t{sum({low >> 16})} << 16) + sum({low & 0xFFFF});
  }

  template <class Count, class F>
  BITFOLD_DEVICE static void share(Count count, F f) {
    for (Count i = lane(); i < count; i += 32) f(i);
  }
  template <class Count, class F>
  BITFOLD_DEVICE static std::uint64_t share_sum(Count count, F f) {
    std::uint64_t mine = 0;
    BITFOLD_NO_UNROLL
    for (Count i = lane(); i < count; i += 32) mine += f(i);
    return wide_sum(mine);
  }

  template <class T>
  BITFOLD_DEVICE static T greatest(T mine) {
    if constexpr (sizeof(T) == 4) return max({mine});
    return fold(Lanes<T>{mine}, [](T a, T b) { return greater(a, b); });
  }

  template <class T>
  BITFOLD_DEVICE static T from_lane(T mine, unsigned source) {
    return __shfl_sync(kAll, mine, source);
  }
  /// The value of the lane `distance` below; lower lanes get their own.
  template <class T>
  BITFOLD_DEVICE static T from_below(T mine, unsigned distance) {
    return __shfl_up_sync(kAll, mine, distance);
  }

  template <class T>
  BITFOLD_DEVICE static T pick(Lanes<T> v, unsigned source) {
    return from_lane(v.mine, source);
  }
  template <class T, class Source>
  BITFOLD_DEVICE static Lanes<T> pick_each(Lanes<T> v, Source source) {
    return {from_lane(v.mine, source(lane()))};
  }
  template <class T, class Op>
  BITFOLD_DEVICE static T fold(Lanes<T> v, Op op) {
    BITFOLD_UNROLL
    for (unsigned distance = 1; distance < 32; distance *= 2)
      v.mine = op(v.mine, from_lane(v.mine, lane() ^ distance));
    return from_lane(v.mine, 0);  // All lanes have it, but only now does the compiler know that.
  }
  template <class T>
  BITFOLD_DEVICE static T fold(Lanes<T> v, BitOr /*op*/) {
    const T low = __reduce_or_sync(kAll, static_cast<std::uint32_t>(v.mine));
    if constexpr (sizeof(T) == 8)
      return T{__reduce_or_sync(kAll, static_cast<std::uint32_t>(v.mine >> 32))} << 32 | low;
    return low;
  }
  BITFOLD_DEVICE static Words previous(Words v, std::uint32_t first) {
    const std::uint32_t below = from_below(v.mine, 1);
    return {lane() == 0 ? first : below};
  }
  BITFOLD_DEVICE static Words across(Words v, unsigned distance) {
    return {from_lane(v.mine, lane() ^ distance)};
  }
  template <class Op>
  BITFOLD_DEVICE static Words inclusive_scan(Words v, Op op) {
    BITFOLD_UNROLL
    for (unsigned distance = 1; distance < 32; distance *= 2) {
      const std::uint32_t below = from_below(v.mine, distance);
      if (lane() >= distance) v.mine = op(below, v.mine);
    }
    return v;
  }
  BITFOLD_DEVICE static Words exclusive_sum(Words v) {
#ifdef __CUDA_ARCH__
    // The shuffle itself tells whether there was a lane below, which saves an instruction in three.
    std::uint32_t total = v.mine;
    BITFOLD_UNROLL
    for (unsigned distance = 1; distance < 32; distance *= 2) {
      asm volatile("{.reg .u32 t; .reg .pred p; shfl.sync.up.b32 t|p, %0, %1, 0, -1; @p add.u32 %0, %0, t;}"
                   : "+r"(total)
                   : "r"(distance));
    }
    return {total - v.mine};
#else
    return {inclusive_scan(v, [](std::uint32_t a, std::uint32_t b) { return a + b; }).mine - v.mine};
#endif
  }
  BITFOLD_DEVICE static Words rotated(Words v, unsigned distance) {
    return {from_lane(v.mine, lane() + distance)};
  }
  template <class T>
  BITFOLD_DEVICE static Words look_up(const T* table, Words indices) {
    return {__ldg(table + indices.mine)};
  }

  template <class T>
  BITFOLD_DEVICE static void add_into(T& word, T amount) {
    add_atomically(word, amount);
  }

  BITFOLD_DEVICE static void or_into(std::uint32_t& word, std::uint32_t bits) { atomicOr(&word, bits); }

  BITFOLD_DEVICE static void put_in_turn(std::uint32_t* zeroed, Words v, std::uint32_t lanes, unsigned bits) {
    if (v.mine != 0) Record<Warp>::put_bits(zeroed, count_ones(lanes & low_ones(lane())) * bits, v.mine);
  }
  BITFOLD_DEVICE static Words get_in_turn(const std::uint32_t* in, std::uint32_t lanes, unsigned bits) {
    return {Record<Warp>::get_bits(in, count_ones(lanes & low_ones(lane())) * bits, bits)};
  }

  /// Fields in rising order, with no branch: an atomic operation cannot be predicated. So a lane with nothing
  /// to add turns to a word of its own, and the one field that reaches into a new word stores its part first.
  template <std::size_t Count>
  BITFOLD_DEVICE static void put_at(std::uint32_t* zeroed, const unsigned (&bits)[Count],
                                    const std::uint32_t (&fields)[Count]) {
    BITFOLD_UNROLL
    for (unsigned i = 0; i < Count; ++i) {
      if (const std::uint32_t rest = shifted_out(fields[i], bits[i])) zeroed[bits[i] / 32 + 1] = rest;
    }
    sync();
    BITFOLD_UNROLL
    for (unsigned i = 0; i < Count; ++i)
      or_into(zeroed[fields[i] != 0 ? bits[i] / 32 : lane()], fields[i] << bits[i] % 32);
    sync();
  }
  BITFOLD_DEVICE static void put_each(std::uint32_t* zeroed, unsigned first_bit, Words v, Words sizes) {
    put_at(zeroed, {first_bit + exclusive_sum(sizes).mine}, {v.mine});
  }
  BITFOLD_DEVICE static Words get_each(const std::uint32_t* in, unsigned first_bit, Words sizes) {
    return {Record<Warp>::get_bits(in, first_bit + exclusive_sum(sizes).mine, sizes.mine)};
  }
};

BITFOLD_DEVICE void sync_block() { __syncthreads(); }
/// A `sync_block` too.
BITFOLD_DEVICE bool any_in_block(bool mine) { return __syncthreads_or(mine) != 0; }

/// The same for some of the block's warps: always the same ones.
BITFOLD_DEVICE bool any_in_warps(unsigned warp_count, bool mine) {
#ifdef __CUDACC__
  // Not `bar.red`, which all of the block's threads would have to reach.
  unsigned any = 0;
  asm volatile("{.reg .pred p; setp.ne.u32 p, %2, 0; barrier.red.or.pred p, 1, %1, p; selp.u32 %0, 1, 0, p;}"
               : "=r"(any)
               : "r"(32 * warp_count), "r"(unsigned{mine})
               : "memory");
  return Warp::agreed(any != 0);
#else
  return host_any_in_threads(32 * warp_count, mine);
#endif
}

/// A barrier in shared memory at which some warps arrive and go on, and others wait. What a warp wrote
/// before it arrived is visible after the wait. It can be used again and again, but no waiter may fall more
/// than one use behind.
class Signal {
 public:
  /// By one thread, before a `sync_block`.
  BITFOLD_DEVICE void prepare(unsigned warp_count) {
#ifdef __CUDA_ARCH__
    asm volatile("mbarrier.init.shared.b64 [%0], %1;" ::"r"(address()), "r"(32 * warp_count) : "memory");
#else
    state_ = std::uint64_t{32 * warp_count} << 32;
#endif
  }

  /// Every lane arrives, and so releases its own writes.
  BITFOLD_DEVICE void arrive() {
#ifdef __CUDA_ARCH__
    asm volatile("{.reg .b64 t; mbarrier.arrive.shared.b64 t, [%0];}" ::"r"(address()) : "memory");
#else
    ++state_;
#endif
    Warp::sync();
  }

  /// Whether all have arrived for this use, counted from 0.
  [[nodiscard]] BITFOLD_DEVICE bool is_complete(unsigned use) const {
    return Warp::vote(!test<false>(use)) == 0;
  }

  BITFOLD_DEVICE void wait(unsigned use) const {
    while (!test<true>(use)) continue;
    Warp::sync();
  }

 private:
  template <bool MaySleep>
  BITFOLD_DEVICE bool test(unsigned use) const {
    unsigned is_done = 0;
#ifdef __CUDA_ARCH__
    if constexpr (MaySleep && __CUDA_ARCH__ >= 900) {
      asm volatile("{.reg .pred p; mbarrier.try_wait.parity.shared.b64 p, [%1], %2; selp.u32 %0, 1, 0, p;}"
                   : "=r"(is_done)
                   : "r"(address()), "r"(use % 2)
                   : "memory");
    } else {
      asm volatile("{.reg .pred p; mbarrier.test_wait.parity.shared.b64 p, [%1], %2; selp.u32 %0, 1, 0, p;}"
                   : "=r"(is_done)
                   : "r"(address()), "r"(use % 2)
                   : "memory");
    }
#else
    is_done = (static_cast<std::uint32_t>(state_) / (state_ >> 32) + use) % 2;
    if (MaySleep && is_done == 0) __nanosleep(0);
#endif
    return is_done != 0;
  }

#ifdef __CUDA_ARCH__
  BITFOLD_DEVICE unsigned address() const { return static_cast<unsigned>(__cvta_generic_to_shared(&state_)); }
#endif
  std::uint64_t state_;
};

/// The block's dynamic shared memory, aligned to 16 bytes.
template <class T>
BITFOLD_DEVICE T& shared_memory() {
#ifdef __CUDACC__
  extern __shared__ uint4 memory[];
  return *reinterpret_cast<T*>(memory);
#else
  return *static_cast<T*>(host_shared_memory());
#endif
}

/// Tells the compiler what it cannot see of a pointer that was itself loaded from memory.
template <class T>
BITFOLD_DEVICE T* in_global(T* pointer) {
#ifdef __CUDA_ARCH__
  __builtin_assume(__isGlobal(pointer));
#endif
  return pointer;
}

template <class T>
BITFOLD_DEVICE T* in_shared(T* pointer) {
#ifdef __CUDA_ARCH__
  __builtin_assume(__isShared(pointer));
#endif
  return pointer;
}

/// Hides a value from the compiler, which would turn a multiply-add by 0 or 1 into a select and an add.
BITFOLD_DEVICE std::uint32_t opaque(std::uint32_t value) {
#ifdef __CUDA_ARCH__
  asm("" : "+r"(value));
#endif
  return value;
}

/// In one instruction, where the compiler would take a select and an OR.
BITFOLD_DEVICE void set_bits_if(bool condition, std::uint32_t& word, std::uint32_t bits) {
#ifdef __CUDA_ARCH__
  asm("{.reg .pred p; setp.ne.u32 p, %1, 0; @p or.b32 %0, %0, %2;}"
      : "+r"(word)
      : "r"(unsigned{condition}), "r"(bits));
#else
  word |= condition ? bits : 0;
#endif
}

/// Starts a copy from global to shared memory that bypasses registers, and for a `uint4` the first cache.
/// `wait_for_copies` ends it.
template <class Unit>
BITFOLD_DEVICE void start_copy(Unit* shared, const Unit* global) {
#ifdef __CUDA_ARCH__
  const auto address = static_cast<unsigned>(__cvta_generic_to_shared(shared));
  if constexpr (sizeof(Unit) == 16) {
    asm volatile("cp.async.cg.shared.global [%0], [%1], 16;" ::"r"(address), "l"(global) : "memory");
  } else {
    asm volatile("cp.async.ca.shared.global [%0], [%1], 4;" ::"r"(address), "l"(global) : "memory");
  }
#else
  *shared = *global;
#endif
}

BITFOLD_DEVICE void wait_for_copies() {
#ifdef __CUDA_ARCH__
  asm volatile("cp.async.wait_all;" ::: "memory");
#endif
}

/// Two words of shared memory that other threads may be changing atomically.
BITFOLD_DEVICE void peek_shared(const std::uint64_t* shared, std::uint64_t& first, std::uint64_t& second) {
#ifdef __CUDA_ARCH__
  asm volatile("ld.volatile.shared.v2.u64 {%0, %1}, [%2];"
               : "=l"(first), "=l"(second)
               : "r"(static_cast<unsigned>(__cvta_generic_to_shared(shared))));
#else
  first = shared[0];
  second = shared[1];
#endif
}

BITFOLD_DEVICE void prefetch_to_l2([[maybe_unused]] const void* global) {
#ifdef __CUDA_ARCH__
  asm volatile("prefetch.global.L2 [%0];" ::"l"(global));
#endif
}

// A block passes a number to others through a zeroed word of global memory. The number is all that is
// passed, so no fence is needed; volatile accesses are relaxed atomics in PTX's memory model.
template <class T>
BITFOLD_DEVICE void publish(T* slot, T nonzero) {
  *static_cast<volatile T*>(slot) = nonzero;
}

/// 0 if nothing is published yet.
template <class T>
BITFOLD_DEVICE T peek(const T* slot) {
  return *static_cast<const volatile T*>(in_global(slot));
}

/// By all lanes, which leave together. Those that want nothing get 1.
template <class T>
BITFOLD_DEVICE T await(const T* slot, bool is_wanted) {
  for (;; __nanosleep(20)) {
    const T value = is_wanted ? peek(slot) : 1;
    if (Warp::vote(value == 0) == 0) return value;
  }
}

}  // namespace bitfold::cuda
