// Buffers in each kind of memory, and plans run on them.
#pragma once

#include "bitfold/bitfold.hpp"
#include "support/arrays.hpp"
#include "support/runtime.hpp"

namespace bitfold::test {

inline constexpr std::byte kDirt{0xC7};

/// A back end's own memory.
Memory memory_of(Device device);

/// An allocation of exactly its size, so that sanitizers see any access past it.
class Block {
 public:
  /// Full of `kDirt`.
  Block(Memory memory, std::size_t size);
  Block(Memory memory, std::span<const std::byte> contents);

  [[nodiscard]] std::byte* data() const { return data_.get(); }
  [[nodiscard]] std::size_t size() const { return size_; }
  [[nodiscard]] std::span<std::byte> span() const { return {data(), size_}; }
  template <class T>
  [[nodiscard]] T* as() const {
    return reinterpret_cast<T*>(data());
  }

  // These wait for the work on the default stream.
  void write(std::span<const std::byte> contents, std::size_t offset = 0) const;
  [[nodiscard]] Bytes read(std::size_t offset = 0, std::size_t count = SIZE_MAX) const;
  /// For a block that holds outcomes.
  [[nodiscard]] Outcome outcome(std::size_t index = 0) const;

 private:
  void copy(void* to, const void* from, std::size_t count) const;

  Memory memory_;
  std::size_t size_;
  std::shared_ptr<std::byte> data_;
};

Bytes bytes_of(const Buffer& buffer);

/// Host memory between two pages that fault on any access, from the CPU or the GPU.
class FencedPages {
 public:
  FencedPages(Device device, std::size_t least_bytes);

  /// False where the system does not let a GPU address such memory.
  [[nodiscard]] bool is_usable() const { return is_usable_; }
  [[nodiscard]] std::span<std::byte> first(std::size_t count) const { return inside_.first(count); }
  [[nodiscard]] std::span<std::byte> last(std::size_t count) const { return inside_.last(count); }

 private:
  std::shared_ptr<void> mapping_;
  std::shared_ptr<void> pinning_;
  std::span<std::byte> inside_;
  bool is_usable_ = true;
};

/// A plan of one array with a workspace and an outcome, run on the default stream.
class PlanRunner {
 public:
  explicit PlanRunner(const Plan& plan);

  [[nodiscard]] const Block& workspace() const { return workspace_; }

  // On buffers that the plan can address.
  [[nodiscard]] Outcome run(const CompressItem& item) const;
  [[nodiscard]] Outcome run(const DecompressItem& item) const;

  // On copies of host data. They throw what the outcome reports.
  [[nodiscard]] Bytes encode(const Array& array) const;
  [[nodiscard]] Array decode(const Bytes& frame) const;

 private:
  Plan plan_;
  Memory memory_;
  Block workspace_;
  Block outcome_;
};

// On copies in the back end's own memory.
Plan plan_for(Device device, const Array& array, const Options& options = {});
Plan plan_for(Device device, const Bytes& frame);
Bytes encode_on(Device device, const Array& array, const Options& options = {});
Array decode_on(Device device, const Bytes& frame);

}  // namespace bitfold::test
