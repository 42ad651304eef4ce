#include "image_file.h"

#include <magick/api.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <memory>

#include "program.h"

namespace sample {
namespace {

using namespace std::string_view_literals;

struct MagickDeleter {
  void operator()(::Image* picture) const { DestroyImageList(picture); }
  void operator()(ImageInfo* settings) const { DestroyImageInfo(settings); }
};
using Picture = std::unique_ptr<::Image, MagickDeleter>;
using Settings = std::unique_ptr<ImageInfo, MagickDeleter>;

/// What a call of GraphicsMagick has to say. Each call needs one, so this also starts the library.
struct Report : ExceptionInfo {
  Report() {
    GetExceptionInfo(this);
    InitializeMagickEx(nullptr, MAGICK_OPT_NO_SIGNAL_HANDER, this);
    SetMagickResourceLimit(PixelsResource, 1 << 28);
    SetMagickResourceLimit(ThreadsResource, 1);
  }
  Report(const Report&) = delete;
  Report& operator=(const Report&) = delete;
  ~Report() { DestroyExceptionInfo(this); }

  std::string text() const { return reason != nullptr ? reason : "it is damaged"; }

  /// A JPEG that is cut short gets only a warning. So do two harmless faults of some cameras, and since only
  /// the first warning is kept, such a file must show its end mark after its last scan.
  bool tells_of_loss(std::string_view file) const {
    if (severity != CorruptImageWarning) return severity >= ErrorException;
    const bool harmless =
        text().starts_with("Invalid SOS") || text().find("extraneous bytes") != std::string::npos;
    return !harmless || file.find("\xFF\xD9", file.rfind("\xFF\xDA")) == std::string::npos;
  }
};

const char* ChannelNames(int channels) { return channels == 1 ? "I" : "RGB"; }

Picture PictureOf(const Image& image, Report& report) {
  return Picture(ConstituteImage(image.width, image.height, ChannelNames(image.channels), CharPixel,
                                 image.pixels.data(), &report));
}

omlite::Result<Image> PixelsOf(const Picture& picture, int channels, Report& report) {
  if (!picture) return Failure(report.text());
  Image image{static_cast<int>(picture->columns), static_cast<int>(picture->rows), channels};
  image.pixels.resize(image.offset(0, image.height));
  if (DispatchImage(picture.get(), 0, 0, image.width, image.height, ChannelNames(channels), CharPixel,
                    image.pixels.data(), &report) != MagickPass)
    return Failure(report.text());
  return image;
}

/// GraphicsMagick reads EXIF data only in a JPEG's form, so it is given that of a WebP or PNG in that form.
OrientationType OrientationOf(::Image& picture, std::string_view file) {
  if (picture.orientation != UndefinedOrientation) return picture.orientation;
  size_t size = 0;
  const auto* profile = reinterpret_cast<const char*>(GetImageProfile(&picture, "EXIF", &size));
  std::string exif(std::string_view(profile, size));
  if (const size_t at = std::min(file.find("eXIfMM\0*"sv), file.find("eXIfII*\0"sv)); at < file.size())
    exif = file.substr(at + 4, 1 << 16);
  if (!exif.starts_with("Exif")) exif.insert(0, "Exif\0\0"sv);
  SetImageProfile(&picture, "EXIF", reinterpret_cast<const unsigned char*>(exif.data()), exif.size());
  const ImageAttribute* tag = GetImageAttribute(&picture, "EXIF:Orientation");
  const long number = tag != nullptr ? std::strtol(tag->value, nullptr, 10) : 0;
  return number > 0 && number <= LeftBottomOrientation ? static_cast<OrientationType>(number)
                                                       : TopLeftOrientation;
}

/// Unless it is JPEG inside, such a file comes partly turned, and nothing in the result says so.
bool IsTurnedYCbCrTiff(const ::Image& image, std::string_view file) {
  // The photometric tag with that value, in both byte orders, for TIFF and BigTIFF.
  constexpr std::array kEntries = {"\6\1\3\0\1\0\0\0\6\0"sv, "\1\6\0\3\0\0\0\1\0\6"sv,
                                   "\6\1\3\0\1\0\0\0\0\0\0\0\6\0"sv, "\1\6\0\3\0\0\0\0\0\0\0\1\0\6"sv};
  return std::string_view(image.magick).ends_with("TIFF") && image.orientation > TopLeftOrientation &&
         image.compression != JPEGCompression && std::ranges::any_of(kEntries, [&](std::string_view entry) {
           return file.find(entry) < file.size();
         });
}

omlite::Result<Image> DecodeImage(std::string_view file, int channels) {
  // GraphicsMagick knows many more, but some of those run programs or read other files.
  constexpr std::array<std::string_view, 11> kFormats = {"BIGTIFF", "BMP", "GIF", "JPEG", "PBM", "PGM",
                                                         "PNG",     "PNM", "PPM", "TIFF", "WEBP"};
  Report report;
  const Settings settings(CloneImageInfo(nullptr));
  GetMagickFileFormat(reinterpret_cast<const unsigned char*>(file.data()), file.size(), settings->magick,
                      sizeof settings->magick, &report);
  const std::string format = settings->magick;
  if (std::ranges::count(kFormats, format) == 0)
    return Failure("it is not a JPEG, PNG, BMP, TIFF, WebP, GIF or PNM image");
  settings->subrange = 1;
  const Picture stored(BlobToImage(settings.get(), file.data(), file.size(), &report));
  if (stored && IsLABColorspace(stored->colorspace)) return Failure("its colours are CIELAB; save it as RGB");
  if (stored && IsTurnedYCbCrTiff(*stored, file))
    return Failure("it is a YCbCr TIFF with an orientation tag; save it as RGB");
  if (!stored || report.tells_of_loss(file) || TransformColorspace(stored.get(), RGBColorspace) != MagickPass)
    return Failure("it is not a whole " + format + " image that can be read: " + report.text());
  // The pixels of a PGM with an unusual maximum come scaled twice, but its palette is right.
  if (stored->storage_class == PseudoClass) SyncImage(stored.get());
  stored->matte = MagickFalse;
  return PixelsOf(Picture(AutoOrientImage(stored.get(), OrientationOf(*stored, file), &report)), channels,
                  report);
}

}  // namespace

omlite::Result<Image> LoadImage(const std::string& path, int channels) {
  OMLITE_ASSIGN(const std::string file, ReadFile(path));
  omlite::Result<Image> image = DecodeImage(file, channels);
  return image ? image : Failure("'" + path + "': " + image.message());
}

omlite::Status SavePng(const std::string& path, const Image& image) {
  Report report;
  const Picture picture = PictureOf(image, report);
  if (!picture) return Failure(report.text());
  // In memory, since GraphicsMagick would take parts of a file's name for commands.
  "PNG24"sv.copy(picture->magick, sizeof picture->magick);
  size_t size = 0;
  const std::unique_ptr<void, decltype(&MagickFree)> bytes(
      ImageToBlob(Settings(CloneImageInfo(nullptr)).get(), picture.get(), &size, &report), MagickFree);
  if (!bytes) return Failure(report.text());
  std::FILE* file = std::fopen(path.c_str(), "wb");
  const bool written = file != nullptr && std::fwrite(bytes.get(), size, 1, file) == 1;
  if (file == nullptr || std::fclose(file) != 0 || !written)
    return Failure("cannot write '" + path + "': " + std::strerror(errno));
  return omlite::Ok();
}

omlite::Result<Image> ScaleMiddle(const Image& image, float share_x, float share_y, int width, int height) {
  const auto margin = [](int size, float share) {
    return std::clamp<long>(std::lround(static_cast<float>(size) * (1 - share) / 2), 0, (size - 1) / 2);
  };
  const long left = margin(image.width, share_x);
  const long top = margin(image.height, share_y);
  const RectangleInfo middle{static_cast<unsigned long>(image.width - (2 * left)),
                             static_cast<unsigned long>(image.height - (2 * top)), left, top};
  Report report;
  Picture picture = PictureOf(image, report);
  if (picture) picture.reset(CropImage(picture.get(), &middle, &report));
  if (picture) picture.reset(ResizeImage(picture.get(), width, height, CatromFilter, 1, &report));
  return PixelsOf(picture, image.channels, report);
}

}  // namespace sample
