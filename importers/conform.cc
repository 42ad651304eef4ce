#include "omlite/importers/conform.h"

#include <algorithm>

#include "omlite/ops/cv/sample.h"
#include "omlite/ops/cv/suppress.h"
#include "omlite/ops/math/determinant.h"
#include "omlite/ops/math/elementwise.h"
#include "omlite/ops/math/matmul.h"
#include "omlite/ops/math/top_k.h"
#include "omlite/ops/nn/conv.h"
#include "omlite/ops/nn/layer_norm.h"
#include "omlite/ops/nn/pool.h"
#include "omlite/ops/nn/pool_indices.h"
#include "omlite/ops/tensor/concat.h"
#include "omlite/ops/tensor/scatter.h"
#include "omlite/ops/tensor/views.h"

namespace omlite::importer {
namespace {

constexpr std::string_view kNoBroadcast =
    "the shapes differ (a size of 1 broadcasts only if it is fixed, as by --dim NAME=1)";

/// An axis of an input, which may count from the end.
struct Side {
  size_t input;
  int64_t axis;
};

bool Repeats(const Dim& size, const Dim& target) {
  return size == 1 || (size.high() == 1 && target.high() > 1);
}

class Conformer {
 public:
  Conformer(Builder& b, Values& inputs) : b_(b), inputs_(inputs) {}

  void Run(const ops::Op& op) {
    if (op.As<ops::Elementwise>() != nullptr) return Broadcast(0);
    if (op.As<ops::MatMul>() != nullptr) {
      Tie({{0, -1}, {1, -2}}, "the inner sizes of the matrices differ");
      return Broadcast(2);
    }
    if (const auto* reshape = op.As<ops::Reshape>()) return FitCount(Product(reshape->shape));
    if (const auto* broadcast = op.As<ops::Broadcast>()) return StretchTo(0, broadcast->shape);
    if (const auto* concat = op.As<ops::Concat>()) return TieAllBut(concat->axis);
    if (const auto* conv = op.As<ops::Conv>()) return FitConv(*conv);
    if (const auto* pool = op.As<ops::Pool>()) return FitWindow(pool->window, pool->kernel);
    if (const auto* pool = op.As<ops::MaxPoolIndices>()) return FitWindow(pool->window, pool->kernel);
    if (const auto* gather = op.As<ops::GatherElements>()) return FitItems(1, gather->axis);
    if (const auto* scatter = op.As<ops::ScatterElements>()) {
      StretchTo(1, b_.shape(inputs_[2]));
      return FitItems(2, scatter->axis);
    }
    if (const auto* top = op.As<ops::TopK>();
        top != nullptr && Has({0, top->axis}) && !SizeAt({0, top->axis}).is_fixed())
      b_.RequireAtMost(top->k, SizeAt({0, top->axis}), "the axis has too few elements to choose from");
    if (op.As<ops::LayerNorm>() != nullptr)
      Tie({{0, -1}, {1, 0}, {2, 0}}, "the scale or the bias does not fit the input");
    if (op.As<ops::Determinant>() != nullptr) Tie({{0, -1}, {0, -2}}, "the matrix is not square");
    if (op.As<ops::Sample>() != nullptr) Tie({{0, 0}, {1, 0}}, "the batch sizes differ");
    if (op.As<ops::RoiPool>() != nullptr)
      Tie({{1, 0}, {2, 0}}, "the regions and their images differ in number");
    if (op.As<ops::SuppressBoxes>() != nullptr) {
      Tie({{0, 0}, {1, 0}}, "the batch sizes differ");
      Tie({{0, 1}, {1, 2}}, "the boxes and the scores differ in number");
    }
  }

 private:
  bool Has(Side side) const {
    const int64_t rank = side.input < inputs_.size() ? b_.rank(inputs_[side.input]) : 0;
    return side.axis >= -rank && side.axis < rank;
  }
  Dim SizeAt(Side side) const { return b_.dim(inputs_[side.input], side.axis); }

  void Rename(Side side, const Dim& size, std::string_view reason) {
    if (SizeAt(side) == size || !MayEqual(SizeAt(side), size)) return;
    b_.Equate(SizeAt(side), size, reason);
    Value& x = inputs_[side.input];
    Dims shape = b_.shape(x);
    shape[Axis(side.axis, b_.rank(x))] = size;
    x = b_.Emit(ops::Relabel{shape}, {x});
  }

  /// The size that all take: the one that is known soonest. Among equals it is the latest value's, so that
  /// nothing comes between that and its reader, which may be fused.
  Dim Leading(const std::vector<Side>& sides) const {
    return SizeAt(std::ranges::max(sides, {}, [&](Side side) {
      const Dim size = SizeAt(side);
      return std::tuple(size.is_fixed(), size.high() > 1, !size.depends_on_data(), inputs_[side.input]);
    }));
  }

  void Tie(const std::vector<Side>& sides, std::string_view reason) {
    if (!std::ranges::all_of(sides, [&](Side side) { return Has(side); })) return;
    const Dim size = Leading(sides);
    for (const Side side : sides) Rename(side, size, reason);
  }

  void TieAllBut(int64_t joined) {
    for (int64_t axis = 0; axis < b_.rank(inputs_[0]); ++axis) {
      std::vector<Side> sides;
      sides.reserve(inputs_.size());
      for (size_t input = 0; input < inputs_.size(); ++input) sides.push_back({input, axis});
      if (axis != joined) Tie(sides, "the parts to join differ in shape");
    }
  }

  void Stretch(Side side, const Dim& size) {
    if (SizeAt(side) == 1) return;
    if (!Repeats(SizeAt(side), size) || size.is_fixed())
      return Rename(side, Repeats(SizeAt(side), size) ? 1 : size, kNoBroadcast);
    // Either may be empty.
    b_.RequireAtMost(Min(size, 1), SizeAt(side), "an empty axis does not broadcast");
    inputs_[side.input] = b_.Gather(inputs_[side.input], b_.Full(DataType::kI64, {size}, 0), side.axis);
  }

  void StretchTo(size_t input, const Dims& shape) {
    for (int64_t axis = -std::min<int64_t>(std::ssize(shape), b_.rank(inputs_[input])); axis < 0; ++axis)
      Stretch({input, axis}, shape.end()[axis]);
  }

  /// The last `skipped` axes take no part.
  void Broadcast(int64_t skipped) {
    for (int64_t axis = -skipped - 1; axis >= -static_cast<int64_t>(kMaxRank); --axis) {
      std::vector<Side> sides;
      for (size_t input = 0; input < inputs_.size(); ++input) {
        if (Has({input, axis}) && SizeAt({input, axis}) != 1) sides.push_back({input, axis});
      }
      const Dim size = sides.size() > 1 ? Leading(sides) : 0;
      for (size_t i = 0; sides.size() > 1 && i < sides.size(); ++i) Stretch(sides[i], size);
    }
  }

  void FitCount(const Dim& count) {
    if (count == b_.count(inputs_[0]) || !MayEqual(count, b_.count(inputs_[0]))) return;
    inputs_[0] = b_.Flatten(inputs_[0]);
    Rename({0, 0}, count, "the new shape has another number of elements");
  }

  void FitWindow(const ops::Window& window, const Ints& kernel) {
    const ValueType x = b_.type(inputs_[0]);
    if (x.rank() != std::ssize(kernel) + 2) return;
    const Dims spatial = ops::SpatialSizes(x);
    const Result<Dims> places = window.Slide(spatial, kernel);
    for (size_t axis = 0; places && axis < spatial.size(); ++axis)
      b_.RequireAtMost(Min(spatial[axis], 1), (*places)[axis], "the kernel does not fit the padded input");
  }

  void FitConv(const ops::Conv& conv) {
    const Dims w = b_.shape(inputs_[1]);
    if (w.size() < 3 || !Has({0, -1})) return;
    Rename({0, -1}, w.end()[-2] * conv.groups, "the weights take another number of channels");
    FitWindow(conv.window, b_.Fixed(Dims(w.begin(), w.end() - 2), "the kernel's size"));
  }

  void FitItems(size_t items, int64_t indexed_axis) {
    for (int64_t axis = 0; Has({0, axis}) && Has({items, axis}); ++axis) {
      if (axis != indexed_axis && !(SizeAt({items, axis}) - SizeAt({0, axis})).is_fixed())
        b_.RequireAtMost(SizeAt({items, axis}), SizeAt({0, axis}), "the indices are larger than the data");
    }
  }

  Builder& b_;
  Values& inputs_;
};

}  // namespace

Values Conformed(Builder& b, const ops::Op& op, Values inputs) {
  const bool are_fixed =
      std::ranges::all_of(inputs, [&](Value input) { return b.workspace().type(input).is_fixed(); });
  if (!are_fixed || !OpenSizesOf(op).empty()) Conformer(b, inputs).Run(op);
  return inputs;
}

std::optional<Dims> BroadcastTogether(Builder& b, const Dims& one, const Dims& other) {
  Dims result = one.size() >= other.size() ? one : other;
  for (int64_t axis = -std::min(std::ssize(one), std::ssize(other)); axis < 0; ++axis) {
    const Dim& first = one.end()[axis];
    const Dim& second = other.end()[axis];
    if (Repeats(first, second) || Repeats(second, first)) {
      result.end()[axis] = Repeats(first, second) ? second : first;
      b.RequireAtMost(Min(result.end()[axis], 1), Min(first, second), "an empty axis does not broadcast");
    } else if (MayEqual(first, second)) {
      result.end()[axis] = b.Equate(first, second, kNoBroadcast);
    } else {
      return std::nullopt;
    }
  }
  return result;
}

}  // namespace omlite::importer
