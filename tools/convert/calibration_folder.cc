#include "omlite/tools/convert/calibration_folder.h"

#include <algorithm>
#include <filesystem>
#include <map>

#include "omlite/base/error.h"
#include "omlite/base/text.h"
#include "omlite/graph/elements.h"
#include "omlite/ops/tensor/views.h"
#include "omlite/tools/cli/terminal.h"
#include "omlite/tools/files/file.h"
#include "omlite/tools/files/image_file.h"
#include "omlite/tools/files/tensor_file.h"

namespace omlite::tools {
namespace {

/// By the name of their input; those in the folder itself have an empty one.
using SampleFiles = std::map<std::string, std::vector<std::string>, std::less<>>;

bool IsTensorFile(std::string_view path) {
  return ExtensionOf(path) == "npy" || ExtensionOf(path) == "pb" || IsRawFile(path);
}

/// Such as the "._photo.jpg" that macOS leaves beside each file, and a notebook's checkpoints.
bool IsHidden(const std::string& name) {
  return name.starts_with('.') || name == "Thumbs.db" || name == "desktop.ini";
}

Status CheckIsSample(const std::filesystem::directory_entry& entry) {
  const std::string file = entry.path();
  if (std::error_code broken; !entry.is_regular_file(broken))
    return Error(Code::kIo, "--calibration: {} is a broken link, or not a regular file", Quote(file));
  Status status = IsTensorFile(file) ? Ok() : CheckIsImage(file);
  if (status.code() != Code::kInvalidArgument) return status;
  return Error(status.code(),
               "--calibration: {}, nor a .npy, .pb or .bin file; convert it, or move it out of the folder",
               status.message());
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

Result<Tensor> ReadImageFor(const std::string& path, const Shape& least, const TensorType& type,
                            const PixelScaling& scaling) {
  const Shape& shape = type.shape;
  const auto is_depth = [&](size_t axis) {
    return type.rank() == 4 && (shape[axis] == 1 || shape[axis] == 3);
  };
  if (type.count() == 0 || (!is_depth(1) && !is_depth(3)) ||
      (!IsFloat(type.dtype) && type.dtype != DataType::kU8))
    return Error(Code::kInvalidArgument, "{}: an input of {} is not a grey or RGB image; use .npy files",
                 path, ToString(type));
  const bool planar = is_depth(1);
  const auto side = [&](size_t axis) { return ImageSide(least[axis], shape[axis]); };
  OMLITE_ASSIGN(Tensor image, planar ? ReadImageFile(path, side(2), side(3), shape[1])
                                     : ReadImageFile(path, side(1), side(2), shape[3]));
  if (IsFloat(type.dtype)) {
    OMLITE_ASSIGN(image, ScaledPixels(image, scaling));
  }
  return planar ? ops::Op(ops::Transpose{{0, 3, 1, 2}}).Evaluate({image})->front() : image;
}

/// An open input's type with the sample's own sizes. Whether those are in range is for the session to say,
/// which knows the flag to suggest.
TensorType TypeForSample(Shape sample, const Shape& least, const TensorType& greatest) {
  if (sample.size() + 1 == least.size()) sample.insert(sample.begin(), 1);
  if (least == greatest.shape || sample.size() != least.size()) return greatest;
  if (sample[0] == 1) sample[0] = std::max<int64_t>(least[0], 1);
  return {greatest.dtype, std::move(sample)};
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

/// A raw file holds the whole input, or one item of it, in the input's own type. Its length can tell one open
/// size.
Result<Tensor> ReadTensorFor(const std::string& path, const Shape& least, TensorType type) {
  OMLITE_ASSIGN(Tensor tensor, ReadTensorFile(path));
  if (!IsRawFile(path)) return tensor;
  if (const auto open = std::ranges::mismatch(type.shape, least); open.in1 != type.shape.end()) {
    if (!std::equal(open.in1 + 1, type.shape.end(), open.in2 + 1))
      return Error(Code::kInvalidArgument,
                   "{}: the input has several open axes, and a raw file has no shape; use .npy files", path);
    *open.in1 = 1;
    *open.in1 = tensor.type().bytes() / std::max<int64_t>(type.bytes(), 1);
  }
  TensorType item = type;
  if (item.rank() > 0) item.shape[0] = 1;
  for (const TensorType& candidate : {type, item})
    if (candidate.bytes() == tensor.type().bytes()) return CopyToTensor(candidate, tensor.bytes());
  return Error(Code::kInvalidArgument, "{}: it has {} bytes, but the input is {} and takes {}", path,
               tensor.type().bytes(), ToString(type), type.bytes());
}

class CalibrationFolder final : public CalibrationData {
 public:
  CalibrationFolder(std::string path, SampleFiles files, PixelScaling scaling)
      : path_(std::move(path)), files_(std::move(files)), scaling_(std::move(scaling)) {}

  size_t size() const override { return files_.begin()->second.size(); }

  Status CheckInputs(const std::vector<std::string>& inputs) const override {
    // Files in the folder itself serve the one input that has no subfolder.
    std::vector<std::string> unserved = inputs;
    std::erase_if(unserved, [&](const std::string& input) { return files_.contains(input); });
    const size_t spare = files_.count("");
    for (const auto& [folder, list] : files_) {
      if (folder.empty() ? !unserved.empty() : std::ranges::count(inputs, folder) != 0) continue;
      return Error(
          Code::kInvalidArgument, "--calibration: no input would get {}; put all files {}", Quote(list[0]),
          inputs.size() == 1 ? "in the folder itself" : "in the subfolders " + Escape(JoinSome(inputs, 8)));
    }
    return unserved.size() > spare ? NoFilesFor(unserved.back()) : Ok();
  }

  Result<Tensor> Read(size_t sample, std::string_view input, const TensorType& type) const override {
    return ReadInRange(sample, input, type.shape, type);
  }

  Result<Tensor> ReadInRange(size_t sample, std::string_view input, const Shape& least,
                             const TensorType& greatest) const override {
    const auto found = files_.find(files_.contains(input) ? input : "");
    if (found == files_.end()) return NoFilesFor(input);
    const std::string& file = found->second[sample];
    OMLITE_ASSIGN(const Tensor read, IsTensorFile(file) ? ReadTensorFor(file, least, greatest)
                                                        : ReadImageFor(file, least, greatest, scaling_));
    Result<Tensor> fitted = FitSample(read, TypeForSample(read.shape(), least, greatest));
    return fitted ? fitted : At(file, fitted.status());
  }

 private:
  Status NoFilesFor(std::string_view input) const {
    return Error(Code::kInvalidArgument, "there are no files for the input '{1}'; put them in {0}/{1}/",
                 path_, Escape(input));
  }

  std::string path_;
  SampleFiles files_;
  PixelScaling scaling_;
};

}  // namespace

Result<std::shared_ptr<const CalibrationData>> OpenCalibrationFolder(const std::string& path,
                                                                     PixelScaling scaling) {
  namespace fs = std::filesystem;
  SampleFiles files;
  std::error_code error;
  for (fs::recursive_directory_iterator entry(path, fs::directory_options::follow_directory_symlink, error),
       end;
       !error && entry != end; entry.increment(error)) {
    if (IsHidden(entry->path().filename())) {
      entry.disable_recursion_pending();
      continue;
    }
    if (std::error_code broken; entry->is_directory(broken)) continue;
    OMLITE_TRY(CheckIsSample(*entry));
    files[entry->path().lexically_relative(path).parent_path().string()].push_back(entry->path());
  }
  if (error) return Error(Code::kIo, "--calibration: cannot list '{}': {}", path, error.message());
  if (files.empty())
    return Error(Code::kInvalidArgument, "--calibration: '{}' holds no .npy, .pb, .bin or image files", path);
  for (auto& [input, list] : files) {
    std::ranges::sort(list);
    if (list.size() == files.begin()->second.size()) continue;
    return Error(Code::kInvalidArgument,
                 "--calibration: a subfolder holds the files of one input, and each needs as many, but "
                 "{0}/{1} has {2} and {0}/{3} has {4}",
                 path, files.begin()->first, files.begin()->second.size(), input, list.size());
  }
  return std::shared_ptr<const CalibrationData>(
      std::make_shared<CalibrationFolder>(path, std::move(files), std::move(scaling)));
}

}  // namespace omlite::tools
