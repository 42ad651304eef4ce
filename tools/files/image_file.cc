#include "omlite/tools/files/image_file.h"

#include <dlfcn.h>
#include <magick/api.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <memory>

#include "omlite/base/error.h"
#include "omlite/tools/files/file.h"

namespace omlite::tools {
namespace {

/// GraphicsMagick is loaded for the first image, since linking it would slow the start of every command.
void* MagickLibrary() {
  static void* const library = dlopen(OMLITE_MAGICK_LIBRARY, RTLD_NOW | RTLD_LOCAL);
  return library;
}

#define OMLITE_MAGICK(function) reinterpret_cast<decltype(&::function)>(dlsym(MagickLibrary(), #function))

/// What a call of GraphicsMagick has to say.
struct MagickReport : ExceptionInfo {
  MagickReport() { OMLITE_MAGICK(GetExceptionInfo)(this); }
  MagickReport(const MagickReport&) = delete;
  MagickReport& operator=(const MagickReport&) = delete;
  ~MagickReport() { OMLITE_MAGICK(DestroyExceptionInfo)(this); }

  std::string_view text() const { return reason != nullptr ? reason : "it is damaged"; }

  /// A JPEG that is cut short gets only a warning. So do two harmless faults of some cameras, and since only
  /// the first warning is kept, such a file must show its end mark after its last scan.
  bool tells_of_loss(std::string_view file) const {
    if (severity != CorruptImageWarning) return severity >= ErrorException;
    const bool harmless =
        text().starts_with("Invalid SOS") || text().find("extraneous bytes") != std::string::npos;
    return !harmless || file.find("\xFF\xD9", file.rfind("\xFF\xDA")) == std::string::npos;
  }
};

struct ImageDestroyer {
  void operator()(Image* image) const { OMLITE_MAGICK(DestroyImageList)(image); }
  void operator()(ImageInfo* settings) const { OMLITE_MAGICK(DestroyImageInfo)(settings); }
};
using OwnedImage = std::unique_ptr<Image, ImageDestroyer>;

Status StartMagick() {
  constexpr int64_t kMostPixels = int64_t{1} << 28;
  if (MagickLibrary() == nullptr) {
    return Error(Code::kUnsupported,
                 "images need GraphicsMagick's {}, which does not load; install it, or use "
                 ".npy files",
                 OMLITE_MAGICK_LIBRARY);
  }
  MagickReport report;
  OMLITE_MAGICK(InitializeMagickEx)(nullptr, MAGICK_OPT_NO_SIGNAL_HANDER, &report);
  OMLITE_MAGICK(SetMagickResourceLimit)(PixelsResource, kMostPixels);
  OMLITE_MAGICK(SetMagickResourceLimit)(ThreadsResource, 1);
  return Ok();
}

/// GraphicsMagick knows many more, but some of those run programs or read other files.
Result<std::string> ImageFormatOf(std::string_view file) {
  constexpr std::array<std::string_view, 11> kFormats = {"BIGTIFF", "BMP", "GIF", "JPEG", "PBM", "PGM",
                                                         "PNG",     "PNM", "PPM", "TIFF", "WEBP"};
  static const Status started = StartMagick();
  OMLITE_TRY(started);
  MagickReport report;
  std::array<char, MaxTextExtent> format{};
  OMLITE_MAGICK(GetMagickFileFormat)(reinterpret_cast<const unsigned char*>(file.data()), file.size(),
                                     format.data(), format.size(), &report);
  if (std::ranges::count(kFormats, format.data()) != 0) return std::string(format.data());
  return Error(Code::kInvalidArgument, "it is not a JPEG, PNG, BMP, TIFF, WebP, GIF or PNM image");
}

/// GraphicsMagick reads EXIF data only in a JPEG's form, so it is given that of a WebP or PNG in that form.
OrientationType OrientationOf(Image& image, std::string_view file) {
  using namespace std::string_view_literals;
  constexpr size_t kMostExifBytes = 1 << 16;
  if (image.orientation != UndefinedOrientation) return image.orientation;
  size_t size = 0;
  const auto* profile = OMLITE_MAGICK(GetImageProfile)(&image, "EXIF", &size);
  std::string exif(std::string_view(reinterpret_cast<const char*>(profile), size));
  if (const size_t at = std::min(file.find("eXIfMM\0*"sv), file.find("eXIfII*\0"sv)); at < file.size())
    exif = file.substr(at + 4, kMostExifBytes);
  if (!exif.starts_with("Exif")) exif.insert(0, "Exif\0\0"sv);
  OMLITE_MAGICK(SetImageProfile)(&image, "EXIF", reinterpret_cast<const unsigned char*>(exif.data()),
                                 exif.size());
  const ImageAttribute* tag = OMLITE_MAGICK(GetImageAttribute)(&image, "EXIF:Orientation");
  const long number = tag != nullptr ? std::strtol(tag->value, nullptr, 10) : 0;
  return number > 0 && number <= LeftBottomOrientation ? static_cast<OrientationType>(number)
                                                       : TopLeftOrientation;
}

/// Unless it is JPEG inside, such a file comes partly turned, and nothing in the result says so.
bool IsTurnedYCbCrTiff(const Image& image, std::string_view file) {
  using namespace std::string_view_literals;
  // The photometric tag with that value, in both byte orders, for TIFF and BigTIFF.
  constexpr std::array kEntries = {"\6\1\3\0\1\0\0\0\6\0"sv, "\1\6\0\3\0\0\0\1\0\6"sv,
                                   "\6\1\3\0\1\0\0\0\0\0\0\0\6\0"sv, "\1\6\0\3\0\0\0\0\0\0\0\1\0\6"sv};
  return std::string_view(image.magick).ends_with("TIFF") && image.orientation > TopLeftOrientation &&
         image.compression != JPEGCompression && std::ranges::any_of(kEntries, [&](std::string_view entry) {
           return file.find(entry) < file.size();
         });
}

/// The first picture of the file, upright, in RGB without alpha.
Result<OwnedImage> DecodeImage(std::string_view file) {
  OMLITE_ASSIGN(const std::string format, ImageFormatOf(file));
  const std::unique_ptr<ImageInfo, ImageDestroyer> settings(OMLITE_MAGICK(CloneImageInfo)(nullptr));
  format.copy(settings->magick, format.size());
  settings->subrange = 1;
  MagickReport report;
  OwnedImage image(OMLITE_MAGICK(BlobToImage)(settings.get(), file.data(), file.size(), &report));
  if (image && IsLABColorspace(image->colorspace))
    return Error(Code::kInvalidArgument, "its colours are CIELAB; save it as RGB");
  if (image && IsTurnedYCbCrTiff(*image, file))
    return Error(Code::kInvalidArgument, "it is a YCbCr TIFF with an orientation tag; save it as RGB");
  if (image && !report.tells_of_loss(file) &&
      OMLITE_MAGICK(TransformColorspace)(image.get(), RGBColorspace) == MagickPass) {
    // The pixels of a PGM with an unusual maximum come scaled twice, but its palette is right.
    if (image->storage_class == PseudoClass) OMLITE_MAGICK(SyncImage)(image.get());
    image->matte = MagickFalse;
    image.reset(OMLITE_MAGICK(AutoOrientImage)(image.get(), OrientationOf(*image, file), &report));
    if (image) return image;
  }
  return Error(Code::kInvalidArgument, "it is not a whole {} image that can be read: {}", format,
               report.text());
}

Result<Tensor> StretchImage(const Image& image, int64_t height, int64_t width, int64_t channels) {
  MagickReport report;
  // Of the same size, it is a copy.
  const OwnedImage stretched(OMLITE_MAGICK(ResizeImage)(&image, width, height, MitchellFilter, 1, &report));
  Tensor pixels({DataType::kU8, {1, height, width, channels}});
  if (stretched &&
      OMLITE_MAGICK(DispatchImage)(stretched.get(), 0, 0, width, height, channels == 1 ? "I" : "RGB",
                                   CharPixel, pixels.mutable_bytes().data(), &report) == MagickPass)
    return pixels;
  return Error(Code::kInvalidArgument, "cannot resize the image to {} by {}: {}", width, height,
               report.text());
}

#undef OMLITE_MAGICK

int64_t NearestSize(ImageSide side, uint64_t own) {
  constexpr int64_t kStep = 32;
  const int64_t size = std::clamp(static_cast<int64_t>(own), side.least, side.most);
  const int64_t below = size / kStep * kStep;
  if (below > 0 && below >= side.least) return below;
  return below + kStep <= side.most ? below + kStep : size;
}

}  // namespace

Status CheckIsImage(const std::string& path) {
  constexpr size_t kEnoughToTell = 4096;
  OMLITE_ASSIGN(const std::string start, ReadFile(path, kEnoughToTell));
  return At(path, ImageFormatOf(start).status());
}

Result<Tensor> ReadImageFile(const std::string& path, ImageSide height, ImageSide width, int64_t channels) {
  OMLITE_ASSIGN(const std::string file, ReadFile(path));
  const Result<OwnedImage> image = DecodeImage(file);
  Result<Tensor> pixels = image ? StretchImage(**image, NearestSize(height, (*image)->rows),
                                               NearestSize(width, (*image)->columns), channels)
                                : image.status();
  return pixels ? pixels : At(path, pixels.status());
}

}  // namespace omlite::tools
