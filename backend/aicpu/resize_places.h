#pragma once

// Where the pixels of a resized axis lie in the input. A place is one quotient of whole numbers, so a pixel
// that lies on another, or midway between two, does so exactly.

#include <cstdint>
#include <span>

namespace omlite::aicpu {

/// ONNX's coordinate transformation modes. The numbers are stored in offline models.
enum class Coordinates : uint8_t {
  kHalfPixel,
  kHalfPixelSymmetric,
  kPytorchHalfPixel,
  kAlignCorners,
  kAsymmetric,
  kTfHalfPixel,
  kCrop
};

/// Both parts are whole numbers, unless it stands for a float that is no simple fraction.
struct Fraction {
  double numerator = 1;
  double denominator = 1;

  double value() const { return numerator / denominator; }
};

struct AxisPlaces {
  /// `ratio` is the scale's numerator and denominator, and `crop` its start and end. An f32 among them counts
  /// as the simple fraction that it stands for: 3/5 for 0.6F.
  static AxisPlaces Of(int64_t from, int64_t to, std::span<const double, 2> ratio,
                       std::span<const double, 2> crop);

  int64_t from = 0;
  int64_t to = 0;
  Fraction scale;
  double scale_error = 1;  ///< `scale` over the f32 that the model gives for it.
  Fraction crop_start{0};
  Fraction crop_end{1};
};

/// The place of output `pixel`.
double SourcePlace(Coordinates mode, const AxisPlaces& axis, int64_t pixel);

/// The same for choosing one pixel. A scale such as 0.6F is a little off its fraction, so a place on a pixel
/// or midway between two may really lie to one side. It does if an f32 can tell the two apart, as in the
/// frameworks.
double NearestPlace(Coordinates mode, const AxisPlaces& axis, int64_t pixel);

}  // namespace omlite::aicpu
