#include "omlite/ascend/dvpp/picture.h"

#include <algorithm>
#include <cinttypes>

#include "omlite/ascend/dvpp/chip.h"
#include "omlite/base/sizes.h"

namespace omlite::dvpp {
namespace {

constexpr Sampling k400{true, 1};
constexpr Sampling k420{true, 3, 1, 1};
constexpr Sampling k422{true, 3, 1, 0};
constexpr Sampling k440{true, 3, 0, 1};
constexpr Sampling k444{true, 3};
constexpr Sampling kRgb{false, 3};
constexpr Sampling kRgba{false, 4};

constexpr PixelLayout kPixelLayouts[] = {{PIXEL_FORMAT_YUV_400, k400, 1, {0}},
                                         {PIXEL_FORMAT_YUV_SEMIPLANAR_420, k420, 1, {0, 0, 1}},
                                         {PIXEL_FORMAT_YVU_SEMIPLANAR_420, k420, 1, {0, 1, 0}},
                                         {PIXEL_FORMAT_YUV_SEMIPLANAR_422, k422, 1, {0, 0, 1}},
                                         {PIXEL_FORMAT_YVU_SEMIPLANAR_422, k422, 1, {0, 1, 0}},
                                         {PIXEL_FORMAT_YUV_SEMIPLANAR_440, k440, 1, {0, 0, 1}},
                                         {PIXEL_FORMAT_YVU_SEMIPLANAR_440, k440, 1, {0, 1, 0}},
                                         {PIXEL_FORMAT_YUV_SEMIPLANAR_444, k444, 1, {0, 0, 1}},
                                         {PIXEL_FORMAT_YVU_SEMIPLANAR_444, k444, 1, {0, 1, 0}},
                                         {PIXEL_FORMAT_YUYV_PACKED_422, k422, 2, {0, 1, 3}},
                                         {PIXEL_FORMAT_UYVY_PACKED_422, k422, 2, {1, 0, 2}},
                                         {PIXEL_FORMAT_YVYU_PACKED_422, k422, 2, {0, 3, 1}},
                                         {PIXEL_FORMAT_VYUY_PACKED_422, k422, 2, {1, 2, 0}},
                                         {PIXEL_FORMAT_YUV_PACKED_444, k444, 3, {0, 1, 2}},
                                         {PIXEL_FORMAT_RGB_888, kRgb, 3, {0, 1, 2}},
                                         {PIXEL_FORMAT_BGR_888, kRgb, 3, {2, 1, 0}},
                                         {PIXEL_FORMAT_ARGB_8888, kRgba, 4, {1, 2, 3, 0}},
                                         {PIXEL_FORMAT_ABGR_8888, kRgba, 4, {3, 2, 1, 0}},
                                         {PIXEL_FORMAT_RGBA_8888, kRgba, 4, {0, 1, 2, 3}},
                                         {PIXEL_FORMAT_BGRA_8888, kRgba, 4, {2, 1, 0, 3}}};

struct ChosenStrides {
  PictureFields fields;
};

}  // namespace

const PixelLayout& PixelLayout::Of(acldvppPixelFormat format) {
  const auto* found = std::ranges::find(kPixelLayouts, format, &PixelLayout::format);
  if (found == std::end(kPixelLayouts))
    acl::Fail(ACL_ERROR_FORMAT_NOT_MATCH, "the pixel format %d is not supported", format);
  return *found;
}

int64_t PixelLayout::Bytes(int64_t width_stride, int64_t height_stride) const {
  const int64_t chroma = ((2 * width_stride) >> sampling.x_shift) * (height_stride >> sampling.y_shift);
  return (width_stride * height_stride) + (is_semiplanar() ? chroma : 0);
}

Picture::Picture(const PictureFields& fields, const char* role)
    : fields_(fields), layout_(&PixelLayout::Of(fields.format)), role_(role) {
  constexpr int64_t kMostStride = 65536;
  const int64_t row_bytes = RoundUp(fields.width, 1 << sampling().x_shift) * layout_->pixel_bytes;
  CheckSize((role_ + "'s stride, in bytes and rows,").c_str(), fields.width_stride, fields.height_stride,
            row_bytes, fields.height, kMostStride, kMostStride);
  CheckMultiple((role_ + "'s height stride").c_str(), fields.height_stride, 1 << sampling().y_shift);
  const int64_t needed = layout_->Bytes(fields.width_stride, fields.height_stride);
  if (fields.size < needed) {
    acl::Fail(ACL_ERROR_INVALID_PARAM,
              "%s's size is %u, but its format takes %" PRId64 " bytes with strides of %u and %u", role,
              fields.size, needed, fields.width_stride, fields.height_stride);
  }
  region_ = acl::DeviceRegion(fields.data, needed, (role_ + "'s data").c_str());
}

void Picture::CheckWholeSamples() const {
  CheckMultiple((role_ + "'s width, in this format,").c_str(), fields_.width, 1 << sampling().x_shift);
  CheckMultiple((role_ + "'s height, in this format,").c_str(), fields_.height, 1 << sampling().y_shift);
}

Picture::Samples Picture::SamplesOf(size_t plane, int64_t width_stride) const {
  region_.CheckNotFreed();
  uint8_t* first = reinterpret_cast<uint8_t*>(region_.bytes.data()) + layout_->offsets[plane];
  if (plane == 0) return {first, layout_->pixel_bytes, width_stride};
  if (!layout_->is_semiplanar()) return {first, layout_->pixel_bytes << sampling().x_shift, width_stride};
  return {first + (width_stride * fields_.height_stride), 2, (2 * width_stride) >> sampling().x_shift};
}

void Picture::NoteChosenStrides() const { region_.Leave(ChosenStrides{fields_}); }

/// A program for Ascend310 leaves the decoder's strides unset, and then describes the result with those of
/// that chip.
int64_t Picture::StoredWidthStride() const {
  const auto note = region_.Note<ChosenStrides>();
  if (!note || note->fields.format != fields_.format || note->fields.width_stride >= fields_.width_stride ||
      fields_.width_stride != RoundUp(note->fields.width, 128) || fields_.width > note->fields.width ||
      fields_.height_stride != note->fields.height_stride)
    return fields_.width_stride;
  if (acl::CurrentSettings()->check) {
    acl::Fail(ACL_ERROR_INVALID_PARAM,
              "%s was decoded with a width stride of %u, not %u; ask acldvppGetPicDescWidthStride",
              role_.c_str(), note->fields.width_stride, fields_.width_stride);
  }
  return note->fields.width_stride;
}

Image Picture::Read(Area area) const {
  const Sampling stored = sampling();
  const bool is_aligned = (area.left & stored.x_shift) == 0 && (area.top & stored.y_shift) == 0;
  Image image(is_aligned ? stored : stored.Full(), area.width, area.height);
  const int64_t width_stride = StoredWidthStride();
  for (size_t p = 0; p < image.planes.size(); ++p) {
    Plane& plane = image.planes[p];
    const Samples samples = SamplesOf(p, width_stride);
    const int x_shift = p == 0 ? 0 : stored.x_shift;
    const int y_shift = p == 0 ? 0 : stored.y_shift;
    for (int64_t y = 0; y < plane.height; ++y) {
      const uint8_t* row =
          samples.first + (((area.top + (y << plane.y_shift)) >> y_shift) * samples.row_stride);
      for (int64_t x = 0; x < plane.width; ++x)
        plane.at(x, y) = row[((area.left + (x << plane.x_shift)) >> x_shift) * samples.step];
    }
  }
  return image;
}

void Picture::Write(const Image& image, int64_t left, int64_t top) const {
  region_.Leave({});
  for (size_t p = 0; p < image.planes.size(); ++p) {
    const Plane& plane = image.planes[p];
    const Samples samples = SamplesOf(p, fields_.width_stride);
    for (int64_t y = 0; y < plane.height; ++y) {
      uint8_t* row = samples.first + (((top >> plane.y_shift) + y) * samples.row_stride);
      for (int64_t x = 0; x < plane.width; ++x)
        row[((left >> plane.x_shift) + x) * samples.step] = plane.at(x, y);
    }
  }
}

}  // namespace omlite::dvpp
