#include "support/blocks.hpp"

#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <cstring>

namespace bitfold::test {
namespace {

std::shared_ptr<std::byte> allocate(Memory memory, std::size_t size) {
  if (memory != Memory::host) return allocate_for_gpu(memory, size);
  return {static_cast<std::byte*>(operator new(size)), [](std::byte* block) { operator delete(block); }};
}

}  // namespace

Memory memory_of(Device device) { return device == Device::cuda ? Memory::device : Memory::host; }

Block::Block(Memory memory, std::size_t size) : memory_(memory), size_(size), data_(allocate(memory, size)) {
  static const Bytes dirt(1 << 20, kDirt);
  for (std::size_t at = 0; at < size; at += dirt.size())
    copy(data() + at, dirt.data(), std::min(dirt.size(), size - at));
}

Block::Block(Memory memory, std::span<const std::byte> contents)
    : memory_(memory), size_(contents.size()), data_(allocate(memory, size_)) {
  write(contents);
}

void Block::write(std::span<const std::byte> contents, std::size_t offset) const {
  if (offset + contents.size() > size_) throw std::logic_error("the block is too small");
  copy(data() + offset, contents.data(), contents.size());
}

Bytes Block::read(std::size_t offset, std::size_t count) const {
  Bytes bytes(std::min(count, size_ - offset));
  copy(bytes.data(), data() + offset, bytes.size());
  return bytes;
}

Outcome Block::outcome(std::size_t index) const {
  Outcome outcome;
  copy(&outcome, as<Outcome>() + index, sizeof outcome);
  return outcome;
}

void Block::copy(void* to, const void* from, std::size_t count) const {
  if (memory_ != Memory::host) {
    copy_with_gpu(to, from, count);
  } else if (count > 0) {
    std::memcpy(to, from, count);
  }
}

Bytes bytes_of(const Buffer& buffer) {
  if (!buffer.on_device()) return {buffer.data(), buffer.data() + buffer.size()};
  Bytes bytes(buffer.size());
  copy_with_gpu(bytes.data(), buffer.data(), bytes.size());
  return bytes;
}

FencedPages::FencedPages(Device device, std::size_t least_bytes) {
  const auto page = static_cast<std::size_t>(sysconf(_SC_PAGESIZE));
  const std::size_t size = (least_bytes / page + 1) * page;
  const std::size_t mapped = size + 2 * page;
  void* start = mmap(nullptr, mapped, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (start == MAP_FAILED) throw std::runtime_error("mmap failed");
  mapping_ = {start, [mapped](void* pages) { munmap(pages, mapped); }};
  inside_ = {static_cast<std::byte*>(start) + page, size};
  if (mprotect(inside_.data(), size, PROT_READ | PROT_WRITE) != 0)
    throw std::runtime_error("mprotect failed");
  std::ranges::fill(inside_, kDirt);
  if (device != Device::cuda) return;
  pinning_ = pin(inside_.data(), size);
  is_usable_ = pinning_ != nullptr;
}

PlanRunner::PlanRunner(const Plan& plan)
    : plan_(plan),
      memory_(memory_of(plan.device())),
      workspace_(memory_, plan.workspace_bytes()),
      outcome_(memory_, sizeof(Outcome)) {}

Outcome PlanRunner::run(const CompressItem& item) const {
  plan_.compress(item, outcome_.as<Outcome>(), workspace_.span());
  return outcome_.outcome();
}

Outcome PlanRunner::run(const DecompressItem& item) const {
  plan_.decompress(item, outcome_.as<Outcome>());
  return outcome_.outcome();
}

Bytes PlanRunner::encode(const Array& array) const {
  const Block values(memory_, array.bytes);
  const Block frame(memory_, max_frame_bytes(array.spec));
  const Outcome outcome = run(CompressItem{values.data(), frame.data(), frame.size()});
  check(outcome);
  return frame.read(0, outcome.frame_bytes);
}

Array PlanRunner::decode(const Bytes& frame) const {
  Array array(plan_.spec());
  const Block coded(memory_, frame);
  const Block values(memory_, array.spec.decoded_bytes());
  std::byte* validity = array.spec.nullable ? values.data() + array.spec.validity_offset() : nullptr;
  check(run(DecompressItem{coded.data(), coded.size(), values.data(), nullptr, validity}));
  array.bytes = values.read();
  return array;
}

Plan plan_for(Device device, const Array& array, const Options& options) {
  return Plan::for_array({Block(memory_of(device), array.bytes).data(), array.spec}, options, {device});
}

Plan plan_for(Device device, const Bytes& frame) {
  return Plan::for_frame(Block(memory_of(device), frame).span(), {device});
}

Bytes encode_on(Device device, const Array& array, const Options& options) {
  if (device == Device::cpu) return bytes_of(compress(array.view(), options, {device}));
  return bytes_of(compress({Block(Memory::device, array.bytes).data(), array.spec}, options, {device}));
}

Array decode_on(Device device, const Bytes& frame) {
  Array array(inspect(frame).spec);
  if (device == Device::cpu) {
    std::ranges::fill(array.bytes, kDirt);
    decompress(frame, array.bytes, {device});
    return array;
  }
  const Block values(Memory::device, array.bytes.size());
  decompress(Block(Memory::device, frame).span(), values.span(), {device});
  copy_with_gpu(array.bytes.data(), values.data(), values.size());
  return array;
}

}  // namespace bitfold::test
