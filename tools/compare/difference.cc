#include "omlite/tools/compare/difference.h"

#include <fmt/core.h>

#include <cmath>
#include <cstring>

#include "omlite/graph/elements.h"

namespace omlite::tools {
namespace {

/// Indices and flags are right or wrong.
std::string CountUnequal(const Tensor& got, const Tensor& reference) {
  const auto is_exact = [](DataType type) {
    return type == DataType::kBool || (IsInteger(type) && BitsOf(type) == 64);
  };
  if (!is_exact(got.dtype()) && !is_exact(reference.dtype())) return "";
  if (IsFloat(got.dtype()) || IsFloat(reference.dtype())) return "";
  const Tensor a = CastTo(got, DataType::kI64);
  const Tensor b = CastTo(reference, DataType::kI64);
  int64_t unequal = 0;
  for (int64_t i = 0; i < a.type().count(); ++i)
    unequal += a.values<int64_t>()[i] != b.values<int64_t>()[i] ? 1 : 0;
  return unequal == 0 ? "" : fmt::format("{} of {} elements differ", unequal, a.type().count());
}

}  // namespace

bool Difference::Diverges(double min_cosine) const {
  return !fault.empty() ||
         (max_error > 0 && (cosine < min_cosine || relative_error > std::sqrt(2 * (1 - min_cosine))));
}

Difference MeasureDifference(const Tensor& got, const Tensor& reference, bool masks) {
  constexpr double kMasked = -1e4;
  if (got.shape() != reference.shape())
    return {
        .cosine = 0,
        .fault = fmt::format("its shape is {}, not {}", ToString(got.shape()), ToString(reference.shape()))};
  const Tensor wide_got = CastTo(got, DataType::kF64);
  const Tensor wide_reference = CastTo(reference, DataType::kF64);
  const std::span<const double> a = wide_got.values<double>();
  const std::span<const double> b = wide_reference.values<double>();
  const auto masked = [&](size_t i) { return masks && b[i] <= kMaskValue && a[i] <= kMasked; };
  const auto counts = [&](size_t i) { return std::isfinite(a[i]) && std::isfinite(b[i]) && !masked(i); };

  Difference difference{.fault = CountUnequal(got, reference)};
  int64_t not_finite = 0;
  double unit = 0;  // Sums of squares in this unit cannot overflow.
  for (size_t i = 0; i < a.size(); ++i) {
    if (counts(i)) {
      unit = std::max({unit, std::abs(a[i]), std::abs(b[i])});
      difference.max_error = std::max(difference.max_error, std::abs(a[i] - b[i]));
    } else if (a[i] != b[i] && !(std::isnan(a[i]) && std::isnan(b[i])) && !masked(i)) {
      ++not_finite;
    }
  }
  if (not_finite > 0)
    difference.fault = fmt::format("{} of {} elements differ by an infinity or NaN", not_finite, a.size());
  if (difference.max_error == 0) return difference;

  double ab = 0;
  double aa = 0;
  double bb = 0;
  double errors = 0;
  for (size_t i = 0; i < a.size(); ++i) {
    if (!counts(i)) continue;
    const double x = a[i] / unit;
    const double y = b[i] / unit;
    ab += x * y;
    aa += x * x;
    bb += y * y;
    errors += (x - y) * (x - y);
  }
  difference.cosine = aa == 0 || bb == 0 ? 0 : std::clamp(ab / std::sqrt(aa * bb), -1.0, 1.0);
  difference.relative_error = bb == 0 ? 1 : std::sqrt(errors / bb);
  return difference;
}

}  // namespace omlite::tools
