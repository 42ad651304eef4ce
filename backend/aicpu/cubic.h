#pragma once

#include <cmath>

namespace omlite::aicpu {

/// The weight of a pixel at `distance` in cubic convolution, whose slope at distance 1 is `a`.
inline double CubicWeight(double distance, double a) {
  const double x = std::fabs(distance);
  if (x <= 1) return ((((a + 2) * x) - (a + 3)) * x * x) + 1;
  return x < 2 ? a * (x - 1) * (x - 2) * (x - 2) : 0;
}

}  // namespace omlite::aicpu
