#include "cpu/pages.hpp"

#include "cpu/float_environment.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/pages.cpp"
#include <hwy/foreach_target.h>

#include <hwy/highway.h>

#include "cpu/compiled_stages-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace bitfold::cpu::HWY_NAMESPACE {
namespace {

using EntryTable = std::array<std::uint16_t, kMaxPageTiles>;

/// It reads on into the buffer's slack, since a loop for the last few words would take as long as the rest.
HWY_NOINLINE std::uint64_t check_of(const std::uint32_t* words, unsigned count, std::uint32_t position) {
#if HWY_TARGET == HWY_SCALAR
  std::uint64_t check = 0;
  for (unsigned i = 0; i < count; ++i) check += check_term(words[i], position + i);
  return check;
#else
  const hn::CappedTag<std::uint32_t, 16> tag;
  const hn::Repartition<std::uint64_t, decltype(tag)> wide;
  constexpr unsigned kStep = hn::MaxLanes(tag);
  static_assert(kMostMaskWords + kStep <= kRecordSlackWords);
  auto sums = hn::Zero(wide);
  // The compiler would widen both factors first, and multiply all 64 bits.
  const auto add = [&](auto its_words) HWY_ATTR {
    alignas(64) std::uint32_t keys[kStep];
#pragma GCC unroll 1
    for (unsigned i = 0; i < kStep; ++i) keys[i] = static_cast<std::uint32_t>(check_term(1, position + i));
    const auto odd = [&](auto v)
                         HWY_ATTR { return hn::BitCast(tag, hn::ShiftRight<32>(hn::BitCast(wide, v))); };
    const auto its_keys = hn::Load(tag, keys);
    sums += hn::MulEven(its_words, its_keys) + hn::MulEven(odd(its_words), odd(its_keys));
  };
  for (; count > kStep; count -= kStep, words += kStep, position += kStep) add(hn::LoadU(tag, words));
  add(hn::IfThenElseZero(hn::FirstN(tag, count), hn::LoadU(tag, words)));
  return hn::GetLane(hn::SumOfLanes(wide, sums));
#endif
}

// These two are flattened, which compiles the engine's own code for this target as well.
template <class Word>
HWY_NOINLINE HWY_FLATTEN TileEntry encode_one(SimdTile<Word>& tile, const Tiling& tiling,
                                              std::uint32_t number, const Program& program,
                                              const Intake& intake, const std::byte* values,
                                              std::uint32_t* out) {
  const std::uint32_t first_byte = aim(tile, tiling, number);
  const auto load = [&] { tile.load(values + first_byte, tiling.strides); };
  load();
  return encode_values<CompiledStages>(tile, program, intake, first_byte >> element_bytes_log2(tile.type),
                                       out, 0, load, [&] { intake.book.encode(tile); });
}

template <class Word>
HWY_NOINLINE HWY_FLATTEN Faults decode_one(SimdTile<Word>& tile, const SegmentJob& job, std::uint32_t number,
                                           TileEntry entry, std::uint32_t* record, const Outlet& outlet) {
  const std::uint32_t first_byte = aim(tile, job.tiling, number);
  const std::uint32_t first_value = first_byte >> element_bytes_log2(job.type);
  clip(tile, first_value, job.wanted_begin, job.wanted_end);
  tile.entry_count = outlet.entry_count;
  tile.lookahead.aim(number);
  tile.lookahead.fetch_share();
  auto nulls = Nulls<SimdTile<Word>>::none();
  const Faults faults = decode_values<CompiledStages>(tile, job.program, entry, record, nulls,
                                                      [&] { look_up_entries(tile, outlet.entries); });
  if (outlet.validity != nullptr)
    Nulls<SimdTile<Word>>::write(tile, nulls, outlet.validity, outlet.first_bit + first_value);
  tile.store(outlet.values + first_byte, job.tiling.strides);
  return faults;
}

/// Returns its size in words. It will be copied to `page_start` words after any `destination`.
template <class Word>
std::uint32_t encode_page(SimdTile<Word>& tile, const SegmentJob& job, std::uint32_t page,
                          const std::byte* values, const Intake& intake, std::uint32_t* out,
                          const std::byte* destination, std::size_t page_start) {
  const unsigned table_words = entry_table_words(job.type);
  std::uint32_t* body = out + kCheckWords;
  const std::uint32_t* first_record = body + table_words;
  std::uint32_t body_words = table_words;
  std::uint64_t check = 0;
  EntryTable entries{};
  bool is_uniform = true;
  for (unsigned i = 0; i < job.tiles_in(page); ++i) {
    std::uint32_t* record = body + body_words;
    const std::uint32_t number = job.first_tile(page) + i;
    tile.lookahead.aim(number);
    const TileEntry entry = encode_one(tile, job.tiling, number, job.program, intake, values, record);
    entries[i] = static_cast<std::uint16_t>(entry.bits);
    is_uniform = is_uniform && entry.kind() == TileKind::constant && !entry.has_nulls() &&
                 entries[i] == entries[0] && std::equal(record, record + entry.word_count(), first_record);
    check += check_of(record, entry.word_count(), record_position(i));
    if (destination != nullptr)
      prefetch(destination, 4 * (page_start + kCheckWords + body_words), std::size_t{4} * entry.word_count());
    body_words += entry.word_count();
  }
  if (is_uniform) {
    body_words = TileEntry{entries[0]}.word_count();
    std::copy_n(first_record, body_words, body);
    check = check_of(body, body_words, 0);
  } else {
    std::memcpy(body, entries.data(), std::size_t{4} * table_words);
    check += check_of(body, table_words, 0);
  }
  Record<HostWarp>::store_word(out, check + job.page_seed(page));
  return kCheckWords + body_words;
}

template <class Word>
Faults decode_page(SimdTile<Word>& tile, const SegmentJob& job, std::uint32_t page, Stretch bytes,
                   const Outlet& outlet, RecordBuffer& record) {
  const unsigned tile_count = job.tiles_in(page);
  const PageTable<HostWarp> table(bytes.data, static_cast<unsigned>(bytes.size / 4), job.type, tile_count,
                                  job.is_nullable);
  if (!table.is_legal) return kBrokenPage;
  std::uint64_t check = job.page_seed(page);
  Faults faults = 0;
  for (unsigned i = 0; i < tile_count; ++i) {
    const TileEntry entry{table.entries[i]};
    const std::byte* stored = bytes.data + std::size_t{4} * table.first_words[i];
    const std::size_t size = std::size_t{4} * entry.word_count();
    std::memcpy(record.data(), stored, size);
    if (!table.is_uniform) check += check_of(record.data(), entry.word_count(), record_position(i));
    // The next record is likely to be about as long.
    prefetch(stored, size, size);
    faults |= decode_one(tile, job, job.first_tile(page) + i, entry, record.data(), outlet);
  }
  return check == table.due_check ? faults : kBrokenPage;
}

/// Calls `f` with a tile of the right word for the type.
template <class F>
auto with_tile(Type type, const Precision& precision, F f) {
  const DefaultFloatEnvironment environment;
  const auto run = [&]<class Word>(Word) {
    SimdTile<Word> tile;
    tile.type = type;
    tile.precision = &precision;
    return f(tile);
  };
  return has_wide_words(type) ? run(std::uint64_t{}) : run(std::uint32_t{});
}

template <class Float>
HWY_FLATTEN Extremes extremes_in_cache(const std::byte* values, unsigned count, std::uint64_t ignored) {
  using Element = std::conditional_t<Float::kBits == 16, std::uint16_t, typename Float::Word>;
  const auto* elements = reinterpret_cast<const Element*>(values);
  return extremes_of<Float>(count, [elements](unsigned i) { return elements[i]; }, ignored);
}

}  // namespace

void encode_pages(PageRun run, const std::byte* values, const Precision& precision, const Intake& intake,
                  std::uint32_t* out, std::uint32_t* ends, const std::byte* destination) {
  with_tile(run.job->type, precision, [&](auto& tile) {
    tile.lookahead.follow(run.job->tiling, values, run.job->type);
    std::uint32_t end = 0;
    for (std::uint32_t i = 0; i < run.count; ++i)
      ends[i] = end +=
          encode_page(tile, *run.job, run.first + i, values, intake, out + end, destination, end);
  });
}

Faults decode_pages(PageRun run, Stretch segment, const Outlet& outlet) {
  return with_tile(run.job->type, {.step = outlet.step}, [&](auto& tile) {
    tile.lookahead.follow(run.job->tiling, outlet.values, run.job->type);
    alignas(64) RecordBuffer record{};
    Faults faults = 0;
    for (std::uint32_t page = run.first; page < run.first + run.count; ++page)
      faults |= decode_page(tile, *run.job, page, find_page(segment, *run.job, page), outlet, record);
    return faults;
  });
}

Score measure(const Sampling& sampling, const Program& program, std::uint64_t* moments) {
  return with_tile(sampling.type, sampling.precision, [&](auto& tile) {
    alignas(64) RecordBuffer record;
    tile.record.only_count();
    tile.moments = moments;
    Score score;
    for (std::uint32_t sample = 0; sample < sampling.sample_count; ++sample) {
      const TileEntry entry =
          encode_one(tile, sampling.tiling, sampling.sampled_tile(sample), program, sampling.intake,
                     static_cast<const std::byte*>(sampling.values), record.data());
      score.cost += sampling.cost(entry, tile.extent);
      score.masked_tiles += std::exchange(tile.has_mask, false) ? 1 : 0;
    }
    return score;
  });
}

Extremes extremes(const Scan& scan) {
  constexpr std::uint64_t kBlockValues = 2048;
  Extremes all;
  with_any_float(scan.type, [&]<class Float>(Float) {
    for (std::uint64_t i = 0; i < scan.value_count; i += kBlockValues) {
      const auto count = static_cast<unsigned>(std::min(kBlockValues, scan.value_count - i));
      all.merge(extremes_in_cache<Float>(static_cast<const std::byte*>(scan.values) + i * Float::kBits / 8,
                                         count, scan.ignored_word));
    }
  });
  return all;
}

}  // namespace bitfold::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace bitfold::cpu {

HWY_EXPORT(encode_pages);
HWY_EXPORT(decode_pages);
HWY_EXPORT(measure);
HWY_EXPORT(extremes);

void encode_pages(PageRun run, const std::byte* values, const Precision& precision, const Intake& intake,
                  std::uint32_t* out, std::uint32_t* ends, const std::byte* destination) {
  HWY_DYNAMIC_DISPATCH(encode_pages)(run, values, precision, intake, out, ends, destination);
}

Faults decode_pages(PageRun run, Stretch segment, const Outlet& outlet) {
  return HWY_DYNAMIC_DISPATCH(decode_pages)(run, segment, outlet);
}

Score measure(const Sampling& sampling, const Program& program, std::uint64_t* moments) {
  return HWY_DYNAMIC_DISPATCH(measure)(sampling, program, moments);
}

Extremes extremes(const Scan& scan) { return HWY_DYNAMIC_DISPATCH(extremes)(scan); }

}  // namespace bitfold::cpu
#endif
