#pragma once

#include <memory>
#include <string>
#include <vector>

#include "omlite/graph/precision/options.h"
#include "omlite/tools/cli/command.h"
#include "omlite/tools/convert/calibration_folder.h"

namespace omlite::tools {

/// The flags for reduced floats and quantization.
class PrecisionFlags {
 public:
  /// They point into this object.
  std::vector<Option> Options();
  /// Before Prepare(): typical inputs in the place of --calibration.
  void SetCalibration(std::shared_ptr<const CalibrationData> samples) {
    options_.calibration = std::move(samples);
  }
  /// Parses the values, and reads no file.
  Status Prepare();
  /// Reads the --keep_dtype file and lists the --calibration folder.
  Result<PrecisionOptions> Load() const;

 private:
  Status ParseMode();
  Status ParseOutputTypes();
  Status ParseCalibration();

  PrecisionOptions options_;
  PixelScaling scaling_;
  std::string mode_;
  std::string mode_v2_;
  std::string keep_dtype_;
  std::string fp16_inputs_;
  std::string output_type_;
  std::string quantize_;
  std::string calibration_;
  std::string method_;
  std::string percentile_;
  std::string mean_;
  std::string deviation_;
};

}  // namespace omlite::tools
