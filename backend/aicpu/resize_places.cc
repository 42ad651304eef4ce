#include "omlite/backend/aicpu/resize_places.h"

#include <cmath>

namespace omlite::aicpu {
namespace {

double CroppedPlace(const AxisPlaces& axis, double x) {
  const double start = axis.crop_start.numerator * axis.crop_end.denominator;
  const double end = axis.crop_end.numerator * axis.crop_start.denominator;
  const double common = axis.crop_start.denominator * axis.crop_end.denominator;
  const auto last = static_cast<double>(axis.from - 1);
  const auto steps = static_cast<double>(axis.to - 1);
  if (axis.to == 1) return (start + end) * last / (2 * common);
  // The products can pass 2^53, and rounding must not put an end that lies on the edge outside.
  if (x == 0) return axis.crop_start.numerator * last / axis.crop_start.denominator;
  if (x == steps) return axis.crop_end.numerator * last / axis.crop_end.denominator;
  return ((start * (steps - x)) + (end * x)) * last / (common * steps);
}

/// The simple fraction that an f32 stands for. Any other number is over 1.
Fraction Meant(double number) {
  constexpr double kLargestPart = 0x1p24;
  if (!(std::fabs(number) < kLargestPart) || static_cast<float>(number) != number) return {number};
  // The convergents of its continued fraction, until one rounds to it.
  Fraction before{1, 0};
  Fraction best{std::floor(number), 1};
  for (double rest = number - best.numerator; static_cast<float>(best.value()) != number;) {
    if (rest == 0) return {number};
    const double whole = std::floor(1 / rest);
    rest = (1 / rest) - whole;
    const Fraction next{(whole * best.numerator) + before.numerator,
                        (whole * best.denominator) + before.denominator};
    if (next.denominator > kLargestPart) return {number};
    before = best;
    best = next;
  }
  return best;
}

}  // namespace

AxisPlaces AxisPlaces::Of(int64_t from, int64_t to, std::span<const double, 2> ratio,
                          std::span<const double, 2> crop) {
  const Fraction top = Meant(ratio[0]);
  return {
      from,          to, {top.numerator, top.denominator * ratio[1]}, top.value() / ratio[0], Meant(crop[0]),
      Meant(crop[1])};
}

double SourcePlace(Coordinates mode, const AxisPlaces& axis, int64_t pixel) {
  const auto x = static_cast<double>(pixel);
  const auto from = static_cast<double>(axis.from);
  const auto to = static_cast<double>(axis.to);
  const auto [up, down] = axis.scale;
  if (mode == Coordinates::kAsymmetric) return x * down / up;
  if (mode == Coordinates::kTfHalfPixel) return ((2 * x) + 1) * down / (2 * up);
  if (mode == Coordinates::kCrop) return CroppedPlace(axis, x);
  if (mode == Coordinates::kAlignCorners) return axis.to == 1 ? 0 : x * (from - 1) / (to - 1);
  if (mode == Coordinates::kPytorchHalfPixel && axis.to == 1) return 0;
  const double lost = mode == Coordinates::kHalfPixelSymmetric ? (from * up) - (to * down) : 0;
  return (lost + (((2 * x) + 1) * down) - up) / (2 * up);
}

double NearestPlace(Coordinates mode, const AxisPlaces& axis, int64_t pixel) {
  constexpr double kMidwayMargin = 1e-6;  // onnxruntime's
  const double place = SourcePlace(mode, axis, pixel);
  const bool scaled = mode != Coordinates::kAlignCorners && mode != Coordinates::kCrop;
  if (!scaled || axis.scale_error == 1 || 2 * place != std::floor(2 * place) || place > 0x1p22) return place;
  const double shift = mode == Coordinates::kAsymmetric || mode == Coordinates::kTfHalfPixel ? 0 : 0.5;
  const double seen = static_cast<float>((place + shift) * axis.scale_error) - shift;
  return place != std::floor(place) && std::fabs(seen - place) <= kMidwayMargin ? place : seen;
}

}  // namespace omlite::aicpu
