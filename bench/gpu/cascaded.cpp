#include <nvcomp/cascaded.h>

#include <bit>
#include <numeric>

#include "gpu/nvcomp.hpp"
#include "mapped.hpp"

namespace bitfold::bench {
namespace {

/// The size that nvCOMP's header recommends.
constexpr std::size_t kChunkBytes = 64 * kKiB;
constexpr std::size_t kChunkAlignment = 256;

void check_nvcomp(nvcompStatus_t status) {
  if (status != nvcompSuccess) throw std::runtime_error("Cascaded's error " + std::to_string(status));
}

/// It has no float types, so those go as their bits.
nvcompType_t data_type(Type type) {
  constexpr std::array kSigned{NVCOMP_TYPE_CHAR, NVCOMP_TYPE_SHORT, NVCOMP_TYPE_INT, NVCOMP_TYPE_LONGLONG};
  constexpr std::array kUnsigned{NVCOMP_TYPE_UCHAR, NVCOMP_TYPE_USHORT, NVCOMP_TYPE_UINT,
                                 NVCOMP_TYPE_ULONGLONG};
  return (is_signed_integer(type) ? kSigned : kUnsigned).at(std::countr_zero(type_bytes(type)));
}

/// Chunks stay where they were written: gathering them into one frame is not counted.
class Cascaded final : public Codec {
 public:
  Cascaded(const Machine& gpu, const Sample& sample)
      : stream_(gpu.execution().stream),
        chunk_count_((sample.original.size() + kChunkBytes - 1) / kChunkBytes),
        originals_(gpu, chunk_count_),
        frames_(gpu, chunk_count_),
        decoded_(gpu, chunk_count_),
        original_bytes_(gpu, chunk_count_),
        frame_bytes_(gpu, chunk_count_),
        decoded_bytes_(gpu, chunk_count_),
        statuses_(gpu, chunk_count_) {
    encode_options_.common_opts.data_type = data_type(sample.spec.type);
    // Told what to expect, the decoder launches only the kernels that it needs.
    decode_options_.common_opts = encode_options_.common_opts;
    lay_out_chunks(sample);

    std::size_t encode_bytes = 0;
    std::size_t decode_bytes = 0;
    check_nvcomp(nvcompBatchedCascadedCompressGetTempSize(chunk_count_, kChunkBytes, encode_options_,
                                                          &encode_bytes, sample.original.size(), stream_));
    check_nvcomp(nvcompBatchedCascadedDecompressGetTempSize(chunk_count_, kChunkBytes, decode_options_,
                                                            &decode_bytes, sample.original.size(), stream_));
    workspace_ = gpu.allocate(std::max({encode_bytes, decode_bytes, kChunkAlignment}));
  }

  void encode() override {
    check_nvcomp(nvcompBatchedCascadedCompressAsync(
        originals_.data(), original_bytes_.data(), kChunkBytes, chunk_count_, workspace_.data(),
        workspace_.size(), frames_.data(), frame_bytes_.data(), encode_options_, statuses_.data(), stream_));
  }

  std::uint64_t finish_encode() override {
    check_chunks();
    const std::vector<std::size_t> sizes = frame_bytes_.load();
    return std::reduce(sizes.begin(), sizes.end());
  }

  void decode() override {
    check_nvcomp(nvcompBatchedCascadedDecompressAsync(
        frames_.data(), frame_bytes_.data(), original_bytes_.data(), decoded_bytes_.data(), chunk_count_,
        workspace_.data(), workspace_.size(), decoded_.data(), decode_options_, statuses_.data(), stream_));
  }

  void finish_decode() override { check_chunks(); }

 private:
  void lay_out_chunks(const Sample& sample) {
    const std::size_t capacity = sample.frame.size() / chunk_count_ / kChunkAlignment * kChunkAlignment;
    std::size_t worst_bytes = 0;
    check_nvcomp(
        nvcompBatchedCascadedCompressGetMaxOutputChunkSize(kChunkBytes, encode_options_, &worst_bytes));
    if (worst_bytes > capacity) throw std::runtime_error("the sample has no room for Cascaded's worst case");

    const auto starts = [&](Bytes bytes, std::size_t stride) {
      std::vector<void*> pointers(chunk_count_);
      for (std::size_t i = 0; i < chunk_count_; ++i) pointers[i] = &bytes[i * stride];
      return pointers;
    };
    originals_.store(starts(sample.original, kChunkBytes));
    frames_.store(starts(sample.frame, capacity));
    decoded_.store(starts(sample.decoded, kChunkBytes));
    std::vector<std::size_t> sizes(chunk_count_, kChunkBytes);
    sizes.back() = sample.original.size() - (chunk_count_ - 1) * kChunkBytes;
    original_bytes_.store(sizes);
  }

  void check_chunks() const {
    for (const nvcompStatus_t status : statuses_.load()) check_nvcomp(status);
  }

  Stream stream_;
  std::size_t chunk_count_;
  nvcompBatchedCascadedCompressOpts_t encode_options_ = nvcompBatchedCascadedCompressDefaultOpts;
  nvcompBatchedCascadedDecompressOpts_t decode_options_ = nvcompBatchedCascadedDecompressDefaultOpts;
  Mapped<void*> originals_;
  Mapped<void*> frames_;
  Mapped<void*> decoded_;
  Mapped<std::size_t> original_bytes_;
  Mapped<std::size_t> frame_bytes_;
  Mapped<std::size_t> decoded_bytes_;
  Mapped<nvcompStatus_t> statuses_;
  Buffer workspace_;
};

}  // namespace

std::unique_ptr<Codec> with_cascaded(const Machine& gpu, const Sample& sample) {
  return std::make_unique<Cascaded>(gpu, sample);
}

}  // namespace bitfold::bench
