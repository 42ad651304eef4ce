#include "omlite/backend/aicpu/kernel.h"

#include <string_view>

#include "omlite/backend/aicpu/classical.h"
#include "omlite/backend/aicpu/kernels.h"
#include "omlite/backend/aicpu/random.h"
#include "omlite/backend/aicpu/resize_taps.h"
#include "omlite/backend/aicpu/selection.h"
#include "omlite/backend/aicpu/version1.h"

namespace omlite::aicpu {
namespace {

/// A trimmed build defines OMLITE_KEPT_KERNELS as ",Copy,TopK,". The linker drops what the table does not
/// name.
consteval bool IsKept([[maybe_unused]] std::string_view name_in_commas) {
#ifdef OMLITE_KEPT_KERNELS
  return std::string_view(OMLITE_KEPT_KERNELS).find(name_in_commas) != std::string_view::npos;
#else
  return true;
#endif
}

struct KernelRow {
  const Kernel* kept;
  Kernel left_out;
};

// clang-format off
#define OMLITE_KERNEL(name) {IsKept("," #name ",") ? &k##name##Kernel : nullptr, {KernelId::k##name, #name}}

constexpr KernelRow kKernels[] = {
    OMLITE_KERNEL(Copy),           OMLITE_KERNEL(Elementwise),    OMLITE_KERNEL(MatMul),
    OMLITE_KERNEL(Conv),           OMLITE_KERNEL(Pool),           OMLITE_KERNEL(Reduce),
    OMLITE_KERNEL(Softmax),        OMLITE_KERNEL(LayerNorm),      OMLITE_KERNEL(Concat),
    OMLITE_KERNEL(Gather),         OMLITE_KERNEL(Accumulate),     OMLITE_KERNEL(TopK),
    OMLITE_KERNEL(MaxPoolIndices), OMLITE_KERNEL(GatherElements), OMLITE_KERNEL(ScatterElements),
    OMLITE_KERNEL(Sample),         OMLITE_KERNEL(RoiPool),        OMLITE_KERNEL(Determinant),
    OMLITE_KERNEL(TruePositions),  OMLITE_KERNEL(UniqueRows),     OMLITE_KERNEL(SuppressBoxes),
    OMLITE_KERNEL(CheckSize),      OMLITE_KERNEL(Iota),           OMLITE_KERNEL(Numbers),
    OMLITE_KERNEL(Random),
    OMLITE_KERNEL(ResizeTaps),
    OMLITE_KERNEL(WalkTrees),      OMLITE_KERNEL(CouplePairs),
};
// clang-format on

}  // namespace

const Kernel* FindKernel(KernelId id) {
  for (const KernelRow& row : kKernels) {
    if (row.left_out.id == id) return row.kept != nullptr ? row.kept : &row.left_out;
  }
  return nullptr;
}

}  // namespace omlite::aicpu
