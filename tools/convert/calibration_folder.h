#pragma once

#include <memory>
#include <string>
#include <vector>

#include "omlite/graph/precision/options.h"

namespace omlite::tools {

/// A pixel becomes (pixel / 255 - mean) / deviation. A list has no number, one, or one for each channel.
struct PixelScaling {
  std::vector<double> mean;
  std::vector<double> deviation;
};

/// A sample for each tensor or image file, in the order of their names. Any other file that is not hidden is
/// refused. For a model of several inputs, a subfolder named after each holds its files. Files are read when
/// a sample is asked for.
Result<std::shared_ptr<const CalibrationData>> OpenCalibrationFolder(const std::string& path,
                                                                     PixelScaling scaling);

}  // namespace omlite::tools
