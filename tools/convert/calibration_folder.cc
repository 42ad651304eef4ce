#include "omlite/tools/convert/calibration_folder.h"

#include <stb_image_resize.h>

#include <algorithm>
#include <climits>
#include <filesystem>
#include <map>

#include "decode_image.h"
#include "omlite/base/error.h"
#include "omlite/base/text.h"
#include "omlite/graph/elements.h"
#include "omlite/ops/tensor/views.h"
#include "omlite/tools/files/file.h"
#include "omlite/tools/files/tensor_file.h"

namespace omlite::tools {
namespace {

/// By the name of their input; those in the folder itself have an empty one.
using SampleFiles = std::map<std::string, std::vector<std::string>, std::less<>>;

bool IsImageFile(std::string_view path) {
  const std::string extension = ExtensionOf(path);
  return extension == "jpg" || extension == "jpeg" || extension == "png" || extension == "bmp";
}

/// u8[1, height, width, channels]: the whole image, stretched.
Result<Tensor> ReadPixels(const std::string& path, int64_t height, int64_t width, int64_t channels) {
  OMLITE_ASSIGN(const std::string file, ReadFile(path, INT_MAX));
  OMLITE_ASSIGN(const sample::Image own, sample::DecodeImage(file, static_cast<int>(channels)));
  Tensor image({DataType::kU8, {1, height, width, channels}});
  const std::span<uint8_t> resized = image.mutable_values<uint8_t>();
  if (own.width == width && own.height == height) {
    std::copy_n(own.pixels.data(), resized.size(), resized.begin());
  } else if (resized.size() > INT_MAX ||
             stbir_resize_uint8(own.pixels.data(), own.width, own.height, 0, resized.data(),
                                static_cast<int>(width), static_cast<int>(height), 0,
                                static_cast<int>(channels)) == 0) {
    return Error(Code::kInvalidArgument, "cannot resize the image to {} by {}", width, height);
  }
  return image;
}

Result<Tensor> ScaledPixels(const Tensor& pixels, const PixelScaling& scaling) {
  const auto channels = static_cast<size_t>(pixels.shape().back());
  const auto misfits = [&](const std::vector<double>& list) {
    return list.size() > 1 && list.size() != channels;
  };
  if (misfits(scaling.mean) || misfits(scaling.deviation)) {
    return Error(Code::kInvalidArgument,
                 "--calibration_mean and --calibration_std take one number, or one for each of {} channels",
                 channels);
  }
  Tensor scaled = CastTo(pixels, DataType::kF32);
  const std::span<float> numbers = scaled.mutable_values<float>();
  for (size_t i = 0; i < numbers.size(); ++i) {
    const auto of = [&](const std::vector<double>& list, double usual) {
      return list.empty() ? usual : list[i % list.size()];
    };
    numbers[i] = static_cast<float>(((numbers[i] / 255.0) - of(scaling.mean, 0)) / of(scaling.deviation, 1));
  }
  return scaled;
}

Result<Tensor> ReadImageFor(const std::string& path, const TensorType& type, const PixelScaling& scaling) {
  const Shape& shape = type.shape;
  const auto is_depth = [&](size_t axis) {
    return type.rank() == 4 && (shape[axis] == 1 || shape[axis] == 3);
  };
  if (type.count() == 0 || (!is_depth(1) && !is_depth(3)) ||
      (!IsFloat(type.dtype) && type.dtype != DataType::kU8))
    return Error(Code::kInvalidArgument, "an input of {} is not a grey or RGB image; use .npy files",
                 ToString(type));
  const bool planar = is_depth(1);
  OMLITE_ASSIGN(Tensor image, planar ? ReadPixels(path, shape[2], shape[3], shape[1])
                                     : ReadPixels(path, shape[1], shape[2], shape[3]));
  if (IsFloat(type.dtype)) {
    OMLITE_ASSIGN(image, ScaledPixels(image, scaling));
  }
  return planar ? ops::Op(ops::Transpose{{0, 3, 1, 2}}).Evaluate({image})->front() : image;
}

/// One item may lack the batch axis, and fills a batch of any size. Floats may be of any width.
Result<Tensor> FitSample(const Tensor& sample, const TensorType& type) {
  Shape item = type.shape;
  if (!item.empty()) item[0] = 1;
  const bool fits = sample.shape() == type.shape || sample.shape() == item ||
                    (!item.empty() && sample.shape() == Shape(item.begin() + 1, item.end()));
  if (!fits || (sample.dtype() != type.dtype && !(IsFloat(sample.dtype()) && IsFloat(type.dtype))))
    return Error(Code::kInvalidArgument, "it holds {}, but the input is {}", ToString(sample.type()),
                 ToString(type));
  return ops::Op(ops::Broadcast{type.shape}).Evaluate({CastTo(sample, type.dtype)})->front();
}

class CalibrationFolder final : public CalibrationData {
 public:
  CalibrationFolder(std::string path, SampleFiles files, PixelScaling scaling)
      : path_(std::move(path)), files_(std::move(files)), scaling_(std::move(scaling)) {}

  size_t size() const override { return files_.begin()->second.size(); }

  Result<Tensor> Read(size_t sample, std::string_view input, const TensorType& type) const override {
    auto found = files_.find(input);
    if (found == files_.end()) {
      // Files in the folder itself serve one input only.
      if (!sole_input_) sole_input_ = input;
      if (sole_input_ == input) found = files_.find("");
    }
    if (found == files_.end())
      return Error(Code::kInvalidArgument, "there are no files for the input '{1}'; put them in {0}/{1}/",
                   path_, Escape(input));
    const std::string& file = found->second[sample];
    const Result<Tensor> read = IsImageFile(file) ? ReadImageFor(file, type, scaling_) : ReadTensorFile(file);
    if (!read) return IsImageFile(file) ? At(file, read.status()) : read.status();
    Result<Tensor> fitted = FitSample(*read, type);
    return fitted ? fitted : At(file, fitted.status());
  }

 private:
  std::string path_;
  SampleFiles files_;
  PixelScaling scaling_;
  mutable std::optional<std::string> sole_input_;
};

}  // namespace

Result<std::shared_ptr<const CalibrationData>> OpenCalibrationFolder(const std::string& path,
                                                                     PixelScaling scaling) {
  namespace fs = std::filesystem;
  SampleFiles files;
  std::error_code error;
  for (fs::recursive_directory_iterator entry(path, error), end; !error && entry != end;
       entry.increment(error)) {
    // Such as the "._photo.jpg" that macOS leaves beside each file, and a notebook's checkpoints.
    if (entry->path().filename().string().starts_with('.')) {
      entry.disable_recursion_pending();
      continue;
    }
    const std::string file = entry->path().string();
    if (!IsImageFile(file) && ExtensionOf(file) != "npy" && ExtensionOf(file) != "pb") continue;
    files[entry->path().lexically_relative(path).parent_path().string()].push_back(file);
  }
  if (error) return Error(Code::kIo, "--calibration: cannot list '{}': {}", path, error.message());
  if (files.empty())
    return Error(Code::kInvalidArgument, "--calibration: '{}' holds no .npy, .pb or image files", path);
  for (auto& [input, list] : files) {
    std::ranges::sort(list);
    if (list.size() == files.begin()->second.size()) continue;
    return Error(Code::kInvalidArgument,
                 "--calibration: each input needs as many files, but {0}/{1} has {2} and {0}/{3} has {4}",
                 path, files.begin()->first, files.begin()->second.size(), input, list.size());
  }
  return std::shared_ptr<const CalibrationData>(
      std::make_shared<CalibrationFolder>(path, std::move(files), std::move(scaling)));
}

}  // namespace omlite::tools
