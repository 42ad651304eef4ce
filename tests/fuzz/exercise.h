#pragma once

#include <cstddef>
#include <span>
#include <string>
#include <string_view>

#include "omlite/compiler/compile.h"
#include "omlite/engine/model.h"
#include "omlite/tests/fuzz/targets.h"

namespace omlite::fuzz {

inline std::span<const std::byte> BytesOf(std::string_view text) { return std::as_bytes(std::span(text)); }

inline std::string TextOf(std::span<const std::byte> bytes) {
  return {reinterpret_cast<const char*>(bytes.data()), bytes.size()};
}

/// Loads an .om file as if its checksums and its sections' sizes were right.
Result<Model> LoadResealed(std::string_view file);

/// Runs each gear, at its greatest, least and two other sizes, with every operand in memory of its own, then
/// in fast mode and in check mode, and gives the first error. A model that is too large to run quickly gives
/// kLimitExceeded.
Status Exercise(const Model& model, Patience patience);

/// It is a fault if a conversion fails by its own fault, or if its file does not load or breaks a rule as it
/// runs.
Outcome ConvertAndExercise(std::string_view onnx, const CompileOptions& options, Patience patience);

/// Small numbers of any type, as inputs and as samples for calibration.
Tensor SampleOf(const TensorType& type);

}  // namespace omlite::fuzz
