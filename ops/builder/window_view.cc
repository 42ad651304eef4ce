#include "omlite/ops/builder/window_view.h"

namespace omlite::ops {

Range WindowAxis::Touched(const Range& outputs) const {
  const Scalar start = (outputs.first * stride) - pad;
  const Scalar end = start + ((outputs.count - 1) * stride) + Reach(1);
  const Scalar first = Min(Max(start, 0), in_size);
  return {first, Max(Min(end, in_size) - first, 0).Within(0, Reach(outputs.count.high()))};
}

bool WindowView::IsPointwise() const {
  const auto is_identity = [](const WindowAxis& axis) {
    return axis.kernel == 1 && axis.stride == 1 && axis.pad.Is(0) && axis.in_size.Is(axis.out_size);
  };
  return is_identity(y) && is_identity(x);
}

void WindowView::MoveTo(const Range& ys, const Range& xs) {
  y.pad = y.pad + ys.first;
  x.pad = x.pad + xs.first;
  x.in_size = Max(xs.count, 1);
}

Scalars WindowView::Arguments() const {
  return {x.in_size,  x.out_size, y.kernel, x.kernel, y.stride,      x.stride,
          y.dilation, x.dilation, y.pad,    x.pad,    Pixels().first};
}

}  // namespace omlite::ops
