// The way into each back end's coder of bare streams.
#pragma once

#include "bare/recipe.hpp"

namespace bitfold::bare {

/// Passes that are ready to run any number of times. bare.hpp has the contract. A stream to decode is no
/// shorter than its heads, and one of interleaved bp32 no longer than it can be.
class Runner {
 public:
  virtual ~Runner() = default;
  [[nodiscard]] virtual std::size_t workspace_bytes() const = 0;
  [[nodiscard]] virtual Launches launches() const = 0;
  virtual void encode(const EncodeBuffers& buffers, std::byte* workspace, Stream stream) const = 0;
  virtual void decode(const DecodeBuffers& buffers, std::byte* workspace, Stream stream) const = 0;
};

}  // namespace bitfold::bare

namespace bitfold::cpu {

std::unique_ptr<bare::Runner> load(const bare::Passes& passes, unsigned threads);

}  // namespace bitfold::cpu

namespace bitfold::cuda {

std::unique_ptr<bare::Runner> load(const bare::Passes& passes, int device);

}  // namespace bitfold::cuda
