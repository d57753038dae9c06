// The shape of TPC-H's query 6 in one kernel over four compressed columns, beside the same kernel on raw
// ones:
//
//   select sum(price * discount) where day in one year and discount between 5 and 7 and quantity < 24
#include "support.cuh"

namespace {

constexpr std::uint64_t kRowCount = 64 << 20;

using Pipeline =
    bitfold::OnLines<bitfold::Preset<bitfold::Type::u32, bitfold::FrameOfReference, bitfold::FastLanes>>;

template <class Column>
struct Table {
  Column day, quantity, discount, price;
};

// The raw kernel is faster with more registers, and the other with more warps.
template <class Column>
__global__ void __launch_bounds__(kWarps * 32, std::is_same_v<Column, RawArray<int>> ? 3 : 4)
    revenue(const Table<Column> table, unsigned long long* total) {
  __shared__ bitfold::TileScratch<int> all_scratch[kWarps];
  auto& scratch = all_scratch[threadIdx.x / 32];
  unsigned long long sum = 0;
  for (unsigned tile = blockIdx.x * kWarps + threadIdx.x / 32; tile < table.day.tile_count();
       tile += gridDim.x * kWarps) {
    std::uint32_t rows =
        table.day.read_tile(tile, scratch).where([](int day) { return day >= 8766 && day < 9131; });
    rows &= table.quantity.read_tile(tile, scratch).where([](int quantity) { return quantity < 24; });
    // A byte for each row, so that only one column is in registers at a time.
    std::uint32_t discounts[8] = {};
    table.discount.read_tile(tile, scratch).for_each([&](int discount, unsigned row) {
      if ((rows >> row & 1) != 0 && discount >= 5 && discount <= 7)
        discounts[row / 4] += discount << row % 4 * 8;
    });
    std::uint32_t cents = 0;  // 32 products of these ranges fit.
    table.price.read_tile(tile, scratch).for_each([&](int price, unsigned row) {
      cents += price * __byte_perm(discounts[row / 4], 0, 0x4440 + row % 4);
    });
    sum += cents;
  }
  for (unsigned distance = 16; distance > 0; distance /= 2) sum += __shfl_down_sync(~0U, sum, distance);
  if (threadIdx.x % 32 == 0) atomicAdd(total, sum);
}

__global__ void generate(int* values, int least, int most) {
  const std::uint64_t i = std::uint64_t{blockIdx.x} * blockDim.x + threadIdx.x;
  values[i] = least + static_cast<int>(scramble(i + kRowCount * most) % (most - least + 1));
}

struct Column {
  std::shared_ptr<int> values = on_device<int>(kRowCount);
  bitfold::Buffer frame;

  Column(int least, int most) {
    generate<<<kRowCount / 256, 256>>>(values.get(), least, most);
    frame = bitfold::compress({values.get(), {bitfold::Type::i32, {kRowCount}}}, {.pipeline = "for | lanes"});
  }
  [[nodiscard]] RawArray<int> raw() const { return {values.get(), kRowCount / 1024}; }
};

template <class AColumn>
std::pair<unsigned long long, float> run(const Table<AColumn>& table) {
  const auto total = on_device<unsigned long long>(1);
  const int blocks = block_count(revenue<AColumn>);
  const float time = milliseconds([&] {
    check(cudaMemsetAsync(total.get(), 0, sizeof(unsigned long long)));
    revenue<<<blocks, kWarps * 32>>>(table, total.get());
  });
  return {download(total.get(), 1).front(), time};
}

}  // namespace

int main() try {
  if (const auto reason = bitfold::cuda_unavailable_reason())
    return std::cout << "No GPU: " << *reason << '\n', kNoGpu;
  // Days since 1970, percent and cents, over the ranges that TPC-H has.
  const Table<Column> table{{8036, 10'561}, {1, 50}, {0, 10}, {90'000, 10'495'000}};
  using bitfold::View;
  const Table<View> views{View(table.day.frame), View(table.quantity.frame), View(table.discount.frame),
                          View(table.price.frame)};
  using Packed = bitfold::DeviceView<int, Pipeline>;
  const auto [sum, time] = run(
      Table<Packed>{Packed(views.day), Packed(views.quantity), Packed(views.discount), Packed(views.price)});
  const auto [raw_sum, raw_time] = run(
      Table<RawArray<int>>{table.day.raw(), table.quantity.raw(), table.discount.raw(), table.price.raw()});
  std::cout << kRowCount << " rows: " << time << " ms, and " << raw_time << " ms on raw columns, "
            << raw_time / time << " times as long\n";
  if (sum != raw_sum || sum == 0) throw std::runtime_error("the sums differ");
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
