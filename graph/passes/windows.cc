// Windows that the instructions lack, or would fill badly, as ones that suit them.

#include <algorithm>
#include <numeric>

#include "omlite/backend/profiles/profile.h"
#include "omlite/graph/elements.h"
#include "omlite/graph/passes/pass.h"
#include "omlite/ops/builder/core.h"
#include "omlite/ops/math/elementwise.h"
#include "omlite/ops/nn/conv.h"
#include "omlite/ops/nn/pool.h"
#include "omlite/ops/tensor/concat.h"
#include "omlite/ops/tensor/views.h"

namespace omlite::passes {
namespace {

/// Of [N, depth, height, width, C].
constexpr int64_t kVolumeRank = 5;

ops::Window OverPlanes(const ops::Window& window) {
  return {{window.stride(1), window.stride(2)},
          {window.dilation(1), window.dilation(2)},
          {window.pad_before(1), window.pad_before(2)},
          {window.pad_after(1), window.pad_after(2)}};
}

/// `x` pooled along one axis, which is `size` long in the result. The axes after it serve as channels.
Value PoolAlong(Patch& patch, Value x, size_t axis, const ops::Pool& pool, size_t window_axis,
                const Dim& size) {
  Dims shape = patch.type(x).shape;
  const auto& [kind, kernel, window] = pool;
  const Value rows = patch.Reshape(
      x, {Product(std::span(shape).first(axis)), shape[axis], Product(std::span(shape).subspan(axis + 1))});
  const ops::Pool along{kind,
                        {kernel[window_axis]},
                        {{window.stride(window_axis)},
                         {window.dilation(window_axis)},
                         {window.pad_before(window_axis)},
                         {window.pad_after(window_axis)}}};
  shape[axis] = size;
  return patch.Reshape(patch.Add(along, {rows}), shape);
}

/// A pool that shrinks data whose channels come first does so before they are moved last, if they still must
/// be.
MaybePatch PoolBeforeTransposing(const Site& site) {
  constexpr int64_t kLeastRow = 32;
  const auto pool = site.As<ops::Pool>();
  if (!pool || !ops::CoreOf(site.profile).traits().vector_reaches_global || pool.op->kernel.size() < 2 ||
      pool.op->window.stride(0) < 2 || site.graph.type(pool.output).dtype != DataType::kF32)
    return std::nullopt;
  const auto moved = site.graph.PrivateProducer<ops::Transpose>(pool.inputs[0]);
  const Dims& y = site.graph.shape(pool.output);
  const size_t last = y.size() - 1;
  Ints to_last(y.size());
  std::iota(to_last.begin() + 1, to_last.end(), 2);
  to_last.back() = 1;
  if (!moved || moved.op->perm != to_last || site.graph.shape(moved.inputs[0]).back().typical() < kLeastRow)
    return std::nullopt;

  Patch patch(site.graph);
  Value x = moved.inputs[0];
  const ops::Window& window = pool.op->window;
  const size_t across = last - 2;
  // First all other axes, with the elements of a row as channels.
  Dims shape = patch.type(x).shape;
  Dims rows(shape.begin() + 1, shape.end());
  rows[0] = shape[0] * shape[1];
  ops::Pool down{pool.op->kind};
  for (size_t axis = 0; axis < across; ++axis) {
    down.kernel.push_back(pool.op->kernel[axis]);
    down.window.strides.push_back(window.stride(axis));
    down.window.dilations.push_back(window.dilation(axis));
    down.window.pads_before.push_back(window.pad_before(axis));
    down.window.pads_after.push_back(window.pad_after(axis));
    shape[axis + 2] = y[axis + 1];
  }
  x = patch.Reshape(patch.Add(down, {patch.Reshape(x, rows)}), shape);
  // Rows that no window leaves are one long row, whose pixels fill the lanes.
  if (window.pad_before(across) == 0 && window.pad_after(across) == 0 && window.dilation(across) == 1 &&
      pool.op->kernel[across] == window.stride(across) &&
      shape.back() == y[last - 1] * window.stride(across)) {
    const Value line = patch.Reshape(x, {Product(shape)});
    shape.back() = y[last - 1];
    const Value pooled = patch.Reshape(PoolAlong(patch, line, 0, *pool.op, across, Product(shape)), shape);
    return site.Finish(std::move(patch), *moved.op, {pooled});
  }
  const Value result = PoolAlong(patch, patch.Add(*moved.op, {x}), last - 1, *pool.op, across, y[last - 1]);
  return site.Finish(std::move(patch), result);
}

/// Each plane is pooled, and then each column of pixels across the planes.
MaybePatch PoolVolume(const Site& site) {
  const auto pool = site.As<ops::Pool>();
  if (!pool || site.graph.type(pool.output).rank() != kVolumeRank) return std::nullopt;
  const Dims& x = site.graph.shape(pool.inputs[0]);
  const Dims& y = site.graph.shape(pool.output);
  const auto& [kind, kernel, window] = *pool.op;
  // The sums in between would be rounded.
  if (kind == ops::Pool::Kind::kSum && site.graph.type(pool.output).dtype != DataType::kF32)
    return std::nullopt;
  Patch patch(site.graph);
  const ops::Pool in_planes{kind, {kernel[1], kernel[2]}, OverPlanes(window)};
  const Value planes = patch.Reshape(pool.inputs[0], {x[0] * x[1], x[2], x[3], x[4]});
  if (!patch.RunsOnCore(in_planes, {planes}, site.profile)) return std::nullopt;
  const ops::Pool across{
      kind,
      {kernel[0], 1},
      {{window.stride(0), 1}, {window.dilation(0), 1}, {window.pad_before(0), 0}, {window.pad_after(0), 0}}};
  const Value columns = patch.Reshape(patch.Add(in_planes, {planes}), {x[0], x[1], y[2] * y[3], x[4]});
  const Value result = patch.Reshape(patch.Add(across, {columns}), y);
  return site.Finish(std::move(patch), result);
}

/// A convolution over three axes, as ones over its planes.
class VolumeConvolution {
 public:
  explicit VolumeConvolution(const Site& site)
      : site_(site),
        conv_(site.As<ops::Conv>()),
        patch_(site.graph),
        x_(site.graph.shape(conv_.inputs[0])),
        w_(site.graph.shape(conv_.inputs[1])),
        y_(site.graph.shape(conv_.output)) {}

  static bool IsAt(const Site& site) {
    constexpr int64_t kMostDepthTaps = 32;
    const auto conv = site.As<ops::Conv>();
    return conv && conv.op->epilogue.steps.empty() && site.graph.type(conv.output).rank() == kVolumeRank &&
           site.graph.shape(conv.inputs[1]).is_fixed() &&
           site.graph.shape(conv.inputs[1])[0].value() <= kMostDepthTaps &&
           site.graph.type(conv.output).count() != 0;
  }

  bool is_depthwise() const { return conv_.op->groups == x_.back() && conv_.op->groups == y_.back(); }

  /// One product, for which the planes under the kernel lie side by side in each group's channels.
  MaybePatch AsOneProduct() && {
    Values parts = TapPlanes();
    for (Value& part : parts)
      part = patch_.Reshape(part, {y_[0] * y_[1], x_[2], x_[3], conv_.op->groups, w_[3]});
    const Value joined = parts.size() == 1 ? parts[0] : patch_.Add(ops::Concat{4}, parts);
    const Value weights = patch_.Add(ops::Transpose{{1, 2, 0, 3, 4}}, {conv_.inputs[1]});
    const std::optional<Value> result =
        Convolve(joined, w_[0] * x_[4], patch_.Reshape(weights, {w_[1], w_[2], w_[0] * w_[3], w_[4]}));
    return result ? Finish(*result) : std::nullopt;
  }

  /// A sum over the planes under the kernel, which keeps a depthwise convolution one.
  MaybePatch AsSum() && {
    std::optional<Value> total;
    int64_t tap = 0;
    for (const Value planes : TapPlanes()) {
      const ops::Slice own{{tap++, 0, 0, 0, 0}, {1, w_[1], w_[2], w_[3], w_[4]}, Ints(kVolumeRank, 1)};
      const std::optional<Value> term = Convolve(
          planes, x_[4], patch_.Reshape(patch_.Add(own, {conv_.inputs[1]}), {w_.begin() + 1, w_.end()}));
      if (!term) return std::nullopt;
      total = total ? patch_.Add(ops::Elementwise{ops::Function::kAdd}, {*term, *total}) : *term;
    }
    return total ? Finish(*total) : std::nullopt;
  }

 private:
  /// For each tap along the depth, the planes that it reads.
  Values TapPlanes() {
    const ops::Window& window = conv_.op->window;
    const Tensor zero = CastTo(Tensor::Scalar(conv_.op->zero_point), site_.graph.type(conv_.inputs[0]).dtype);
    Values parts{conv_.inputs[0]};
    for (const bool before : {true, false}) {
      const Dim count = before ? window.pad_before(0) : window.pad_after(0);
      if (count != 0)
        parts.insert(
            before ? parts.begin() : parts.end(),
            patch_.Add(ops::Broadcast{{x_[0], count, x_[2], x_[3], x_[4]}}, {patch_.Constant(zero)}));
    }
    const Value padded = parts.size() == 1 ? parts[0] : patch_.Add(ops::Concat{1}, parts);
    Values planes;
    for (int64_t tap = 0; tap < w_[0].value(); ++tap)
      planes.push_back(patch_.Add(ops::Slice{{0, tap * window.dilation(0), 0, 0, 0},
                                             {x_[0], y_[1], x_[2], x_[3], x_[4]},
                                             {1, window.stride(0), 1, 1, 1}},
                                  {padded}));
    return planes;
  }

  /// Nothing unless it runs on the AI Core.
  std::optional<Value> Convolve(Value planes, const Dim& channels, Value weights) {
    const ops::Conv flat{.window = OverPlanes(conv_.op->window),
                         .groups = conv_.op->groups,
                         .zero_point = conv_.op->zero_point};
    const Values inputs{patch_.Reshape(planes, {y_[0] * y_[1], x_[2], x_[3], channels}), weights};
    return patch_.RunsOnCore(flat, inputs, site_.profile) ? std::optional(patch_.Add(flat, inputs))
                                                          : std::nullopt;
  }

  MaybePatch Finish(Value planes) {
    const Value result = patch_.Reshape(planes, y_);
    return site_.Finish(std::move(patch_), result);
  }

  const Site& site_;
  Match<ops::Conv> conv_;
  Patch patch_;
  Dims x_;
  Dims w_;
  Dims y_;
};

MaybePatch ConvolveVolume(const Site& site) {
  if (!VolumeConvolution::IsAt(site)) return std::nullopt;
  VolumeConvolution volume(site);
  return volume.is_depthwise() ? std::nullopt : std::move(volume).AsOneProduct();
}

MaybePatch ConvolveVolumeDepthwise(const Site& site) {
  if (!VolumeConvolution::IsAt(site)) return std::nullopt;
  VolumeConvolution volume(site);
  const bool sums = volume.is_depthwise() && site.graph.type(site.node().inputs[0]).dtype == DataType::kF32;
  return sums ? std::move(volume).AsSum() : std::move(volume).AsOneProduct();
}

/// The largest of a large window is the largest of its rows' largest.
MaybePatch PoolRowsThenColumns(const Site& site) {
  constexpr int64_t kLeastSide = 5;
  const auto pool = site.As<ops::Pool>();
  if (!pool || pool.op->kind != ops::Pool::Kind::kMax || pool.op->kernel.size() != 2) return std::nullopt;
  const auto& [kind, kernel, window] = *pool.op;
  if (kernel[0] < kLeastSide * window.stride(0) || kernel[1] < kLeastSide) return std::nullopt;
  Patch patch(site.graph);
  const ops::Pool rows{
      kind,
      {1, kernel[1]},
      {{1, window.stride(1)}, {1, window.dilation(1)}, {0, window.pad_before(1)}, {0, window.pad_after(1)}}};
  const ops::Pool columns{
      kind,
      {kernel[0], 1},
      {{window.stride(0), 1}, {window.dilation(0), 1}, {window.pad_before(0), 0}, {window.pad_after(0), 0}}};
  const Value narrowed = patch.Add(rows, {pool.inputs[0]});
  return site.Finish(std::move(patch), columns, {narrowed});
}

constexpr Rule kVolumeRules[] = {{"pool before the channels move", PoolBeforeTransposing},
                                 {"pool over planes", PoolVolume},
                                 {"convolution over planes", ConvolveVolume}};
constexpr Rule kSplitRules[] = {{"depthwise convolution over planes", ConvolveVolumeDepthwise},
                                {"pool by rows, then columns", PoolRowsThenColumns}};

}  // namespace

const Pass kVolumes = {"volumes", "computes windows over three axes as ones over planes", kVolumeRules};
const Pass kSplitWindows = {
    "split-windows", "computes a convolution or pool in steps that fill the vectors better", kSplitRules};

}  // namespace omlite::passes
