#include "omlite/ops/registry.h"

#include "omlite/ops/cv/blend.h"
#include "omlite/ops/cv/resize_taps.h"
#include "omlite/ops/cv/sample.h"
#include "omlite/ops/cv/suppress.h"
#include "omlite/ops/math/accumulate.h"
#include "omlite/ops/math/determinant.h"
#include "omlite/ops/math/elementwise.h"
#include "omlite/ops/math/matmul.h"
#include "omlite/ops/math/reduce.h"
#include "omlite/ops/math/top_k.h"
#include "omlite/ops/ml/couple_pairs.h"
#include "omlite/ops/ml/walk_trees.h"
#include "omlite/ops/nn/conv.h"
#include "omlite/ops/nn/layer_norm.h"
#include "omlite/ops/nn/log_softmax.h"
#include "omlite/ops/nn/pool.h"
#include "omlite/ops/nn/pool_indices.h"
#include "omlite/ops/nn/rms_norm.h"
#include "omlite/ops/nn/softmax.h"
#include "omlite/ops/nn/stripes.h"
#include "omlite/ops/tensor/bit_cast.h"
#include "omlite/ops/tensor/concat.h"
#include "omlite/ops/tensor/copy.h"
#include "omlite/ops/tensor/gather.h"
#include "omlite/ops/tensor/gather_columns.h"
#include "omlite/ops/tensor/random.h"
#include "omlite/ops/tensor/scatter.h"
#include "omlite/ops/tensor/selection.h"
#include "omlite/ops/tensor/sizes.h"
#include "omlite/ops/tensor/views.h"
#include "omlite/ops/transformer/attention.h"

namespace omlite::ops {
namespace {

template <typename... Operators>
std::optional<Op> FindAmong(std::string_view name) {
  std::optional<Op> found;
  ((name == Operators::kName ? void(found = Operators{}) : void()), ...);
  return found;
}

}  // namespace

std::optional<Op> FindOp(std::string_view name) {
  if (const auto function = aicpu::FunctionFromName(name)) return Elementwise{*function};
  return FindAmong<Blend, ResizeTaps, RoiPool, Sample,                    //
                   Accumulate, Determinant, Fused, MatMul, Reduce, TopK,  //
                   CouplePairs, WalkTrees,                                //
                   Conv, LayerNorm, LogSoftmax, MaxPoolIndices, Pool, RmsNorm, Softmax, Stripes,
                   Attention,  //
                   BitCast, Broadcast, Concat, Copy, Gather, GatherColumns, GatherElements, Reshape,
                   ScatterElements, Slice, Random, Relabel, Transpose, Iota, Size, SizeValues,  //
                   SuppressBoxes, TruePositions, UniqueRows>(name);
}

}  // namespace omlite::ops
