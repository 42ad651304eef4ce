#include "omlite/ops/builder/staged_product.h"

#include <algorithm>

#include "omlite/ops/builder/chip_tiling.h"
#include "omlite/ops/builder/window_stage.h"

namespace omlite::ops {
namespace {

using isa::Opcode;
using isa::Pipe;
using isa::Space;
using isa::TileLayout;

class StagedProduct {
 public:
  StagedProduct(KernelBuilder& k, const Tile& dst, const Tile& a, const Tile& b, const Finishing& finishing,
                const std::optional<WindowView>& windows)
      : k_(k),
        dst_(dst),
        a_(a),
        b_(b),
        finishing_(finishing),
        windows_(windows),
        size_(SizeOf(a.dtype)),
        depth_step_(std::max<int64_t>(k.profile().buffer(Space::kL1).alignment, 32) / size_),
        l1_(k.QueueBetween(k.profile().path(Space::kGlobal, Space::kL1),
                           k.profile().path(Space::kL1, Space::kL0A))),
        l0_(k.QueueBetween(k.profile().path(Space::kL1, Space::kL0A), Pipe::kCube)) {
    ChooseSteps();
  }

  void Emit() {
    const DataType type = IsFloat(a_.dtype) ? DataType::kF32 : DataType::kI32;
    const int64_t bytes = k_.Shaped(Space::kL0C, type, dst_.rows, dst_.cols, TileLayout::kStrided).region.end;
    const Pipe out = k_.profile().path(Space::kL0C, LeavesThroughUb() ? Space::kUb : Space::kGlobal);
    Queue& sums = k_.QueueBetween(Pipe::kCube, out, 2 * bytes <= k_.capacity(Space::kL0C) ? 2 : 1);
    sums.Acquire();
    sums_ = sums.Allocate(Space::kL0C, type, dst_.rows, dst_.cols);
    k_.For(windows_ ? windows_->taps() / (taps_down_ * taps_across_) : 1, [&](const Scalar& group) {
      k_.ForParts(a_.cols, channels_, [&](const Range& channels) { MultiplyStep(group, channels); });
    });
    sums.Publish();
    if (LeavesThroughUb()) {
      StoreThroughUb();
    } else if (dst_.dtype != type) {
      k_.Issue(Opcode::kTStoreCvt, {dst_, sums_, {}}, {finishing_.clamps() ? 1 : 0});
    } else {
      k_.Issue(finishing_.clamps() ? Opcode::kTStoreRelu : Opcode::kTStore, {dst_, sums_});
    }
    sums.Release();
  }

 private:
  bool CubeAddsBias() const { return k_.profile().path(Space::kL1, Space::kBias) != Pipe::kNone; }

  bool LeavesThroughUb() const {
    return finishing_.rest || k_.profile().path(Space::kL0C, Space::kGlobal) == Pipe::kNone ||
           (finishing_.bias.present() && !CubeAddsBias());
  }

  void StoreThroughUb() {
    const Pipe pipe = k_.profile().path(Space::kL0C, Space::kUb);
    const int64_t row_elements = RoundUp(dst_.cols.high(), isa::kPanelWidth);
    const int64_t rows = EvenPart(dst_.rows.high(), VectorTileElements(k_, 2, 4) / row_elements);
    k_.ForParts(dst_.rows, rows, [&](const Range& part) {
      Write(k_, dst_.Rows(part), [&](const Tile& out) {
        if (pipe == Pipe::kVector) {
          const bool is_result = out.dtype == sums_.dtype && !finishing_.rest;
          const Tile sums = is_result ? out : TemporaryLike(k_, out, sums_.dtype);
          k_.Issue(Opcode::kTMov, {sums, sums_.Rows(part)});
          return FinishInUb(out, sums, part);
        }
        Queue& queue = k_.QueueBetween(pipe, Pipe::kVector);
        queue.Acquire();
        const Tile sums = queue.Allocate(Space::kUb, sums_.dtype, out.rows, out.cols);
        k_.Issue(Opcode::kTMov, {sums, sums_.Rows(part)});
        queue.Publish();
        FinishInUb(out, sums, part);
        queue.Release();
      });
    });
  }

  void FinishInUb(const Tile& out, const Tile& sums, const Range& rows) {
    if (finishing_.bias.present() && !CubeAddsBias()) {
      Read(k_, {finishing_.bias},
           [&](const Tiles& bias) { Compute(k_, Opcode::kTAdd, sums, {sums, bias[0]}); });
    }
    if (finishing_.clamps()) Compute(k_, Opcode::kTRelu, sums, {sums});
    if (finishing_.rest) return finishing_.rest(out, sums, rows);
    if (!out.region.Overlaps(sums.region))
      Compute(k_, out.dtype == sums.dtype ? Opcode::kTMov : Opcode::kTCvt, out, {sums});
  }

  /// The windows of one group of taps alone.
  WindowView GroupWindows(const Scalar& group) const {
    WindowView view = *windows_;
    const int64_t groups_across = view.x.kernel / taps_across_;
    view.y.pad = view.y.pad - (group / groups_across * (taps_down_ * view.y.dilation));
    view.x.pad = view.x.pad - (group % groups_across * view.x.dilation);
    view.y.kernel = taps_down_;
    view.x.kernel = taps_across_;
    return view;
  }

  /// The channels that fit a slot of L1 with the current taps.
  int64_t ChannelsThatFit() const {
    int64_t pixels = a_.rows.high();
    if (windows_) {
      const WindowView view = GroupWindows(0);
      const int64_t lines = view.rows.count.high();
      pixels = std::min(view.y.kernel == 1 ? lines : view.y.Reach(lines), view.y.in_size.high()) *
               (TakesWholeRows() ? view.x.in_size.high()
                                 : std::min(view.x.Reach(view.cols.count.high()), view.x.in_size.high()));
      if (!TakesWholeRows()) pixels = std::min(pixels, view.MostTouched());
    }
    const int64_t cols = RoundUp(dst_.cols.high(), isa::kPanelWidth);
    const int64_t rows = RoundUp(pixels, k_.profile().buffer(Space::kL1).fractal_rows);
    return (((k_.capacity(Space::kL1) / 2) - (cols * SizeOf(DataType::kF32))) / size_) /
           (rows + (taps_down_ * taps_across_ * cols));
  }

  bool TakesWholeRows() const {
    return windows_->x.out_size.is_fixed() && windows_->cols.count.Is(windows_->x.out_size) &&
           windows_->rows.count.high() > 1;
  }

  /// Takes all taps in one step if they fit, else a row of them, else one.
  void ChooseSteps() {
    if (windows_) {
      taps_down_ = windows_->y.kernel;
      taps_across_ = windows_->x.kernel;
      if (ChannelsThatFit() < depth_step_) taps_down_ = 1;
      if (ChannelsThatFit() < depth_step_) taps_across_ = 1;
    }
    l0_depth_ = std::max(CubeStepDepth(k_, {dst_.rows.high(), dst_.cols.high()}, a_.dtype), depth_step_);
    // A few L0 steps for each load keep the first one short, so that the Cube starts early.
    const int64_t enough = std::max(CeilDiv(4 * l0_depth_, taps_down_ * taps_across_), 4 * depth_step_);
    channels_ = EvenPart(a_.cols.high(), std::min(ChannelsThatFit(), enough), depth_step_);
  }

  /// Loads the part of the image that `view` touches, and makes `view` refer to that part.
  Tile LoadPatch(WindowView& view, const Range& channels) {
    // One row of taps needs only one image row for each output row, whatever the stride.
    const int64_t gap = view.y.kernel == 1 ? view.y.stride : 1;
    const Range inside =
        gap > 1 ? Inside((view.rows.first * gap) - view.y.pad, gap, view.rows.count, view.y.in_size)
                : Range();
    const Range ys = gap > 1 ? Range{((view.rows.first + inside.first) * gap) - view.y.pad, inside.count}
                             : view.y.Touched(view.rows);
    const Range xs = TakesWholeRows() ? Range{0, view.x.in_size} : view.x.Touched(view.cols);
    const Tile image = a_.Cols(channels);
    const Scalar pixels = ys.count * xs.count;
    const Tile patch =
        l1_.Allocate(Space::kL1, a_.dtype, TakesWholeRows() ? pixels : pixels.Within(0, view.MostTouched()),
                     channels.count);
    if (TakesWholeRows() && gap == 1) {
      k_.Issue(Opcode::kTLoad, {patch, image.Rows({ys.first * view.x.in_size, patch.rows})});
    } else {
      k_.For(ys.count, [&](const Scalar& y) {
        k_.Issue(Opcode::kTLoad,
                 {Apart(patch).Rows({y * xs.count, xs.count}),
                  image.Rows({((ys.first + (y * gap)) * view.x.in_size) + xs.first, xs.count})});
      });
    }
    view.MoveTo(ys, xs);
    if (gap > 1) {
      view.y.pad = view.rows.first + inside.first;
      view.y.stride = 1;
    }
    return patch;
  }

  /// For loads into separate parts of a tile, which need no barrier between them.
  static Tile Apart(Tile tile) {
    tile.region = {};
    return tile;
  }

  Tile LoadWeights(const Scalar& group, const Range& channels) {
    const int64_t taps = taps_down_ * taps_across_;
    const Tile weights =
        l1_.Allocate(Space::kL1, b_.dtype, channels.count * taps, dst_.cols, TileLayout::kPanels);
    const Scalar first = (group * taps * a_.cols) + channels.first;
    // The rows of neighbouring taps adjoin only if each has all its channels.
    if (taps == 1 || channels_ >= a_.cols.high()) {
      k_.Issue(Opcode::kTLoad, {weights, b_.Rows({first, weights.rows})});
    } else {
      k_.For(taps, [&](const Scalar& tap) {
        k_.Issue(Opcode::kTLoad, {Apart(weights).Rows({tap * channels.count, channels.count}),
                                  b_.Rows({first + (tap * a_.cols), channels.count})});
      });
    }
    return weights;
  }

  void MultiplyStep(const Scalar& group, const Range& channels) {
    const Scalar before = group + channels.first;
    std::optional<WindowView> view;
    if (windows_) view = GroupWindows(group);
    l1_.Acquire();
    const Tile left =
        view ? LoadPatch(*view, channels) : l1_.Allocate(Space::kL1, a_.dtype, a_.rows, channels.count);
    if (!view) k_.Issue(Opcode::kTLoad, {left, a_.Cols(channels)});
    const Tile right = LoadWeights(group, channels);
    const Tile bias =
        CopyBias(l1_, Space::kL1, Opcode::kTLoad, CubeAddsBias() ? finishing_.bias : Tile(), Less(before, 1));
    l1_.Publish();

    k_.ForParts(right.rows, l0_depth_, [&](const Range& depth) {
      const Scalar is_first = Less(before + depth.first, 1);
      l0_.Acquire();
      const Tile l0a = l0_.Allocate(Space::kL0A, a_.dtype, dst_.rows, depth.count);
      const Tile l0b = l0_.Allocate(Space::kL0B, b_.dtype, depth.count, dst_.cols, TileLayout::kPanels);
      if (view) {
        Scalars arguments = view->Arguments();
        arguments.push_back(depth.first);
        k_.Issue(Opcode::kTImg2Col, {l0a, left}, arguments);
      } else {
        k_.Issue(Opcode::kTExtract, {l0a, left.Cols(depth)});
      }
      k_.Issue(Opcode::kTExtract, {l0b, right.Rows(depth)});
      const Tile table = CopyBias(l0_, Space::kBias, Opcode::kTExtract, bias, is_first);
      l0_.Publish();
      const Scalars unbounded = {FloatArgument(Finishing().low), FloatArgument(Finishing().high)};
      k_.If(
          is_first,
          [&] {
            // The queue's flags have ordered all earlier sums before this one.
            k_.listing().Renew(sums_.region);
            k_.Issue(Opcode::kTMatMul, {sums_, l0a, l0b, table, {}}, unbounded);
          },
          [&] { k_.Issue(Opcode::kTMatMul, {sums_, l0a, l0b, {}, sums_}, unbounded); });
      l0_.Release();
    });
    l1_.Release();
  }

  Tile CopyBias(Queue& queue, Space space, Opcode copy, const Tile& bias, const Scalar& wanted) {
    if (!bias.present()) return {};
    const Tile local = queue.Allocate(space, bias.dtype, 1, bias.cols);
    k_.If(wanted, [&] { k_.Issue(copy, {local, bias}); });
    return local;
  }

  KernelBuilder& k_;
  const Tile& dst_;
  const Tile& a_;
  const Tile& b_;
  const Finishing& finishing_;
  const std::optional<WindowView>& windows_;
  int64_t size_;
  int64_t
      depth_step_;  ///< The depth moves in multiples of this, which keeps every part of an L1 tile aligned.
  Queue& l1_;
  Queue& l0_;
  Tile sums_;
  int64_t taps_down_ = 1;
  int64_t taps_across_ = 1;
  int64_t channels_ = 1;  ///< For each step in L1.
  int64_t l0_depth_ = 1;
};

}  // namespace

void MultiplyStaged(KernelBuilder& k, const Tile& dst, const Tile& a, const Tile& b,
                    const Finishing& finishing, const std::optional<WindowView>& windows) {
  OMLITE_ASSERT(!finishing.addend.present());
  StagedProduct(k, dst, a, b, finishing, windows).Emit();
}

}  // namespace omlite::ops
