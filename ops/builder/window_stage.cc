#include "omlite/ops/builder/window_stage.h"

#include <algorithm>

namespace omlite::ops {
namespace {

using isa::Opcode;

/// The lowering of the window instructions: a part of an output row gathers its taps, one input row at a
/// time.
class WindowLowering {
 public:
  WindowLowering(KernelBuilder& k, Opcode opcode, const Tile& image, const WindowView& windows,
                 const Tile& weights, const Finishing& finishing)
      : k_(k), opcode_(opcode), image_(image), windows_(windows), weights_(weights), finishing_(finishing) {}

  void Emit(const Tile& dst) {
    const WindowAxis& x = windows_.x;
    // Two slots of the input row and weights, two of the result, and the products.
    const int64_t room = VectorTileElements(k_, 0, 0) * 2;
    const auto rows_for = [&](int64_t pixels) { return (2 * (x.Reach(pixels) + x.kernel)) + (3 * pixels); };
    const int64_t wanted_pixels = std::min<int64_t>(windows_.cols.count.high(), 16);
    const int64_t channels = EvenPart(dst.cols.high(), room / rows_for(wanted_pixels), 8);
    const int64_t spare = (room / RoundUp(channels, 8)) - rows_for(1);
    const int64_t pixels =
        EvenPart(windows_.cols.count.high(), 1 + std::max<int64_t>(spare / ((2 * x.stride) + 3), 0));
    k_.For(windows_.rows.count, [&](const Scalar& row) {
      k_.ForParts(windows_.cols.count, pixels, [&](const Range& part) {
        k_.ForParts(dst.cols, channels, [&](const Range& cols) {
          const Tile target = dst.Part({(row * windows_.cols.count) + part.first, part.count}, cols);
          Write(k_, target, [&](const Tile& out) {
            Gather(out, windows_.rows.first + row, {windows_.cols.first + part.first, part.count}, cols);
          });
        });
      });
    });
  }

 private:
  /// The indices i below `count` for which start + i * step is from 0 to below `size`.
  static Range Inside(const Scalar& start, int64_t step, const Scalar& count, const Scalar& size) {
    const Scalar first = Min(Max((Scalar(step - 1) - start) / step, 0), count);
    const Scalar end = Min((size - start + (step - 1)) / step, count);
    return {first, Max(end - first, 0).Within(0, count.high())};
  }

  void Gather(const Tile& out, const Scalar& out_y, const Range& out_xs, const Range& channels) {
    const WindowAxis& y = windows_.y;
    const WindowAxis& x = windows_.x;
    const Tile start = finishing_.bias.present()
                           ? finishing_.bias.Cols(channels)
                           : Tile::Value(opcode_ == Opcode::kTWindowMax ? Finishing().low : 0);
    Read(k_, {start}, [&](const Tiles& in) { Compute(k_, Opcode::kTMov, out, in); });

    const Range xs = x.Touched(out_xs);
    const Scalar top = (out_y * y.stride) - y.pad;
    const Scalar left = (out_xs.first * x.stride) - x.pad - xs.first;
    const Range kys = Inside(top, y.dilation, y.kernel, y.in_size);
    k_.For(kys.count, [&](const Scalar& step) {
      const Scalar ky = kys.first + step;
      const Tile line = image_.Part({((top + (ky * y.dilation)) * x.in_size) + xs.first, xs.count}, channels);
      Read(k_, {line, weights_.Part({ky * x.kernel, x.kernel}, channels)}, [&](const Tiles& in) {
        k_.For(x.kernel, [&](const Scalar& kx) {
          const Scalar first_x = left + (kx * x.dilation);
          const Range inside = Inside(first_x, x.stride, out_xs.count, xs.count);
          AddTap(out.Rows(inside), in[0].Rows({first_x + (inside.first * x.stride), inside.count}, x.stride),
                 in[1].Rows({kx, 1}));
        });
      });
    });
    if (finishing_.clamps()) Clamp(k_, out, out, finishing_.low, finishing_.high);
  }

  void AddTap(const Tile& sums, const Tile& values, const Tile& weight) {
    if (opcode_ == Opcode::kTWindowMul) return Compute(k_, Opcode::kTFma, sums, {values, weight, sums});
    Compute(k_, opcode_ == Opcode::kTWindowMax ? Opcode::kTMax : Opcode::kTAdd, sums, {sums, values});
  }

  KernelBuilder& k_;
  Opcode opcode_;
  const Tile& image_;
  const WindowView& windows_;
  const Tile& weights_;
  const Finishing& finishing_;
};

}  // namespace

void WeighWindows(KernelBuilder& k, const Tile& dst, const Tile& image, const WindowView& windows,
                  const Tile& weights, const Finishing& finishing) {
  if (!k.profile().in_place || !k.profile().has(Opcode::kTWindowMul)) {
    return WindowLowering(k, Opcode::kTWindowMul, image, windows, weights, finishing).Emit(dst);
  }
  Scalars arguments = windows.Arguments();
  arguments.insert(arguments.end(), {FloatArgument(finishing.low), FloatArgument(finishing.high)});
  k.Issue(Opcode::kTWindowMul, {dst, image, weights, finishing.bias}, arguments);
}

void PoolWindows(KernelBuilder& k, Opcode opcode, const Tile& dst, const Tile& image,
                 const WindowView& windows) {
  if (!k.profile().in_place || !k.profile().has(opcode))
    return WindowLowering(k, opcode, image, windows, {}, {}).Emit(dst);
  k.Issue(opcode, {dst, image}, windows.Arguments());
}

void AwaitWindows(KernelBuilder& k) {
  if (!k.profile().in_place)
    k.Order(k.profile().path(isa::Space::kUb, isa::Space::kGlobal),
            k.profile().path(isa::Space::kGlobal, isa::Space::kUb));
}

}  // namespace omlite::ops
