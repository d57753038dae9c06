// Presets that the library lacks. Each call registers one, for the rest of the run.
#pragma once

namespace bitfold::bench {

/// quantize | lorenzo | zigzag | patches | lanes, on f32.
void register_patched_field();
/// delta | zigzag | lanes, on lines of 4-byte values.
void register_differences();
/// delta | delta | groups(words=signed), on lines of 8-byte values.
void register_second_differences();

}  // namespace bitfold::bench
