#include <nvcomp/native/bitcomp.h>

#include <bit>

#include "gpu/nvcomp.hpp"

namespace bitfold::bench {
namespace {

void check_bitcomp(bitcompResult_t status) {
  if (status != BITCOMP_SUCCESS) throw std::runtime_error("Bitcomp's error " + std::to_string(status));
}

bool is_lossless(const Sample& sample) { return sample.options.bound.kind == Bound::Kind::lossless; }

std::optional<bitcompDataType_t> data_type(const Sample& sample) {
  constexpr std::array kSigned{BITCOMP_SIGNED_8BIT, BITCOMP_SIGNED_16BIT, BITCOMP_SIGNED_32BIT,
                               BITCOMP_SIGNED_64BIT};
  constexpr std::array kUnsigned{BITCOMP_UNSIGNED_8BIT, BITCOMP_UNSIGNED_16BIT, BITCOMP_UNSIGNED_32BIT,
                                 BITCOMP_UNSIGNED_64BIT};
  const Type type = sample.spec.type;
  if (is_lossless(sample))
    return (is_signed_integer(type) ? kSigned : kUnsigned).at(std::countr_zero(type_bytes(type)));
  switch (type) {
    case Type::f16: return BITCOMP_FP16_DATA;
    case Type::f32: return BITCOMP_FP32_DATA;
    case Type::f64: return BITCOMP_FP64_DATA;
    default: return {};
  }
}

class Bitcomp final : public Codec {
 public:
  Bitcomp(const Machine& gpu, const Sample& sample, bitcompDataType_t type) : sample_(sample) {
    if (bitcompMaxBuflen(sample.original.size()) > sample.frame.size()) {
      throw std::runtime_error("the sample has no room for Bitcomp's worst case");
    }
    bitcompHandle_t plan = nullptr;
    check_bitcomp(bitcompCreatePlan(&plan, sample.original.size(), type,
                                    is_lossless(sample) ? BITCOMP_LOSSLESS : BITCOMP_LOSSY_FP_TO_SIGNED,
                                    BITCOMP_DEFAULT_ALGO));
    plan_.reset(plan, bitcompDestroyPlan);
    check_bitcomp(bitcompSetStream(plan, gpu.execution().stream));
  }

  void encode() override { check_bitcomp(enqueue_encode(sample_.original.data(), sample_.frame.data())); }

  std::uint64_t finish_encode() override {
    std::size_t size = 0;
    check_bitcomp(bitcompGetCompressedSize(sample_.frame.data(), &size));
    return size;
  }

  void decode() override {
    check_bitcomp(bitcompUncompress(plan_.get(), sample_.frame.data(), sample_.decoded.data()));
  }

 private:
  bitcompResult_t enqueue_encode(const void* array, void* frame) const {
    if (is_lossless(sample_)) return bitcompCompressLossless(plan_.get(), array, frame);
    // Bitcomp promises half its step, which it first rounds down to a power of two.
    const double step = 2 * sample_.promise.value;
    switch (sample_.spec.type) {
      case Type::f16:
        return bitcompCompressLossy_fp16(plan_.get(), static_cast<const half*>(array), frame, half(step));
      case Type::f32:
        return bitcompCompressLossy_fp32(plan_.get(), static_cast<const float*>(array), frame, float(step));
      default: return bitcompCompressLossy_fp64(plan_.get(), static_cast<const double*>(array), frame, step);
    }
  }

  const Sample& sample_;
  std::shared_ptr<bitcompContext> plan_;
};

}  // namespace

std::unique_ptr<Codec> with_bitcomp(const Machine& gpu, const Sample& sample) {
  const auto type = data_type(sample);
  const bool has_mode = is_lossless(sample) || sample.options.bound.kind == Bound::Kind::absolute;
  const bool is_aligned = reinterpret_cast<std::uintptr_t>(sample.frame.data()) % 8 == 0;
  if (!type || !has_mode || !is_aligned) return nullptr;
  return std::make_unique<Bitcomp>(gpu, sample, *type);
}

}  // namespace bitfold::bench
