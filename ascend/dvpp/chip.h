#pragma once

// The limits of DVPP that differ from chip to chip.

#include <cstdint>

namespace omlite::dvpp {

struct Chip {
  /// The one that aclrtGetSocName names. A name that is not known gets the widest limits.
  static Chip Current();

  bool is_first_generation;  ///< Ascend310 and Ascend910, whose VPC has more rules.
  int64_t jpeg_stride;       ///< What the width stride of a decoded JPEG is a multiple of.
  int64_t most_jpeg_side;
  int64_t most_output_height;
};

/// Fails unless the size is within these ends. `what` starts the reason.
void CheckSize(const char* what, int64_t width, int64_t height, int64_t least_width, int64_t least_height,
               int64_t most_width, int64_t most_height);
/// The same for a number that must be a multiple of `unit`.
void CheckMultiple(const char* what, int64_t value, int64_t unit);

}  // namespace omlite::dvpp
