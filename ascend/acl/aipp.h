#pragma once

// Dynamic AIPP: the image preprocessing that an application sets at run time, and that precedes the model's
// run.

#include <array>

#include "omlite/ascend/acl/call.h"
#include "omlite/base/data_type.h"

namespace omlite::acl {

inline constexpr const char* kAippCarrierName = "the input " ACL_DYNAMIC_AIPP_NAME;

/// The value of a property under om::AippFieldsKey. A field that is absent is 0.
class AippFields {
 public:
  explicit AippFields(std::string_view text);

  bool empty() const { return values_.empty(); }
  float Number(const std::string& name) const;
  int32_t Whole(const std::string& name) const;

 private:
  std::map<std::string, double> values_;
};

/// What an aclmdlAIPP holds.
struct AippParameters {
  static constexpr const char* kName = "set of AIPP parameters";
  static constexpr int kBadHandle = ACL_ERROR_INVALID_PARAM;

  struct Axis {
    int32_t crop_start = 0;
    int32_t crop_size = 0;  ///< 0 without cropping.
    int32_t padding_before = 0;
    int32_t padding_after = 0;
  };
  struct Image {
    Axis rows;
    Axis columns;
    std::array<float, 3> mean{};
    std::array<float, 3> min{};
    std::array<float, 3> scale{1, 1, 1};
  };

  std::optional<aclAippInputFormat> format;
  int32_t width = 0;
  int32_t height = 0;
  bool swap_rb_uv = false;
  bool x_first = false;
  bool converts = false;
  std::array<int32_t, 9> matrix{};
  std::array<int32_t, 3> input_bias{};
  std::array<int32_t, 3> output_bias{};
  std::vector<Image> images;
};

/// Fails unless the format and the source's size are set, suit each other, and need at most `most_bytes`.
void CheckAippSource(const AippParameters& parameters, int32_t most_bytes);

/// Parameters that have been checked against one input of one run.
class AippRun {
 public:
  /// `shape` is that of the model's own input.
  AippRun(AippParameters parameters, const AippFields& fields, std::span<const int64_t> shape);

  /// Of the bytes that it reads.
  std::vector<int64_t> SourceShape() const;
  /// `input` is the model's own, of f32 or f16.
  void Apply(std::span<const std::byte> source, DataType type, std::span<std::byte> input) const;

 private:
  std::array<int32_t, 3> Pixel(const uint8_t* frame, int64_t row, int64_t column) const;

  AippParameters parameters_;
  bool channels_first_;
  int64_t batch_;
  int64_t channels_;
  int64_t height_;
  int64_t width_;
};

}  // namespace omlite::acl
