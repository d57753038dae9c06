// Values in a machine's memory.
#pragma once

#include "machine.hpp"

namespace bitfold::bench {

template <class Value>
class Mapped {
 public:
  Mapped(const Machine& machine, std::size_t count)
      : machine_(machine), memory_(machine.allocate(count * sizeof(Value))) {}

  [[nodiscard]] Value* data() const { return reinterpret_cast<Value*>(memory_.data()); }
  [[nodiscard]] Bytes bytes() const { return {memory_.data(), memory_.size()}; }
  void store(const std::vector<Value>& values) const {
    machine_.copy(bytes(), std::as_bytes(std::span(values)));
  }

  [[nodiscard]] std::vector<Value> load() const {
    std::vector<Value> values(memory_.size() / sizeof(Value));
    machine_.copy(std::as_writable_bytes(std::span(values)), bytes());
    return values;
  }

 private:
  const Machine& machine_;
  Buffer memory_;
};

}  // namespace bitfold::bench
