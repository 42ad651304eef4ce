#include "omlite/tests/fuzz/onnx_target.h"

#include <map>

#include "omlite/backend/profiles/profile_file.h"
#include "omlite/base/error.h"
#include "omlite/tests/fuzz/exercise.h"

namespace omlite::fuzz {
namespace {

class OneSample final : public CalibrationData {
 public:
  size_t size() const override { return 1; }
  Result<Tensor> Read(size_t /*sample*/, std::string_view /*input*/, const TensorType& type) const override {
    if (type.count() > 4096) return Error(Code::kLimitExceeded, "it is too large for a fuzzer to calibrate");
    return SampleOf(type);
  }
};

struct Setting {
  const char* profile;
  PrecisionMode mode = PrecisionMode::kDefault;
  Quantization quantization = Quantization::kNone;
};

constexpr Setting kSettings[kOptionSets] = {{"host"},
                                            {"a2a3"},
                                            {"host", PrecisionMode::kDefault, Quantization::kInt8},
                                            {"310p", PrecisionMode::kMixed},
                                            {"host"},
                                            {"a5", PrecisionMode::kOrigin},
                                            {"host", PrecisionMode::kAll},
                                            {"310b", PrecisionMode::kDefault, Quantization::kInt8},
                                            {"host"},
                                            {"host", PrecisionMode::kDefault, Quantization::kWeights4},
                                            {"310b", PrecisionMode::kOrigin}};

/// Parsing a profile takes longer than converting a small model.
const Profile* CachedProfile(const std::string& name) {
  static std::map<std::string, Profile> profiles;
  if (!profiles.contains(name)) profiles[name] = *LoadProfile(name);
  return &profiles[name];
}

}  // namespace

CompileOptions OptionsNumbered(size_t number) {
  const auto& [profile, mode, quantization] = kSettings[number % kOptionSets];
  CompileOptions options{.onnx = {.default_bound = 16},
                         .profile = CachedProfile(profile),
                         .precision = {.mode = mode, .quantization = quantization}};
  if (quantization == Quantization::kInt8) options.precision.calibration = std::make_shared<OneSample>();
  return options;
}

Outcome TryOnnx(std::string_view input, Patience patience) {
  return ConvertAndExercise(input, OptionsNumbered(input.size()), patience);
}

}  // namespace omlite::fuzz
