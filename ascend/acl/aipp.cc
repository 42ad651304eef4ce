#include "omlite/ascend/acl/aipp.h"

#include <algorithm>
#include <cinttypes>
#include <cstring>
#include <sstream>

#include "omlite/base/narrow_float.h"

namespace omlite::acl {
namespace {

int64_t PixelBytes(const AippParameters& parameters) {
  if (parameters.format == ACL_XRGB8888_U8) return 4;
  return parameters.format == ACL_RGB888_U8 ? 3 : 1;
}

int64_t FrameRows(const AippParameters& parameters) {
  return parameters.format == ACL_YUV420SP_U8 ? parameters.height / 2 * 3 : parameters.height;
}

int64_t FrameBytes(const AippParameters& parameters) {
  return FrameRows(parameters) * parameters.width * PixelBytes(parameters);
}

/// Gives an axis that is not cropped the source's size.
void FitAxis(AippParameters::Axis& axis, int32_t source, int64_t wanted, bool is_subsampled, const char* name,
             int64_t image) {
  if (axis.crop_size == 0) axis.crop_size = source;
  if (axis.crop_start + axis.crop_size > source) {
    Fail(ACL_ERROR_INVALID_PARAM,
         "AIPP of image %" PRId64 ": a crop of %d from %d passes the source's %s of %d", image,
         axis.crop_size, axis.crop_start, name, source);
  }
  if (is_subsampled && axis.crop_start % 2 != 0)
    Fail(ACL_ERROR_INVALID_PARAM, "AIPP of image %" PRId64 ": a crop of ACL_YUV420SP_U8 needs an even start",
         image);
  const int32_t size = axis.padding_before + axis.crop_size + axis.padding_after;
  if (size == wanted) return;
  Fail(ACL_ERROR_INVALID_PARAM,
       "AIPP of image %" PRId64 " gives a %s of %d, but the model takes %" PRId64 "; crop or pad to that",
       image, name, size, wanted);
}

void StoreElement(float value, DataType type, std::byte* place) {
  if (type == DataType::kF32) {
    std::memcpy(place, &value, sizeof value);
  } else {
    const uint16_t bits = ToFloat16(value).bits;
    std::memcpy(place, &bits, sizeof bits);
  }
}

}  // namespace

AippFields::AippFields(std::string_view text) {
  std::istringstream words{std::string(text)};
  words.imbue(std::locale::classic());
  std::string name;
  for (double value = 0; words >> name >> value;)
    values_[name] = std::clamp<double>(value, INT32_MIN, INT32_MAX);
}

float AippFields::Number(const std::string& name) const {
  return values_.contains(name) ? static_cast<float>(values_.at(name)) : 0;
}

int32_t AippFields::Whole(const std::string& name) const {
  return values_.contains(name) ? static_cast<int32_t>(values_.at(name)) : 0;
}

void CheckAippSource(const AippParameters& parameters, int32_t most_bytes) {
  if (!parameters.format)
    Fail(ACL_ERROR_INVALID_PARAM, "the AIPP has no format; call aclmdlSetAIPPInputFormat");
  if (parameters.width == 0)
    Fail(ACL_ERROR_INVALID_PARAM, "the AIPP has no source size; call aclmdlSetAIPPSrcImageSize");
  if (parameters.format == ACL_YUV420SP_U8 && (parameters.width % 2 != 0 || parameters.height % 2 != 0))
    Fail(ACL_ERROR_INVALID_PARAM, "ACL_YUV420SP_U8 needs an even size, not %dx%d", parameters.width,
         parameters.height);
  if (parameters.format == ACL_YUV400_U8 && parameters.converts)
    Fail(ACL_ERROR_INVALID_PARAM, "ACL_YUV400_U8 has no colour to convert");
  if (FrameBytes(parameters) > most_bytes) {
    Fail(ACL_ERROR_INVALID_PARAM,
         "a source of %dx%d has %" PRId64 " bytes; convert with a max_src_image_size of that, not %d",
         parameters.width, parameters.height, FrameBytes(parameters), most_bytes);
  }
}

AippRun::AippRun(AippParameters parameters, const AippFields& fields, std::span<const int64_t> shape)
    : parameters_(std::move(parameters)), channels_first_(fields.Whole("channels_first") != 0) {
  if (shape.size() != 4) Fail(ACL_ERROR_INVALID_PARAM, "an image's description needs its batch size");
  batch_ = shape[0];
  channels_ = shape[channels_first_ ? 1 : 3];
  height_ = shape[channels_first_ ? 2 : 1];
  width_ = shape[channels_first_ ? 3 : 2];
  CheckAippSource(parameters_, fields.Whole("max_src_image_size"));
  if (batch_ < 0 || batch_ > std::ssize(parameters_.images)) {
    Fail(ACL_ERROR_INVALID_PARAM, "the batch has %" PRId64 " images, but aclmdlCreateAIPP was given %zu",
         batch_, parameters_.images.size());
  }
  if (channels_ > (parameters_.format == ACL_YUV400_U8 ? 1 : 3))
    Fail(ACL_ERROR_INVALID_PARAM,
         "the model takes %" PRId64 " channels, which is more than the AIPP's format has", channels_);
  if (channels_ == 1 && PixelBytes(parameters_) > 1 && !parameters_.converts)
    Fail(ACL_ERROR_INVALID_PARAM,
         "the model takes 1 channel; convert RGB to gray with aclmdlSetAIPPCscParams");
  const bool is_subsampled = parameters_.format == ACL_YUV420SP_U8;
  for (int64_t n = 0; n < batch_; ++n) {
    FitAxis(parameters_.images[n].rows, parameters_.height, height_, is_subsampled, "height", n);
    FitAxis(parameters_.images[n].columns, parameters_.width, width_, is_subsampled, "width", n);
  }
}

std::vector<int64_t> AippRun::SourceShape() const {
  return {batch_, FrameRows(parameters_), parameters_.width, PixelBytes(parameters_)};
}

std::array<int32_t, 3> AippRun::Pixel(const uint8_t* frame, int64_t row, int64_t column) const {
  const AippParameters& given = parameters_;
  const bool is_yuv = given.format == ACL_YUV420SP_U8;
  const int64_t swap = given.swap_rb_uv ? 1 : 0;
  const uint8_t* at = frame + (((row * given.width) + column) * PixelBytes(given));
  if (given.x_first && given.format == ACL_XRGB8888_U8) ++at;
  std::array<int32_t, 3> in{at[0]};
  if (is_yuv) {
    const uint8_t* chroma = frame + ((given.height + (row / 2)) * given.width) + (column / 2 * 2);
    in = {at[0], chroma[swap], chroma[1 - swap]};
  } else if (PixelBytes(given) > 1) {
    in = {at[2 * swap], at[1], at[2 - (2 * swap)]};
  }
  if (!given.converts) return in;
  std::array<int32_t, 3> out{};
  for (size_t c = 0; c < 3; ++c) {
    int32_t sum = 128;
    for (size_t k = 0; k < 3; ++k)
      sum += given.matrix[(3 * c) + k] * (in[k] - (is_yuv ? given.input_bias[k] : 0));
    out[c] = std::clamp((sum >> 8) + (is_yuv ? 0 : given.output_bias[c]), 0, 255);
  }
  return out;
}

void AippRun::Apply(std::span<const std::byte> source, DataType type, std::span<std::byte> input) const {
  if (type != DataType::kF32 && type != DataType::kF16)
    Fail(ACL_ERROR_PARSE_MODEL, "AIPP gives no %s", Name(type));
  std::ranges::fill(input, std::byte{0});
  const int64_t area = height_ * width_;
  const size_t element_bytes = SizeOf(type);
  for (int64_t n = 0; n < batch_; ++n) {
    const auto& [rows, columns, mean, min, scale] = parameters_.images[n];
    const auto* frame = reinterpret_cast<const uint8_t*>(&source[n * FrameBytes(parameters_)]);
    for (int64_t y = 0; y < rows.crop_size; ++y) {
      for (int64_t x = 0; x < columns.crop_size; ++x) {
        const std::array<int32_t, 3> pixel = Pixel(frame, rows.crop_start + y, columns.crop_start + x);
        const int64_t place = ((rows.padding_before + y) * width_) + columns.padding_before + x;
        for (int64_t c = 0; c < channels_; ++c) {
          const int64_t at =
              (n * channels_ * area) + (channels_first_ ? (c * area) + place : (place * channels_) + c);
          StoreElement((static_cast<float>(pixel[c]) - (mean[c] + min[c])) * scale[c], type,
                       &input[at * element_bytes]);
        }
      }
    }
  }
}

}  // namespace omlite::acl
