#include "omlite/ops/builder/staged_product.h"

#include <algorithm>

namespace omlite::ops {
namespace {

using isa::Opcode;
using isa::Pipe;
using isa::Space;
using isa::TileLayout;

/// The depth moves in multiples of this, which keeps every part of an L1 tile aligned.
constexpr int64_t kDepthStep = 8;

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
        l1_(k.QueueBetween(k.profile().path(Space::kGlobal, Space::kL1),
                           k.profile().path(Space::kL1, Space::kL0A))),
        l0_(k.QueueBetween(k.profile().path(Space::kL1, Space::kL0A), Pipe::kCube)) {
    ChooseSteps();
  }

  void Emit() {
    const bool two_fit =
        2 * k_.Shaped(Space::kL0C, dst_.dtype, dst_.rows, dst_.cols, TileLayout::kStrided).region.end <=
        k_.capacity(Space::kL0C);
    Queue& sums =
        k_.QueueBetween(Pipe::kCube, k_.profile().path(Space::kL0C, Space::kGlobal), two_fit ? 2 : 1);
    sums.Acquire();
    sums_ = sums.Allocate(Space::kL0C, dst_.dtype, dst_.rows, dst_.cols);
    k_.For(windows_ ? windows_->taps() / (taps_down_ * taps_across_) : 1, [&](const Scalar& group) {
      k_.ForParts(a_.cols, channels_, [&](const Range& channels) { MultiplyStep(group, channels); });
    });
    sums.Publish();
    k_.Issue(finishing_.clamps() ? Opcode::kTStoreRelu : Opcode::kTStore, {dst_, sums_});
    sums.Release();
  }

 private:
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
      pixels = std::min(view.y.Reach(view.rows.count.high()), view.y.in_size.high()) *
               (TakesWholeRows() ? view.x.in_size.high()
                                 : std::min(view.x.Reach(view.cols.count.high()), view.x.in_size.high()));
    }
    const int64_t cols = RoundUp(dst_.cols.high(), isa::kPanelWidth);
    return ((k_.capacity(Space::kL1) / 2 / size_) - cols) / (pixels + (taps_down_ * taps_across_ * cols));
  }

  bool TakesWholeRows() const {
    return windows_->cols.count.Is(windows_->x.out_size) && windows_->rows.count.high() > 1;
  }

  /// Takes all taps in one step if they fit, else a row of them, else one.
  void ChooseSteps() {
    if (windows_) {
      taps_down_ = windows_->y.kernel;
      taps_across_ = windows_->x.kernel;
      if (ChannelsThatFit() < kDepthStep) taps_down_ = 1;
      if (ChannelsThatFit() < kDepthStep) taps_across_ = 1;
    }
    const int64_t by_a = k_.capacity(Space::kL0A) / 2 / size_ / RoundUp(dst_.rows.high(), isa::kPanelWidth);
    const int64_t by_b = k_.capacity(Space::kL0B) / 2 / size_ / RoundUp(dst_.cols.high(), isa::kPanelWidth);
    l0_depth_ = std::max(std::min(by_a, by_b) / kDepthStep, int64_t{1}) * kDepthStep;
    // A few L0 steps for each load keep the first one short, so that the Cube starts early.
    const int64_t enough = CeilDiv(4 * l0_depth_, taps_down_ * taps_across_);
    channels_ = EvenPart(a_.cols.high(), std::min(ChannelsThatFit(), enough), kDepthStep);
  }

  /// Loads the part of the image that `view` touches, and makes `view` refer to that part.
  Tile LoadPatch(WindowView& view, const Range& channels) {
    const Range ys = view.y.Touched(view.rows);
    const Range xs = TakesWholeRows() ? Range{0, view.x.in_size} : view.x.Touched(view.cols);
    const Tile image = a_.Cols(channels);
    const Tile patch = l1_.Allocate(Space::kL1, a_.dtype, ys.count * xs.count, channels.count);
    if (TakesWholeRows()) {
      k_.Issue(Opcode::kTLoad, {patch, image.Rows({ys.first * view.x.in_size, patch.rows})});
    } else {
      k_.For(ys.count, [&](const Scalar& y) {
        k_.Issue(Opcode::kTLoad, {Apart(patch).Rows({y * xs.count, xs.count}),
                                  image.Rows({((ys.first + y) * view.x.in_size) + xs.first, xs.count})});
      });
    }
    view.y.pad = view.y.pad + ys.first;
    view.x.pad = view.x.pad + xs.first;
    view.x.in_size = Max(xs.count, 1);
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
    const Tile bias = CopyBias(l1_, Space::kL1, Opcode::kTLoad, finishing_.bias, Less(before, 1));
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
          is_first, [&] { k_.Issue(Opcode::kTMatMul, {sums_, l0a, l0b, table, {}}, unbounded); },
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
