#include "omlite/ops/builder/narrow_types.h"

#include <limits>

#include "omlite/ops/builder/vector_stage.h"
#include "omlite/ops/math/elementwise.h"

namespace omlite::ops {
namespace {

using isa::Opcode;

void Centre(KernelBuilder& k, const Tile& dst, const Tile& source, int64_t zero_point) {
  if (zero_point == 0) return Compute(k, Opcode::kTCvt, dst, {source});
  constexpr float kInfinity = std::numeric_limits<float>::infinity();
  Compute(k, Opcode::kTAffine, dst,
          {source, Tile::Value(1), Tile::Value(static_cast<float>(-zero_point)), {}},
          {0, 0, FloatArgument(-kInfinity), FloatArgument(kInfinity)});
}

}  // namespace

Tile Widened(KernelBuilder& k, const Tile& source) {
  if (!source.present() || source.dtype == DataType::kF32) return source;
  if (source.row_stride == 1 && source.has_strided_cols())
    return Widened(k, source.Transposed()).Transposed();
  Tile distinct = source;
  if (source.row_stride == 0) distinct.rows = 1;
  if (source.col_stride == 0) distinct.cols = 1;
  const Tile floats = TemporaryLike(k, distinct);
  Compute(k, Opcode::kTCvt, floats, {distinct});
  return floats.SpreadLike(source);
}

void Narrow(KernelBuilder& k, const Tile& dst, const Tile& source) {
  if (IsInteger(dst.dtype))
    return Compute(k, Opcode::kTCvtRound, dst, {source}, {static_cast<int64_t>(isa::Rounding::kRint)});
  Compute(k, Opcode::kTCvt, dst, {source});
}

void WriteFloats(KernelBuilder& k, const Tile& target, const std::function<void(const Tile&)>& body) {
  Write(k, target, [&](const Tile& out) {
    if (out.dtype == DataType::kF32) return body(out);
    const Tile floats = TemporaryLike(k, out);
    k.Scope([&] { body(floats); });
    Narrow(k, out, floats);
  });
}

Tile WidenedImage(KernelBuilder& k, const Tile& image, int64_t zero_point, WindowView* windows) {
  const auto local = [&](const Scalar& rows) {
    return k.Temporary(isa::Space::kUb, DataType::kF32, rows, image.cols);
  };
  if (windows == nullptr) {
    const Tile wide = local(image.rows);
    Centre(k, wide, image, zero_point);
    return wide;
  }
  const Scalar width = windows->x.in_size;
  const bool whole_rows = windows->x.out_size.is_fixed() && windows->cols.count.Is(windows->x.out_size);
  const Range ys = windows->y.Touched(windows->rows);
  const Range xs = whole_rows ? Range{0, width} : windows->x.Touched(windows->cols);
  const Tile patch =
      local(whole_rows ? ys.count * xs.count : (ys.count * xs.count).Within(0, windows->MostTouched()));
  if (whole_rows) {
    Centre(k, patch, image.Rows({ys.first * width, patch.rows}), zero_point);
  } else {
    k.For(ys.count, [&](const Scalar& y) {
      Centre(k, patch.Rows({y * xs.count, xs.count}),
             image.Rows({((ys.first + y) * width) + xs.first, xs.count}), zero_point);
    });
  }
  windows->MoveTo(ys, xs);
  return patch;
}

Tensor AsFloats(const Tensor& tensor) {
  return tensor.dtype() == DataType::kF32
             ? tensor
             : (*Op(Elementwise{Function::kCast, DataType::kF32}).Evaluate({tensor}))[0];
}

}  // namespace omlite::ops
