#include "omlite/ops/builder/window_stage.h"

#include <algorithm>

#include "omlite/ops/builder/core.h"
#include "omlite/ops/builder/narrow_types.h"

namespace omlite::ops {
namespace {

using isa::Opcode;

/// Taps up to this many across are written out, so that their bounds are constants.
constexpr int64_t kUnrolledTaps = 7;

/// The lowering of the window instructions: each output row gathers its taps from the input rows under it.
class WindowLowering {
 public:
  WindowLowering(KernelBuilder& k, Opcode opcode, const Tile& image, const WindowView& windows,
                 const Tile& weights, const Finishing& finishing)
      : k_(k), opcode_(opcode), image_(image), windows_(windows), weights_(weights), finishing_(finishing) {}

  void Emit(const Tile& dst) {
    const int64_t two_rows = std::min<int64_t>(windows_.rows.count.high(), 2);
    const int64_t channels = room() / BandPixels(two_rows);
    if (!windows_.cols.count.Is(windows_.x.out_size) ||
        channels < std::min<int64_t>(RoundUp(dst.cols.high(), 8), 16))
      return EmitLines(dst);
    EmitBands(dst, EvenPart(dst.cols.high(), channels, 8));
  }

 private:
  /// In elements.
  int64_t room() const { return VectorTileElements(k_, 0, 0) * 2; }

  /// For each channel: two slots of the input, weights and bias, and two of the result.
  int64_t BandPixels(int64_t rows) const {
    const int64_t in_rows = std::min(windows_.y.Reach(rows), windows_.y.in_size.high());
    return 2 * ((in_rows * windows_.x.in_size.high()) + windows_.taps() + 1 +
                (rows * windows_.x.out_size.high()));
  }

  /// Loads all the input of several whole rows at once.
  void EmitBands(const Tile& dst, int64_t channels) {
    const Scalar& in_width = windows_.x.in_size;
    const Dim& width = windows_.x.out_size;
    int64_t most_rows = 1;
    while (most_rows < windows_.rows.count.high() &&
           BandPixels(most_rows + 1) * RoundUp(channels, 8) <= room())
      ++most_rows;
    k_.ForParts(windows_.rows.count, EvenPart(windows_.rows.count.high(), most_rows), [&](const Range& band) {
      const Range ys = windows_.y.Touched({windows_.rows.first + band.first, band.count});
      k_.ForParts(dst.cols, channels, [&](const Range& cols) {
        const Tile patch = image_.Part({ys.first * in_width, ys.count * in_width}, cols);
        WriteFloats(k_, dst.Part({band.first * width, band.count * width}, cols), [&](const Tile& out) {
          Read(k_, {patch, weights_.Cols(cols), Start(cols)}, [&](const Tiles& in) {
            Compute(k_, Opcode::kTMov, out, {in[2]});
            const Tile values = Widened(k_, in[0]);
            const Tile weights = Widened(k_, in[1]);
            k_.For(band.count, [&](const Scalar& row) {
              ForInputRows(windows_.rows.first + band.first + row, [&](const Scalar& y, const Range& taps) {
                AddLine(out.Rows({row * width, width}), values.Rows({(y - ys.first) * in_width, in_width}),
                        weights.Rows(taps), 0 - windows_.x.pad);
              });
            });
          });
          Finish(out);
        });
      });
    });
  }

  /// Loads one input row at a time, for a part of one output row.
  void EmitLines(const Tile& dst) {
    const WindowAxis& x = windows_.x;
    // Two slots of the input row and weights, two of the result, and the products.
    const auto rows_for = [&](int64_t pixels) { return (2 * (x.Reach(pixels) + x.kernel)) + (3 * pixels); };
    const int64_t wanted_pixels = std::min<int64_t>(windows_.cols.count.high(), 16);
    const int64_t channels = EvenPart(dst.cols.high(), room() / rows_for(wanted_pixels), 8);
    const int64_t spare = (room() / RoundUp(channels, 8)) - rows_for(1);
    const int64_t pixels =
        EvenPart(windows_.cols.count.high(), 1 + std::max<int64_t>(spare / ((2 * x.stride) + 3), 0));
    k_.For(windows_.rows.count, [&](const Scalar& row) {
      k_.ForParts(windows_.cols.count, pixels, [&](const Range& part) {
        k_.ForParts(dst.cols, channels, [&](const Range& cols) {
          const Tile target = dst.Part({(row * windows_.cols.count) + part.first, part.count}, cols);
          WriteFloats(k_, target, [&](const Tile& out) {
            Gather(out, windows_.rows.first + row, {windows_.cols.first + part.first, part.count}, cols);
          });
        });
      });
    });
  }

  Tile Start(const Range& channels) const {
    if (finishing_.bias.present()) return finishing_.bias.Cols(channels);
    return Tile::Value(opcode_ == Opcode::kTWindowMax ? Finishing().low : 0);
  }

  void Finish(const Tile& out) {
    if (finishing_.clamps()) Clamp(k_, out, out, finishing_.low, finishing_.high);
  }

  /// Calls `body` with each row of the image under an output row, and the taps that lie on it.
  void ForInputRows(const Scalar& out_y, const std::function<void(const Scalar&, const Range&)>& body) {
    const WindowAxis& y = windows_.y;
    const Scalar top = (out_y * y.stride) - y.pad;
    const Range kys = Inside(top, y.dilation, y.kernel, y.in_size);
    k_.For(kys.count, [&](const Scalar& step) {
      const Scalar ky = kys.first + step;
      body(top + (ky * y.dilation), {ky * windows_.x.kernel, windows_.x.kernel});
    });
  }

  void Gather(const Tile& out, const Scalar& out_y, const Range& out_xs, const Range& channels) {
    const WindowAxis& x = windows_.x;
    Read(k_, {Start(channels)}, [&](const Tiles& in) { Compute(k_, Opcode::kTMov, out, in); });
    const Range xs = x.Touched(out_xs);
    const Scalar left = (out_xs.first * x.stride) - x.pad - xs.first;
    ForInputRows(out_y, [&](const Scalar& y, const Range& taps) {
      const Tile line = image_.Part({(y * x.in_size) + xs.first, xs.count}, channels);
      Read(k_, {line, weights_.Part(taps, channels)},
           [&](const Tiles& in) { AddLine(out, Widened(k_, in[0]), Widened(k_, in[1]), left); });
    });
    Finish(out);
  }

  /// `left` is where in `line` the first pixel's window starts.
  void AddLine(const Tile& out, const Tile& line, const Tile& weights, const Scalar& left) {
    const WindowAxis& x = windows_.x;
    const auto add = [&](const Scalar& kx) {
      const Scalar first_x = left + (kx * x.dilation);
      const Range inside = Inside(first_x, x.stride, out.rows, line.rows);
      if (inside.count.Is(0)) return;
      AddTap(out.Rows(inside), line.Rows({first_x + (inside.first * x.stride), inside.count}, x.stride),
             weights.Rows({kx, 1}));
    };
    if (x.kernel > kUnrolledTaps || !left.is_constant()) return k_.For(x.kernel, add);
    for (int64_t kx = 0; kx < x.kernel; ++kx) add(kx);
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

/// One window instruction, in place. `operands` are those after the image, and `bounds` its last arguments.
void Slide(KernelBuilder& k, Opcode opcode, const Tile& dst, Tile image, WindowView windows,
           const Tiles& operands, const Scalars& bounds, int64_t zero_point) {
  WriteFloats(k, dst, [&](const Tile& out) {
    if (image.dtype != DataType::kF32) image = WidenedImage(k, image, zero_point, &windows);
    Tiles tiles = {out, image};
    for (const Tile& operand : operands) tiles.push_back(Widened(k, operand));
    Scalars arguments = windows.Arguments();
    arguments.insert(arguments.end(), bounds.begin(), bounds.end());
    k.Issue(opcode, tiles, arguments);
  });
}

}  // namespace

void WeighWindows(KernelBuilder& k, const Tile& dst, const Tile& image, const WindowView& windows,
                  const Tile& weights, const Finishing& finishing) {
  if (!RunsInPlace(k.profile(), Opcode::kTWindowMul)) {
    return WindowLowering(k, Opcode::kTWindowMul, image, windows, weights, finishing).Emit(dst);
  }
  Slide(k, Opcode::kTWindowMul, dst, image, windows, {weights, finishing.bias},
        {FloatArgument(finishing.low), FloatArgument(finishing.high)}, finishing.zero_point);
}

void PoolWindows(KernelBuilder& k, Opcode opcode, const Tile& dst, const Tile& image,
                 const WindowView& windows) {
  if (!RunsInPlace(k.profile(), opcode)) return WindowLowering(k, opcode, image, windows, {}, {}).Emit(dst);
  Slide(k, opcode, dst, image, windows, {}, {}, 0);
}

void AwaitWindows(KernelBuilder& k) { CoreOf(k).AwaitStores(k, isa::Space::kUb, isa::Space::kUb); }

Range Inside(const Scalar& start, int64_t step, const Scalar& count, const Scalar& size) {
  const Scalar first = Min(Max((Scalar(step - 1) - start) / step, 0), count);
  const Scalar end = Min((size - start + (step - 1)) / step, count);
  return {first, Max(end - first, 0).Within(0, count.high())};
}

}  // namespace omlite::ops
