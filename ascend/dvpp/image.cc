#include "omlite/ascend/dvpp/image.h"

#include <algorithm>
#include <cmath>

namespace omlite::dvpp {
namespace {

template <typename Value>
void FillPlane(Plane& plane, const Value& value) {
  for (int64_t y = 0; y < plane.height; ++y)
    for (int64_t x = 0; x < plane.width; ++x) plane.at(x, y) = static_cast<uint8_t>(value(x, y));
}

/// Keeps the colour space. A plane that is added is neutral, or opaque.
Image Resample(Image image, Sampling sampling) {
  if (image.sampling == sampling) return image;
  Image result(sampling, image.width(), image.height());
  for (size_t p = 0; p < sampling.planes; ++p) {
    Plane& to = result.planes[p];
    if (p >= image.planes.size()) {
      std::ranges::fill(to.bytes, sampling.is_yuv ? 128 : 255);
      continue;
    }
    Plane& from = image.planes[p];
    if (from.x_shift == to.x_shift && from.y_shift == to.y_shift) {
      to = std::move(from);
      continue;
    }
    const auto sample = [&](int64_t x, int64_t y) {
      return from.at(std::min(x >> from.x_shift, from.width - 1),
                     std::min(y >> from.y_shift, from.height - 1));
    };
    FillPlane(to, [&](int64_t x, int64_t y) {
      const int64_t left = x << to.x_shift;
      const int64_t top = y << to.y_shift;
      return (sample(left, top) + sample(left + to.x_shift, top) + sample(left, top + to.y_shift) +
              sample(left + to.x_shift, top + to.y_shift) + 2) /
             4;
    });
  }
  return result;
}

/// `image` has three whole planes.
void ChangeColourSpace(Image& image) {
  // In 65536ths.
  constexpr int kToRgb[3][3] = {{65536, 0, 91881}, {65536, -22554, -46802}, {65536, 116130, 0}};
  constexpr int kToYuv[3][3] = {{19595, 38470, 7471}, {-11059, -21709, 32768}, {32768, -27439, -5329}};
  const bool from_yuv = image.sampling.is_yuv;
  const int taken = from_yuv ? 128 : 0;
  for (size_t i = 0; i < image.planes[0].bytes.size(); ++i) {
    const int in[3] = {image.planes[0].bytes[i], image.planes[1].bytes[i] - taken,
                       image.planes[2].bytes[i] - taken};
    for (size_t p = 0; p < 3; ++p) {
      const auto& row = (from_yuv ? kToRgb : kToYuv)[p];
      const int sum = ((row[0] * in[0]) + (row[1] * in[1]) + (row[2] * in[2]) + 32768) >> 16;
      image.planes[p].bytes[i] = std::clamp(sum + (p == 0 ? 0 : 128 - taken), 0, 255);
    }
  }
  image.sampling.is_yuv = !from_yuv;
}

/// The two samples that give one position of an axis, and the second's weight.
struct Tap {
  static constexpr int kWhole = 2048;

  int64_t first;
  int64_t second;
  int weight;
};

std::vector<Tap> TapsOf(int64_t from, int64_t to, bool nearest) {
  const double step = 1 / (static_cast<double>(to) / static_cast<double>(from));
  std::vector<Tap> taps(to);
  for (int64_t i = 0; i < to; ++i) {
    const auto index = static_cast<double>(i);
    const double place = std::max(nearest ? std::floor(index * step) : ((index + 0.5) * step) - 0.5, 0.0);
    const auto first = static_cast<int64_t>(place);
    taps[i] = {std::min(first, from - 1), std::min(first + 1, from - 1),
               static_cast<int>(std::lrint((place - std::floor(place)) * Tap::kWhole))};
  }
  return taps;
}

/// The position inside [0, size) that stands for `at`, or -1 for the constant.
int64_t BorderSource(int64_t at, int64_t size, acldvppBorderType type) {
  if (at >= 0 && at < size) return at;
  if (type == BORDER_CONSTANT) return -1;
  if (type == BORDER_REPLICATE) return std::clamp<int64_t>(at, 0, size - 1);
  const int64_t repeats_edge = type == BORDER_REFLECT ? 1 : 0;
  const int64_t period = std::max<int64_t>(2 * (size - 1 + repeats_edge), 1);
  const int64_t phase = ((at % period) + period) % period;
  return phase < size ? phase : period - repeats_edge - phase;
}

}  // namespace

Image::Image(Sampling kind, int64_t columns, int64_t rows) : sampling(kind), planes(kind.planes) {
  for (size_t p = 0; p < planes.size(); ++p) {
    Plane& plane = planes[p];
    plane.x_shift = p == 0 ? 0 : kind.x_shift;
    plane.y_shift = p == 0 ? 0 : kind.y_shift;
    plane.width = (columns + plane.x_shift) >> plane.x_shift;
    plane.height = (rows + plane.y_shift) >> plane.y_shift;
    plane.bytes.resize(plane.width * plane.height);
  }
}

Image Convert(Image image, Sampling sampling) {
  if (const bool is_yuv = image.sampling.is_yuv; is_yuv != sampling.is_yuv) {
    image = Resample(std::move(image), {is_yuv});
    ChangeColourSpace(image);
  }
  return Resample(std::move(image), sampling);
}

Image Resize(Image image, int64_t width, int64_t height, bool nearest) {
  if (image.width() == width && image.height() == height) return image;
  Image result(image.sampling, width, height);
  for (size_t p = 0; p < image.planes.size(); ++p) {
    const Plane& from = image.planes[p];
    const std::vector<Tap> columns = TapsOf(from.width, result.planes[p].width, nearest);
    const std::vector<Tap> rows = TapsOf(from.height, result.planes[p].height, nearest);
    FillPlane(result.planes[p], [&](int64_t x, int64_t y) {
      const auto part = [&, across = columns[x]](int64_t row, int weight) {
        const int sum = (from.at(across.first, row) * (Tap::kWhole - across.weight)) +
                        (from.at(across.second, row) * across.weight);
        return (weight * (sum >> 4)) >> 16;
      };
      return (part(rows[y].first, Tap::kWhole - rows[y].weight) + part(rows[y].second, rows[y].weight) + 2) >>
             2;
    });
  }
  return result;
}

Image AddBorder(const Image& image, const Border& border) {
  Image result(image.sampling, border.left + image.width() + border.right,
               border.top + image.height() + border.bottom);
  for (size_t p = 0; p < image.planes.size(); ++p) {
    const Plane& from = image.planes[p];
    const auto constant = static_cast<uint8_t>(std::lrint(border.colour[p]));
    FillPlane(result.planes[p], [&](int64_t x, int64_t y) {
      const int64_t column = BorderSource(x - (border.left >> from.x_shift), from.width, border.type);
      const int64_t row = BorderSource(y - (border.top >> from.y_shift), from.height, border.type);
      return column < 0 || row < 0 ? constant : from.at(column, row);
    });
  }
  return result;
}

Image TurnUpright(Image image, int orientation) {
  if (orientation == 1) return image;
  const bool transposed = orientation >= 5;
  const bool from_right = orientation == 2 || orientation == 3 || orientation >= 7;
  const bool from_bottom = orientation == 3 || orientation == 4 || orientation == 6 || orientation == 7;
  Image result(image.sampling, transposed ? image.height() : image.width(),
               transposed ? image.width() : image.height());
  for (size_t p = 0; p < image.planes.size(); ++p) {
    const Plane& from = image.planes[p];
    FillPlane(result.planes[p], [&](int64_t x, int64_t y) {
      if (transposed) std::swap(x, y);
      return from.at(from_right ? from.width - 1 - x : x, from_bottom ? from.height - 1 - y : y);
    });
  }
  return result;
}

}  // namespace omlite::dvpp
