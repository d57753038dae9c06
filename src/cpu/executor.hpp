#pragma once

#include "cpu/pages.hpp"
#include "plan/executor.hpp"

namespace bitfold::cpu {

/// `stream` orders its copies from and to device memory.
std::unique_ptr<Executor> make_executor(unsigned threads, Stream stream);

/// Decodes some pages of a piece into their places among its values. False if one is damaged.
bool decode_runs(std::span<const PageRun> runs, Stretch segment, std::uint64_t step, std::byte* values,
                 unsigned threads);

/// Pages for one task: 1 MiB of values, whose coded form stays in the second cache until it is placed.
inline constexpr std::uint32_t kRunPages = 32;

}  // namespace bitfold::cpu
