#include "omlite/ops/builder/window_view.h"
#include <algorithm>

namespace omlite::ops {

Range WindowAxis::Touched(const Range& outputs) const {
  const Scalar start = (outputs.first * stride) - pad;
  const Scalar end = start + ((outputs.count - 1) * stride) + Reach(1);
  const Scalar first = Min(Max(start, 0), in_size);
  return {first, Max(Min(end, in_size) - first, 0).Within(0, Reach(outputs.count.high()))};
}

int64_t WindowView::MostTouched() const {
  int64_t most = 0;
  // Of the heights that allow one width, the last touches the most.
  for (int64_t tall = 1; tall <= std::min(rows.count.high(), most_pixels); ++tall) {
    const int64_t wide = std::min(cols.count.high(), most_pixels / tall);
    tall = std::min(rows.count.high(), most_pixels / std::max<int64_t>(wide, 1));
    most =
        std::max(most, std::min(y.Reach(tall), y.in_size.high()) * std::min(x.Reach(wide), x.in_size.high()));
  }
  return most;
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
  return {Max(x.in_size, 1), x.out_size, y.kernel, x.kernel, y.stride,      x.stride,
          y.dilation,        x.dilation, y.pad,    x.pad,    Pixels().first};
}

}  // namespace omlite::ops
