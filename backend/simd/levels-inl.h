// Reading the blocks of isa::BlockFormat, and finishing the sums of a product with them. Included once for
// each target.

#if defined(OMLITE_SIMD_LEVELS_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef OMLITE_SIMD_LEVELS_INL_H
#undef OMLITE_SIMD_LEVELS_INL_H
#else
#define OMLITE_SIMD_LEVELS_INL_H
#endif

#include "omlite/backend/isa/block_format.h"
#include "omlite/backend/simd/types-inl.h"

HWY_BEFORE_NAMESPACE();
namespace omlite::simd::HWY_NAMESPACE {

inline constexpr int kBlockVectors = isa::kPanelWidth / kLanes;
inline constexpr int64_t kWordsBytes = isa::kPanelWidth * 4;  ///< A word for each column of a panel.

/// Weights are read once and in order, and one core keeps memory busy only by asking well ahead.
HWY_INLINE void FetchAhead(const std::byte* weights) {
  constexpr uintptr_t kDistance = 2048;
  // NOLINTNEXTLINE(performance-no-int-to-ptr): the address may be past the weights.
  __builtin_prefetch(reinterpret_cast<const void*>(reinterpret_cast<uintptr_t>(weights) + kDistance));
}

HWY_INLINE Vector ZerosOf(const std::byte* block, int vector) {
  return LoadWhole<int8_t>(block + isa::BlockFormat::kZerosOffset, vector);
}

/// Where a product's sums go.
struct SumsOut {
  float* c;
  int64_t c_stride;
  const float* bias;
  const float* addend;
  int64_t addend_stride;
  int64_t cols;
  float low, high;
};

inline SumsOut SumsOutOf(const Operands& operands) {
  const auto& [dst, a, b, bias, addend, unused] = operands.tiles;
  return {Row(dst, 0),
          dst.row_stride,
          Row(bias, 0),
          Row(addend, 0),
          addend.row_stride,
          dst.cols,
          FloatArgument(operands, isa::BlockFormat::kCount + 1),
          FloatArgument(operands, isa::BlockFormat::kCount + 2)};
}

/// Stores `rows` rows of a panel's sums. In block_product.cc.
void FinishPanel(const SumsOut& out, const float* sums, int64_t row, int64_t rows, int64_t col);
/// A row of `depth` floats times a panel, into 16 sums. In block_product.cc.
void MultiplyRowByPanel(const isa::BlockFormat& format, const float* a, int64_t depth, const std::byte* panel,
                        float* sums);
/// tmatmul_blocks with `rounds`. In rounded_product.cc.
void MultiplyRounded(const Operands& operands);

}  // namespace omlite::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
