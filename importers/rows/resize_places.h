#pragma once

// Where the pixels of a resized axis lie in the input. A place is one quotient of whole numbers, so a pixel
// that lies on another, or midway between two, does so exactly.

#include <cstdint>
#include <string_view>

namespace omlite::importer {

/// Both parts are whole numbers, unless Meant found no fraction.
struct Fraction {
  double numerator = 1;
  double denominator = 1;

  double value() const { return numerator / denominator; }
};

/// The simple fraction that an f32 stands for: 3/5 for 0.6F. Any other number is over 1.
Fraction Meant(double number);

struct ResizedAxis {
  int64_t axis = 0;
  int64_t from = 0;
  int64_t to = 0;
  Fraction scale;
  double scale_error = 1;  ///< `scale` over the f32 that the model gives for it.
  Fraction crop_start{0};
  Fraction crop_end{1};

  bool changes() const {
    return to != from || scale.value() != 1 || crop_start.value() != 0 || crop_end.value() != 1;
  }
};

/// The place of output `pixel` under one of ONNX's coordinate transformation modes.
double SourcePlace(std::string_view mode, const ResizedAxis& axis, int64_t pixel);

/// The same for choosing one pixel. A scale such as 0.6F is a little off its fraction, so a place on a pixel
/// or midway between two may really lie to one side. It does if an f32 can tell the two apart, as in the
/// frameworks.
double NearestPlace(std::string_view mode, const ResizedAxis& axis, int64_t pixel);

}  // namespace omlite::importer
